"""Append-only files of checksummed JSON lines.

A line is {"crc":"<8 hex digits>","kind":"run","format":1,...}: valid JSON, whose CRC-32 covers all that
follows the first comma. So a line cut short by a dying node or a full disk is known for what it is.
"""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from shakedown.core.errors import InputError
from shakedown.core.schema import FORMAT

_BODY = len('{"crc":"12345678",')


def encode(kind: str, fields: Mapping[str, Any]) -> bytes:
    entry = {"kind": kind, "format": FORMAT, **fields}
    body = json.dumps(entry, separators=(",", ":"), allow_nan=False).encode()[1:]
    return b'{"crc":"%08x",%s\n' % (zlib.crc32(body), body)


def decode(line: bytes) -> dict[str, Any] | None:
    """The entry on a line, or None if the line is damaged."""
    body = line[_BODY:].rstrip(b"\r\n")
    if line[:_BODY] != b'{"crc":"%08x",' % zlib.crc32(body):
        return None
    try:
        entry: dict[str, Any] = json.loads(b"{" + body)
    except ValueError:
        return None
    return entry


def require_format(stored: object, where: object) -> None:
    if stored != FORMAT:
        raise InputError(
            f"{where}: has format {stored!r}, and this Shakedown reads format {FORMAT}; "
            "open it with the release that wrote it, or a later one"
        )


def read(path: Path) -> tuple[list[dict[str, Any]], list[int]]:
    """A file's sound entries, and the numbers of its damaged lines."""
    entries, damaged = [], []
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            entry = decode(line)
            if entry is not None:
                require_format(entry.get("format"), path)
                entries.append(entry)
            elif line.strip():
                damaged.append(number)
    return entries, damaged


def append(path: Path, data: bytes) -> int:
    """Add `data` to a file that has one writer, see it to the disk, and return its offset."""
    with path.open("ab") as file:
        offset = file.tell()
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    return offset


def replace(path: Path, data: bytes) -> None:
    """Write a whole file, so that a reader sees the old one or the new one and never a part."""
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        append(partial, data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
