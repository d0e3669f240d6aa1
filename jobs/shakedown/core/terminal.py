"""Plain text for a terminal: paragraphs and aligned columns."""

import textwrap
from collections.abc import Iterable, Sequence

from shakedown.core.formatting import MINUS

WIDTH = 100


def paragraph(text: str, indent: str = "", hanging: str = "") -> list[str]:
    return textwrap.wrap(
        text, WIDTH, initial_indent=indent, subsequent_indent=indent + hanging, break_on_hyphens=False
    )


def columns(rows: Sequence[Sequence[str]], numbers: range, indent: str = "") -> list[str]:
    """The columns in `numbers` are set to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligned = (
        [(cell.rjust if n in numbers else cell.ljust)(widths[n]) for n, cell in enumerate(row)]
        for row in rows
    )
    return [indent + "  ".join(cells).rstrip() for cells in aligned]


def page(lines: Iterable[str]) -> str:
    """Names come from users' files, and a control character in one must not reach the terminal."""
    shown = ("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in lines)
    return "\n".join(shown).replace(MINUS, "-").rstrip()
