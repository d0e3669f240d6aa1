"""Text for a terminal: paragraphs, aligned columns, and the functions through which every command prints.

Names come from users' files and from other people's results. A control character in one could clear the
screen or overwrite a number, so everything here shows it as an escape, such as \\x1b.
"""

from __future__ import annotations

import sys
import textwrap
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from itertools import zip_longest

from shakedown.core.formatting import ABSENT, MINUS

WIDTH = 100
_GAP = "  "
_NARROWEST = 4


def printable(text: str, keep: str = "") -> str:
    """The text with an escape for each character that can't be printed, apart from those in `keep`."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in text)


def page(lines: Iterable[str]) -> str:
    """Join lines into one text. A line break inside a line can only be part of a name, so it is escaped."""
    return "\n".join(map(printable, lines)).replace(MINUS, "-").rstrip()


def _safe(text: str) -> str:
    return "\n".join(printable(line, keep="\t") for line in text.split("\n"))


def say(text: str = "") -> None:
    """Print a line or a page for a person, on standard output."""
    print(_safe(text).replace(MINUS, "-"), flush=True)


def warn(text: str) -> None:
    """Print an error or a caution, on standard error."""
    print(f"shakedown: {_safe(text).replace(MINUS, '-')}", file=sys.stderr, flush=True)


def write_data(text: str) -> None:
    """Print CSV or the like: unchanged into a file or a pipe, but with escapes on a terminal."""
    if sys.stdout.isatty():
        sys.stdout.write(_safe(text))
    else:
        sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.flush()


def display_width(text: str) -> int:
    """How many columns the text takes. An East Asian character takes two, and a combining accent none."""
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.category(c) in ("Mn", "Me") for c in text)


def _chop(line: str, width: int) -> list[str]:
    if display_width(line) <= width:
        return [line]
    pieces = [""]
    for character in line:
        if display_width(pieces[-1] + character) > width:
            pieces.append("")
        pieces[-1] += character
    return pieces


def paragraph(text: str, indent: str = "", hanging: str = "", width: int = WIDTH) -> list[str]:
    """Wrap text to `width` columns. Lines after the first are indented further, by `hanging`."""
    lines = textwrap.wrap(
        printable(text),
        width,
        initial_indent=indent,
        subsequent_indent=indent + hanging,
        break_on_hyphens=False,
    )
    return [piece for line in lines for piece in _chop(line, width)]


def columns(
    rows: Iterable[Sequence[str]],
    right: Collection[int] = (),
    indent: str = "",
    widest: Mapping[int, int] | None = None,
    shrink: int | None = None,
) -> list[str]:
    """The lines of a table. (rich's tables take seconds for a few thousand rows, and nodes lack rich.)

    Columns count from 0. Those in `right` are aligned right. A column wraps at the width that `widest` gives
    it, and the column `shrink` wraps as far as it must for the table to fit in WIDTH.
    """
    table = [["-" if cell == ABSENT else printable(cell) for cell in row] for row in rows]
    sizes = {text: display_width(text) for text in set().union(*table)}
    widths = [max(map(sizes.__getitem__, column)) for column in zip(*table)]
    if not widths:
        return []
    for column, limit in (widest or {}).items():
        widths[column] = min(widths[column], limit)
    if shrink is not None:
        others = len(indent) + sum(widths) - widths[shrink] + len(_GAP) * (len(widths) - 1)
        widths[shrink] = min(widths[shrink], max(WIDTH - others, _NARROWEST))

    @cache
    def padded(column: int, text: str) -> list[str]:
        width = widths[column]
        parts = [text] if sizes[text] <= width else paragraph(text, hanging="  ", width=width)
        paddings = [" " * (width - display_width(part)) for part in parts]
        return [
            padding + part if column in right else part + padding for part, padding in zip(parts, paddings)
        ]

    lines, blanks = [], [" " * width for width in widths]
    for row in table:
        for parts in zip_longest(*map(padded, range(len(widths)), row)):
            lines.append((indent + _GAP.join([part or blank for part, blank in zip(parts, blanks)])).rstrip())
    return lines
