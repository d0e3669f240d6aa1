"""Find a tidy table in CSV, JSON or Parquet, and return its cells as text."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from shakedown.core import spreadsheet
from shakedown.core.errors import InputError
from shakedown.transfer import columns

MOST_ROWS = 2_000_000
MOST_CELLS = 250_000_000  # For Parquet, in which empty cells take no room.
HEADER_WITHIN_LINES = 50
_SEPARATORS = ",;\t|"
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00\u200b\u200e\u200f]")
_NARROW = {0xA0: " "} | {code + 0xFEE0: chr(code) for code in range(0x21, 0x7F)}  # From full-width forms.


@dataclass(frozen=True)
class TidyTable:
    rows: list[tuple[str, dict[str, str]]]  # Each with its place, for errors. Empty cells are left out.
    separator: str  # Empty where numbers were stored as numbers.


def _tidied(cell: str) -> str:
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).translate(_NARROW)
    return spreadsheet.restore(cell.strip())


def _fold(cell: str) -> str:
    return cell.strip().lstrip("#").strip().casefold()


def _names(header: list[str], place: str) -> list[str]:
    """Factors keep their case, unless the whole header was put in capitals or title case."""
    cells = [_tidied(cell) for cell in header]
    styled = all(cell != cell.lower() for cell in cells if _fold(cell) in columns.REQUIRED)
    names = []
    for cell in cells:
        prefix, dot, rest = cell.partition(".")
        if _fold(cell) in columns.FIXED + columns.RUN:
            names.append(_fold(cell))
        elif styled:
            names.append(f"env.{rest}" if prefix.lower() + dot == "env." else cell.lower())
        else:
            names.append(cell)
    seen = set()
    for name in filter(None, names):
        if name in seen:
            raise InputError(f"{place}: has two columns named '{name}'; rename or remove one")
        seen.add(name)
    if missing := [name for name in columns.REQUIRED if name not in names]:
        raise InputError(
            f"{place}: has no column named {' or '.join(missing)}; "
            "a tidy table needs workload, metric, value and unit"
        )
    return names


def _find_header(text: str, least: int) -> tuple[int, str] | None:
    """The line that names most of the required columns, and its separator."""
    best, most = None, least - 1
    for index, line in enumerate(islice(io.StringIO(text), HEADER_WITHIN_LINES)):
        for separator in _SEPARATORS:
            named = len({_fold(cell).strip('"') for cell in line.split(separator)} & set(columns.REQUIRED))
            if named > most:
                best, most = (index, separator), named
    return best


def _reader(text: str, skipped: int, separator: str) -> Any:
    lines = islice(io.StringIO(text), skipped, None)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def _records(name: str, text: str, skipped: int, separator: str) -> Iterator[tuple[str, list[str]]]:
    reader = _reader(text, skipped, separator)
    place = f"{name}:{skipped + 1}"
    try:
        for cells in reader:
            yield place, cells
            place = f"{name}:{skipped + reader.line_num + 1}"
    except csv.Error as error:
        raise InputError(f"{place}: is not valid CSV ({error}); look for a stray or missing quote") from None


def _require_few(name: str, rows: int) -> None:
    if rows > MOST_ROWS:
        raise InputError(f"{name}: has more than {MOST_ROWS:,} rows; split it")


def _is_no_row(cells: list[str], folded_header: list[str]) -> bool:
    """True of a blank row, a comment and a repeated header."""
    first = cells[0].strip() if cells else ""
    if first and first[0] not in "#`" and first.casefold() != folded_header[0]:
        return False
    filled = [cell for cell in cells if cell.strip()]
    is_comment = len(filled) == 1 and filled[0].startswith(("#", "```"))
    return not filled or is_comment or list(map(_fold, cells)) == folded_header


def _count_first(name: str, text: str) -> None:
    """Rows are counted far faster than they are read, or than a table that lacks a column is tried as a log."""
    if text.count("\n") > MOST_ROWS and (found := _find_header(text, len(columns.REQUIRED) - 1)):
        reader = _reader(text, *found)
        with suppress(csv.Error):  # The reading gives its place.
            folded = list(map(_fold, next(reader)))
            rows = (None for cells in reader if cells and not _is_no_row(cells, folded))
            _require_few(name, len(list(islice(rows, MOST_ROWS + 1))))


def from_csv(name: str, text: str, least: int = len(columns.REQUIRED)) -> TidyTable | None:
    """None unless some line names `least` of the required columns."""
    _count_first(name, text)
    found = _find_header(text, least)
    if found is None:
        return None
    records = _records(name, text, *found)
    place, header = next(records)
    names = _names(header, place)
    folded = [_fold(cell) for cell in header]
    width = max(index for index, column in enumerate(names, 1) if column)
    rows = []
    for place, cells in records:
        if _is_no_row(cells, folded):
            continue
        if len(cells) < width or any(cell.strip() for cell in cells[len(names) :]):
            raise InputError(
                f"{place}: has {len(cells)} fields, and the header has {width}; quote any value that holds "
                f"{found[1]!r}, and complete or remove a row that is cut short or is no result"
            )
        row = {key: text for key, cell in zip(names, cells, strict=False) if (text := _tidied(cell))}
        if "" in row:
            raise InputError(
                f"{place}: '{row['']}' is in a column with no name; name the column or remove it"
            )
        rows.append((place, row))
    return TidyTable(rows, found[1])


def _from_objects(name: str, objects: list[Any]) -> TidyTable:
    rows = []
    headers: dict[tuple[str, ...], list[str]] = {}
    for number, entry in enumerate(objects, 1):
        place = f"{name}: row {number}"
        if not isinstance(entry, dict) or any(isinstance(cell, dict | list) for cell in entry.values()):
            raise InputError(f"{place}: is not a flat object; give rows as `shakedown export` writes them")
        if (keys := tuple(entry)) not in headers:
            headers[keys] = _names(list(keys), place)
        cells = zip(headers[keys], entry.values(), strict=True)
        rows.append((place, {key: str(cell) for key, cell in cells if cell not in (None, "")}))
    return TidyTable(rows, "")


def from_json(name: str, text: str) -> TidyTable | None:
    if not re.match(r'\s*\[\s*(?:\{\s*"|\]\s*$)', text):
        return None
    try:
        if text.count(",") >= MOST_ROWS:  # Count the rows first, without keeping them.
            _require_few(name, len(json.loads(text, object_pairs_hook=len)))
        return _from_objects(name, json.loads(text))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}: is not valid JSON ({error}); export it again") from None


def from_parquet(name: str, data: bytes) -> TidyTable:
    import polars

    try:
        scan = polars.scan_parquet(io.BytesIO(data))
        height = scan.select(polars.len()).collect().item()  # The footer has it.
        _require_few(name, height)
        if height * len(scan.collect_schema()) > MOST_CELLS:
            raise InputError(f"{name}: has more than {MOST_CELLS:,} cells; split it, or drop columns")
        frame = scan.collect()
    except (polars.exceptions.PolarsError, polars.exceptions.PanicException, OSError) as error:
        raise InputError(f"{name}: is not a valid Parquet file ({error}); export it again") from None
    return _from_objects(name, frame.to_dicts())
