"""The lines of an output that are most like a pattern that matched none."""

import re
from collections.abc import Sequence

MOST_LINES, LONGEST_LINE = 200_000, 300  # The last lines are searched, and the start of each.
_SYNTAX = re.compile(r"\\[A-Za-z]|\[[^]]*\]|\(\?[:P<=!]*\w*>?|\{[\d,]*\}")


def _triples(text: str) -> set[str]:
    words = " ".join(["", *re.findall(r"[^\W\d_]+", text.casefold()), ""])
    return {words[start : start + 3] for start in range(len(words) - 2)}


def nearest_lines(pattern: str, lines: Sequence[str], most: int = 3) -> list[int]:
    """Their indexes. They share most of the pattern's letters, in threes; of lines that are alike, the last."""
    wanted = _triples(_SYNTAX.sub(" ", pattern))
    first = max(len(lines) - MOST_LINES, 0)
    kinds = {re.sub(r"[\d\s]+", " ", line[:LONGEST_LINE]): at for at, line in enumerate(lines[first:], first)}
    scores = {at: (len(wanted & _triples(kind)), at) for kind, at in kinds.items()}
    best = sorted(scores.values(), reverse=True)[:most]
    near = [at for shared, at in best if shared >= max(best[0][0] / 2, 2)]
    return sorted(near) or [at for at in sorted(kinds.values()) if re.search(r"\d", lines[at])][-most:]
