"""perftest: ib_write_bw, ib_read_lat and their like."""

from __future__ import annotations

import re

from shakedown.core.parsers.reading import Program, RunBuilder, first, is_numeric, line_with, slug, whole
from shakedown.core.schema import Better

_TITLE = r"(?:RDMA_Write|RDMA_Read|Send|Atomic \w+)(?:_imm)? +(?:Bidirectional +)?(?:Post List +)?(?:BW|Latency) Test"
_SERVER = r"\* Waiting for client to connect"
_HEADER = r"#bytes +#iterations"
_COLUMN = re.compile(r"(?:BW peak|BW average|MsgRate|t_\w+|[\d.]+% percentile)\[([^\]]+)\]|tps average")
_METRICS: dict[str, tuple[str, Better]] = {
    "BW average": ("bandwidth", "higher"),
    "MsgRate": ("message_rate", "higher"),
    "t_avg": ("latency", "lower"),
    "t_typical": ("latency_typical", "lower"),
    "t_max": ("latency_max", "lower"),
    "99% percentile": ("latency_p99", "lower"),
}
# What older releases call MB/sec is 2^20 bytes a second, as its own message rate shows.
_UNITS = {"MB/sec": "MiB/s", "MiB/sec": "MiB/s", "Gb/sec": "Gb/s", "usec": "us", "Mpps": "Mpps"}
_CLOSED = r"^\d[\d. ]*\n(?:[^\d\n].*\n){0,9}?-{9}"  # A rule follows the last row.
_ERROR = r"Completion with error|Failed status \d|^(?:Failed to|Couldn't|Unable to) |Port number \d+ state is"


def _add_rows(result: RunBuilder, header: str, table: str) -> None:
    """Where the server's output is mixed in, it repeats a row."""
    columns = [(each[0].partition("[")[0], _UNITS.get(each[1], "")) for each in _COLUMN.finditer(header)]
    rows: dict[int, list[str]] = {}
    for line in table.split("\n")[:-1]:  # The last line may be cut short.
        cells = line.split()
        is_row = len(cells) == len(columns) + 2 and all(map(is_numeric, cells))
        if is_row and (size := whole(cells[0])) is not None:
            rows.setdefault(size, cells[2:])
    for size, cells in rows.items():
        for (name, unit), cell in zip(columns, cells):
            if name in _METRICS and unit:
                metric, better = _METRICS[name]
                if not result.add(metric, cell, unit, better, size):
                    result.fail(f"its {metric} at {size} bytes is '{cell}', which is no usable number")
    for metric, headline, pick in (("bandwidth", "bandwidth_large", max), ("latency", "latency_small", min)):
        for each in [m for m in result.measurements if m["metric"] == metric]:
            if each["at"]["bytes"] == pick(rows):
                result.add(headline, repr(each["value"]), each["unit"], each["better"])


def read(text: str) -> list[RunBuilder]:
    title = first(f"^({_TITLE})", text) or "Test"
    name = slug(title.replace("RDMA_", "").replace("Latency", "lat").removesuffix("Test")).replace("_", "-")
    result = RunBuilder(f"perftest-{name}".rstrip("-"), "ok")
    result.describe(
        device=first(r"Device *: *(\S+)", text),
        connection=first(r"Connection type *: *(\S+)", text),
        queue_pairs=first(r"Number of qps *: *(\d+)", text),
        mtu=first(r"^Mtu *: *(\d+)", text),
    )
    header = re.search(f"^{_HEADER}.*", text, re.MULTILINE)
    table = text[header.end() :] if header else ""
    _add_rows(result, header[0] if header else "", table)
    if error := line_with(_ERROR, text):
        result.fail(error)
    elif not header and re.match(_SERVER, text):  # The client's output has broken into the server's.
        return []
    elif not (result.measurements and re.search(_CLOSED, table, re.MULTILINE)):
        result.stop_short(text, "the end of its table")
    return [result]


PROGRAM = Program(read, opens=(_SERVER, _TITLE), inner=(_HEADER,))
