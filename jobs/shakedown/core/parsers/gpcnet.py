"""GPCNeT's network_test and network_load_test."""

from __future__ import annotations

import re

from shakedown.core.parsers.reading import Program, RunBuilder, count, first, line_with, slug
from shakedown.core.schema import Better

_BANNER = r"Network(?:Load)? Tests v\d"
_REFUSAL = r"ERROR: this application must be run on at least \d+ nodes"
_ROW = re.compile(r"\| *([A-Za-z][^|]*?) *\(\d+ B\) *\|(.*)\|")
# By a table's title, what its metrics' names end in. Other tables, such as the congestors' own, are passed over.
_TABLES = {
    "Isolated Network Tests": "",
    "Network Tests running with Congestion Tests": "_congested",
    "Network Tests running with Congestion Tests - Key Results": "_impact",
}


def _add_row(result: RunBuilder, name: str, columns: list[str], cells: list[str]) -> None:
    """The mean, and the 99th percentile on the slow side."""
    values = dict(zip(columns, cells))
    unit = {"usec": "us", "": "x"}.get(printed := values.get("Units", ""), printed)
    better: Better = "lower" if unit in ("us", "x") else "higher"
    for column, suffix in (("Avg", ""), ("99%", "_p99")):
        result.need(
            name + suffix, values[column].removesuffix("X") if column in values else None, unit, better
        )


def read(text: str) -> list[RunBuilder]:
    is_loaded = text.startswith("NetworkLoad")
    result = RunBuilder("gpcnet-load" if is_loaded else "gpcnet", "ok")
    result.version, result.ranks = first(r"Tests v([\d.]+)", text) or "", count("Test with +", text, " MPI")
    result.describe(nodes=first(r"MPI ranks \((\d+) nodes", text))
    suffix: str | None = None
    columns: list[str] = []
    for line in (line for line in text.split("\n") if line.startswith("|") and line.endswith("|")):
        cells = [cell.strip() for cell in line[1:-1].split("|")]
        if len(cells) == 1:
            suffix = _TABLES.get(cells[0])
        elif "Avg" in cells:
            columns = cells[1:]
        elif (row := _ROW.fullmatch(line)) and suffix is not None:
            _add_row(result, slug(row[1]) + suffix, columns, cells[1:])
    last = "multiple_allreduce_impact" if is_loaded else "multiple_alltoall"
    if refusal := line_with(_REFUSAL, text):
        result.fail(refusal)
    elif not any(each["metric"] == last for each in result.measurements):
        result.stop_short(text, "its last row")
    return [result]


PROGRAM = Program(read, opens=(_BANNER, _REFUSAL))
