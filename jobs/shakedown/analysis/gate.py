"""What the regression gate could not judge. What makes it red is `Comparison.regressed`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from shakedown.analysis.comparison import Comparison
from shakedown.core import formatting

_MOST = 10


def _doubt(each: Comparison) -> str:
    """Why a regression can't be ruled out; empty if it can, or if it is established."""
    if each.regressed or each.verdict != "undecided":
        return ""
    if each.low is None:
        return each.note
    if each.low >= 1 - each.margin and each.level_side.left_out.keys() <= {
        "accident",
        "unpartnered",
        "profiled",
    }:
        return ""
    if each.pooled and each.pooled.verdict != "undecided":
        return ""
    if each.low >= 1 - each.margin:
        return each.note
    return f"the runs can't rule out that its performance is {formatting.share(1 - each.low)} lower"


def unjudged(comparisons: Sequence[Comparison]) -> Iterator[str]:
    """A line for each configuration in doubt. A metric that is not primary counts only if it has vanished."""
    doubts: dict[str, str] = {}
    for each in comparisons:
        has_vanished = bool(each.baseline_side.used) and not each.level_side.used
        if (each.primary or has_vanished) and (doubt := _doubt(each)):
            measured = each.level_side.used or (each.baseline_side.factors and each.level_side.factors)
            name = f"{each.workload} {each.metric}".strip() if measured else each.workload
            doubts.setdefault(formatting.labelled(name, each.factors), doubt)
    yield from (f"not judged: {subject}: {doubt}" for subject, doubt in list(doubts.items())[:_MOST])
    if len(doubts) > _MOST:
        yield f"not judged: {len(doubts) - _MOST:,} more"
