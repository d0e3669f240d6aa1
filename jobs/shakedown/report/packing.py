"""Data that are embedded in the page, compressed, and unpacked by its script when the reader asks for them."""

import base64
import gzip
import json
from collections.abc import Sequence

from shakedown.core import spreadsheet
from shakedown.report.elements import CsvRow


def as_csv(rows: Sequence[CsvRow]) -> str:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    return spreadsheet.as_csv(columns, ([row.get(name) for name in columns] for row in rows))


def pack(value: object) -> str:
    """Base64 can't close a script element or open a comment, whatever it holds."""
    packed = gzip.compress(json.dumps(value, separators=(",", ":")).encode(), 5, mtime=0)
    return base64.b64encode(packed).decode()


def unpack(text: str) -> object:
    return json.loads(gzip.decompress(base64.b64decode(text)))


class Packs:
    def __init__(self) -> None:
        self.texts: list[str] = []

    def add(self, value: object) -> int:
        self.texts.append(pack(value))
        return len(self.texts) - 1
