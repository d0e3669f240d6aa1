"""Data that ride in the page, compressed, until the reader asks for them."""

import base64
import csv
import gzip
import io
import json
import re
from collections.abc import Sequence

from shakedown.report.elements import CsvRow

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def _inert(value: str | float | None) -> str | float | None:
    """A spreadsheet would run text that opens like a formula, unless an apostrophe comes first."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def as_csv(records: Sequence[CsvRow]) -> str:
    columns = list(dict.fromkeys(name for record in records for name in record))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_inert, columns))
    writer.writerows([_inert(record.get(name)) for name in columns] for record in records)
    return text.getvalue()


class Packs:
    """Base64 can't close a script element or open a comment, whatever it holds."""

    def __init__(self) -> None:
        self.texts: list[str] = []

    def add(self, value: object) -> int:
        packed = gzip.compress(json.dumps(value, separators=(",", ":")).encode(), 5, mtime=0)
        self.texts.append(base64.b64encode(packed).decode())
        return len(self.texts) - 1
