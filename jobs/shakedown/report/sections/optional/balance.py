"""Machine balance: bytes per flop of memory and interconnect, and the latency of each level of memory."""

import re

from shakedown.analysis import derived
from shakedown.core import formatting
from shakedown.report.comparisons import Comparisons
from shakedown.report.dataset import Dataset, ResultRow, grouped
from shakedown.report.elements import Element, PlotGrid, Table, TableCell, Text
from shakedown.report.sections import curves
from shakedown.report.sections.optional.base import OptionalSection

_MEASURES = ("memory_max", "memory_min", "interconnect_max", "interconnect_min")
_LATENCY = re.compile(r"memory.?latency", re.IGNORECASE)


def _bytes_per_flop(dataset: Dataset) -> list[Element]:
    results = dataset.results(derived.balance(dataset.table))
    if not results:
        return [
            Text(
                "Bytes per flop are missing: they need runs of peak-flops, with stream or pingpong.",
                quiet=True,
            )
        ]
    rows = [
        [
            formatting.levels(dict(each.setting)) or "all runs",
            *(formatting.number(each[name], 3) for name in _MEASURES),
        ]
        for each in results
    ]
    note = (
        "STREAM triad (memory) or ping-pong bandwidth (interconnect), over the measured peak flop rate. "
        "Max is with one core per node in use, and min with all of them. Higher is better."
    )
    columns = ["configuration", *(name.replace("_", ", ") for name in _MEASURES)]
    return [Table("Bytes per flop", columns, rows, 1, [each.csv_row(*_MEASURES) for each in results], note)]


def _plateaus(dataset: Dataset) -> list[Element]:
    points = [each for each in dataset.points if _LATENCY.search(each.workload)]
    if not points:
        return [Text("Memory latency is missing: it needs runs of memory-latency.", quiet=True)]
    plateaus = [each for each in points if each.metric.startswith("plateau")]

    def name(plateau: ResultRow) -> str:
        return " ".join(value for value in plateau.at.values() if isinstance(value, str))

    names = list(dict.fromkeys(map(name, plateaus)))
    rows: list[list[str | TableCell]] = []
    for (workload, setting), group in grouped(plateaus, lambda each: (each.workload, each.setting)).items():
        cells = {}
        for level, alike in grouped(group, name).items():
            alike.sort(key=lambda each: each.unit != "cycles")
            first, *rest = (f"{formatting.number(each.value, 3)} {each.unit}" for each in alike)
            cells[level] = TableCell(first, ", ".join(rest))
        rows.append(
            [
                dataset.label(workload, setting) or "all runs",
                *(cells.get(n, formatting.ABSENT) for n in names),
            ]
        )
    data = [each.csv_row(*curves.COLUMNS) for each in plateaus]
    sweeps = [each for each in points if list(each.at) == ["bytes"]]
    return [
        PlotGrid(curves.draw(dataset, sweeps), 4),
        Table("Plateaus of memory latency", ["configuration", *names], rows, 1, data, "Lower is better."),
    ]


def elements(dataset: Dataset, _: Comparisons) -> list[Element]:
    found = _bytes_per_flop(dataset) + _plateaus(dataset)
    return [] if all(isinstance(each, Text) for each in found) else found


SECTION = OptionalSection(
    "Balance", elements, "runs of peak-flops with stream or pingpong, or of memory-latency"
)
