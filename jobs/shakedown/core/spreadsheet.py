"""CSV files whose text a spreadsheet shows, and never runs as a formula."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from types import SimpleNamespace

_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")


def defuse(text: str) -> str:
    """Put an apostrophe before text that begins like a formula. `restore` undoes it exactly."""
    return "'" + text if _FORMULA.match(text) else text


def restore(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def as_csv(header: Sequence[str], rows: Iterable[Iterable[str | float | None]]) -> str:
    """A table with its text defused and its numbers as they are. Every line ends in a line feed."""
    lines: list[str] = []
    # Before Python 3.13, a carriage return in a cell is quoted only if the writer's lines end in one.
    writer = csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n")
    for row in chain([header], rows):
        writer.writerow([defuse(cell) if isinstance(cell, str) else cell for cell in row])
    return "".join(f"{line[:-2]}\n" for line in lines)
