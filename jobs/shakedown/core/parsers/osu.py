"""The OSU micro-benchmarks: a title, comments, and tables whose header names the columns.

OSU prints no last line, and any sweep may end early by request. So a table is known to be unfinished only
if it has no rows, ends inside a row, or stops early with a crash or a cancellation after it.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from shakedown.core.parsers.reading import (
    Program,
    RunBuilder,
    crash_in,
    first,
    is_numeric,
    line_with,
    slug,
    was_cancelled,
    whole,
)
from shakedown.core.schema import Better

_NAMES = {
    "latency": "latency",
    "bandwidth": "bw",
    "bi_directional_bandwidth": "bibw",
    "multiple_bandwidth_message_rate": "mbw-mr",
    "multi_latency": "multi-lat",
    "multi_threaded_latency": "latency-mt",
    "multi_process_latency": "latency-mp",
}
_SPELLINGS = {
    "all_to_all": "alltoall",
    "_personalized_exchange": "",
    "broadcast": "bcast",
    "non_blocking_": "i",
    "bi_directional_bandwidth": "bibw",
    "bandwidth": "bw",
}
_METRICS = {
    "avg_latency": "latency",
    "min_latency": "latency_min",
    "max_latency": "latency_max",
    "mb_s": "bandwidth",
    "messages_s": "message_rate",
}
_ACCELERATOR = r"-(CUDA|ROCM|ROCm|SYCL|OPENACC|OpenACC|MANAGED)\b"
_COLUMN = re.compile(
    r" *(?:(Size|Transmit Size|Iterations|Validation|MB/s|Messages/s)|([\w. ]{1,40})\(([^()]+)\))"
)


@dataclass
class _Table:
    columns: list[tuple[str, str]]  # Name and unit.
    datatype: str | None
    rows: list[list[str]] = field(default_factory=list)
    last_line: int = 0


def _workload(title: str) -> str:
    words = slug(re.sub(r"^MPI(?![A-Za-z])", "", re.sub(_ACCELERATOR, "", title)))
    if words in _NAMES:
        return f"osu-{_NAMES[words]}"
    if not title.startswith("MPI_"):  # One-sided tests come in pairs, so they keep the word.
        words = words.removesuffix("_latency")
    for long, short in _SPELLINGS.items():
        words = words.replace(long, short)
    return "osu-" + (words.replace("_", "-") or "unnamed")


def _header(line: str) -> list[tuple[str, str]] | None:
    columns, place = [], 1
    while match := _COLUMN.match(line, place):
        unit = match[3] or {"MB/s": "MB/s", "Messages/s": "messages/s"}.get(match[1], "")
        columns.append((slug(match[1] or match[2]), unit))
        place = match.end()
    is_header = line.startswith("#") and place == len(line) and "buffer" not in line.lower()
    return columns if is_header and any(unit for _, unit in columns) else None


def _is_row(table: _Table, fields: list[str]) -> bool:
    if len(fields) != len(table.columns):
        return False
    for (name, unit), token in zip(table.columns, fields):
        if name == "validation":
            fits = token in ("Pass", "Fail")
        elif unit:  # A metric always has decimals, which tells a row from a message that starts with numbers.
            fits = is_numeric(token) and not token.isdigit()
        else:
            fits = whole(token) is not None
        if not fits:
            return False
    return table.columns[0][0] == "size" or not table.rows


def _tables(lines: list[str]) -> list[_Table]:
    """Some versions name the datatype above the header and some below it."""
    tables: list[_Table] = []
    datatype = None
    for index, line in enumerate(lines):
        named, columns = first(r"^# Datatype: (\w+)", line), _header(line)
        datatype = named or datatype
        if columns or (named and tables):
            columns = columns or tables[-1].columns
            if tables and not tables[-1].rows:
                tables.pop()
            tables.append(_Table(columns, datatype, last_line=index))
        elif tables and _is_row(tables[-1], fields := line.split()):
            tables[-1].rows.append(fields)
            tables[-1].last_line = index
    return tables


def _ends_inside_a_row(table: _Table, lines: list[str]) -> bool:
    """Also removes that row. A row with no line end is whole if it has as many decimals as the row before."""
    if table.last_line < len(lines) - 1:
        return table.last_line == len(lines) - 2 and bool(re.fullmatch(r"\d[\d. PFasil]*", lines[-1]))
    if not table.rows or table.rows[-1][-1] in ("Pass", "Fail"):
        return False
    ends = [row[-1].partition(".")[2] for row in table.rows[-2:]]
    if ends[-1] and len(ends[-1]) == (len(ends[0]) if len(ends) > 1 else 2):
        return False
    if table.columns[-1][0] == "iterations":  # At worst this count is cut short, and it is not recorded.
        return False
    table.rows.pop()
    return True


def _better(name: str, unit: str) -> Better | None:
    if name == "compute":  # The filler work of an overlap test.
        return None
    return (
        "lower"
        if unit in ("ns", "us", "ms", "s")
        else "higher"
        if "/s" in unit or name == "overlap"
        else None
    )


def _record(result: RunBuilder, table: _Table) -> None:
    sizes = []
    for row in table.rows:
        size = whole(row[0]) if table.columns[0][0] == "size" else None
        sizes.append(size or 0)
        for (name, unit), token in zip(table.columns, row):
            if unit and not result.add(_METRICS.get(name, name), token, unit, _better(name, unit), size):
                result.fail(f"it printed '{token}' for {name}, which is no usable number")
    if sizes != sorted(set(sizes)):
        result.fail("the rows of several copies are mixed; run one at a time, or use `srun --label`")
    if any(name == "validation" for name, _ in table.columns) and table.rows:
        wrong = [row[0] for row in table.rows if "Fail" in row]
        result.judge(not wrong, f"validation failed at {wrong[0]} bytes" if wrong else "every size validated")


def _judge_end(result: RunBuilder, table: _Table, after: str) -> None:
    if error := line_with("DATA VALIDATION ERROR", after):
        result.judge(False, error)
    if not table.rows:
        result.stop_short(after, "its first row")
    elif table.columns[0][0] == "size":
        size = int(table.rows[-1][0])
        is_collective = result.workload.removeprefix("osu-") not in _NAMES.values()
        if size >= (2**20 if is_collective else 2**22):
            return
        if crash_in(after) or was_cancelled(after):
            result.stop_short(after, f"the row after {size} bytes")
        elif size < 2**20:
            result.flags["short-sweep"] = (
                f"The sweep ends at {size} bytes. OSU doesn't show if that was meant or it was cut off."
            )


def read(text: str) -> list[RunBuilder]:
    lines = text.split("\n")
    title = first(r"OSU (.*?)(?: Test\b.*)?$", lines[0]) or ""
    tables = _tables(lines) or [_Table([("size", "")], None)]
    results = []
    for table in tables:
        result = RunBuilder(_workload(title), "ok", version=first(r" v(\d\S*)", lines[0]) or "")
        if table is tables[-1] and _ends_inside_a_row(table, lines):
            result.cut("its output stops inside a row")
        _record(result, table)
        if "window size: varied" in text:
            result.fail("a table over window sizes can't be read; run it without -V")
        if average := first(r"^nprocs: .*avg: (\S+) ms", text):
            result.need("time", average, "ms", "lower")
            result.ranks = whole(first(r"^nprocs: (\d+)", text))
        elif table is tables[-1]:
            _judge_end(result, table, "\n".join(lines[table.last_line + 1 :]))
        buffers = re.findall(r"\((\w+)\)", line_with("^# .*(?:Buffer|Memory) on ", text) or "")
        result.describe(
            accelerator=first(_ACCELERATOR, title),
            buffers="-".join(buffers),
            datatype=table.datatype,
            pairs=first(r"\[ pairs: (\d+)", text),
            window=first(r"\[ window size: (\d+)", text),
            synchronization=first(r"^# Synchronization: (\S+)", text),
            window_creation=first(r"^# Window creation: (\S+)", text),
        )
        results.append(result)
    return results


PROGRAM = Program(read, opens=(r"# ?OSU (?:MPI|OpenSHMEM|UPC|NCCL|RCCL|XCCL|One)",))
