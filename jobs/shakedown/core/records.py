"""Append-only files of checksummed JSON lines.

A line is {"crc":"<8 hex digits>","kind":"run","format":1,...}: valid JSON, whose CRC-32 covers all that
follows the first comma. So a line cut short by a dying node or a full disk is known for what it is.
"""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Optional

from shakedown.core.errors import InputError
from shakedown.core.schema import FORMAT

_BODY = len('{"crc":"12345678",')
parse = json.JSONDecoder().raw_decode  # Twice as fast as json.loads on a short line.
_NAMING = {"run", "workload", "factors", "status"}
_LINES_AT_ONCE = 256


def encode(kind: str, fields: Mapping[str, Any]) -> bytes:
    entry = {"kind": kind, "format": FORMAT, **fields}
    body = json.dumps(entry, separators=(",", ":"), allow_nan=False).encode()[1:]
    return b'{"crc":"%08x",%s\n' % (zlib.crc32(body), body)


def _head(body: bytes) -> dict[str, Any] | None:
    """A run's fields up to its measurements, if those say which it is and that it went well."""
    with contextlib.suppress(ValueError):
        entry: dict[str, Any] = parse("{" + body[: body.index(b',"measurements":')].decode() + "}")[0]
        if entry.keys() >= _NAMING and entry["status"] == "ok":
            return entry
    return None


def _body(line: bytes) -> bytes | None:
    body = line[_BODY:].rstrip(b"\r\n")
    return body if line[:_BODY] == b'{"crc":"%08x",' % zlib.crc32(body) else None


def decode(line: bytes, brief: bool = False) -> dict[str, Any] | None:
    """The entry on a line, or None if the line is damaged. If `brief`, a run may lack its results."""
    body = _body(line)
    if body is None:
        return None
    if brief and body.startswith(b'"kind":"run"') and (head := _head(body)):
        return head
    try:
        entry: dict[str, Any] = parse("{" + body.decode())[0]
    except ValueError:
        return None
    return entry


def require_format(stored: object, where: object) -> None:
    if stored != FORMAT:
        raise InputError(
            f"{where}: has format {stored!r}, and this Shakedown reads format {FORMAT}; "
            "open it with the release that wrote it, or a later one"
        )


_Decoded = tuple[int, bytes, Optional[dict[str, Any]]]


def _brief_entries(file: Iterable[bytes]) -> Iterator[_Decoded]:
    """Only the last `start` says anything that its run's record doesn't."""
    lines = list(file)
    for number, line in enumerate(lines, 1):
        if number >= len(lines) - 2 or not line.startswith(b'"kind":"start"', _BODY):
            yield number, line, decode(line, brief=True)


def _decode_together(lines: list[bytes]) -> list[dict[str, Any] | None]:
    """Entries that are parsed in one call share their keys, which saves a seventh of their memory and time."""
    with contextlib.suppress(ValueError):
        entries = parse("[{" + b",{".join(filter(None, map(_body, lines))).decode() + "]")[0]
        if len(entries) == len(lines):
            return list(entries)
    return [decode(line) for line in lines]


def _whole_entries(file: Iterator[bytes]) -> Iterator[_Decoded]:
    first = 1
    while lines := list(itertools.islice(file, _LINES_AT_ONCE)):
        yield from zip(itertools.count(first), lines, _decode_together(lines))
        first += len(lines)


def read(path: Path, brief: bool = False) -> tuple[list[dict[str, Any]], list[int]]:
    """A file's sound entries, and the numbers of its damaged lines."""
    entries, damaged = [], []
    with path.open("rb") as file:
        for number, line, entry in _brief_entries(file) if brief else _whole_entries(file):
            if entry is not None:
                require_format(entry.get("format"), path)
                entries.append(entry)
            elif line.strip():
                damaged.append(number)
    return entries, damaged


def append(path: Path, data: bytes) -> int:
    """Add `data` to a file that has one writer, see it to the disk, and return its offset.

    If the disk fills, none of it is left to spoil the next line.
    """
    with path.open("ab", buffering=0) as file:
        offset, rest = file.tell(), memoryview(data)
        try:
            while rest:
                rest = rest[file.write(rest) :]
            os.fsync(file.fileno())
        except OSError as error:
            with contextlib.suppress(OSError):
                file.truncate(offset)
            raise OSError(error.errno, error.strerror, str(path)) from None
    return offset


def replace(path: Path, data: bytes) -> None:
    """Write a whole file, so that a reader sees the old one or the new one and never a part."""
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        append(partial, data)
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def save(path: Path, data: bytes) -> None:
    """Write a file that a user named. A link, pipe or device must be written through, not renamed over."""
    try:
        if path.is_symlink() or (path.exists() and not path.is_file()):
            path.write_bytes(data)
        else:
            replace(path, data)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
