"""How many bytes a machine moves for each flop, and how far away each level of its memory is."""

import re

from shakedown.analysis import derived
from shakedown.report import plots, words
from shakedown.report.blocks import Block, Figures, Table, Text
from shakedown.report.comparisons import Comparisons
from shakedown.report.material import Material, grouped
from shakedown.report.sections import curves

_MEASURES = ("memory_max", "memory_min", "interconnect_max", "interconnect_min")
_LATENCY = re.compile(r"memory.?latency", re.IGNORECASE)


def _bytes_per_flop(material: Material) -> list[Block]:
    results = material.results(derived.balance(material.table))
    if not results:
        return [
            Text(
                "Bytes per flop are missing: they need runs of peak-flops, with stream or pingpong.",
                quiet=True,
            )
        ]
    rows = [
        [words.levels(dict(each.setting)) or "all runs", *(words.number(each[name], 3) for name in _MEASURES)]
        for each in results
    ]
    note = (
        "STREAM triad (memory) or ping-pong bandwidth (interconnect), over the measured peak flop rate. "
        "Max has one core of a node in use, and min all of them. Higher is better."
    )
    columns = ["configuration", *(name.replace("_", ", ") for name in _MEASURES)]
    return [Table("Bytes per flop", columns, rows, 1, [each.record(*_MEASURES) for each in results], note)]


def _plateaus(material: Material) -> list[Block]:
    points = [each for each in material.points if _LATENCY.search(each.workload)]
    levels = [each for each in material.headlines if _LATENCY.search(each.workload)]
    if not points and not levels:
        return [Text("Memory latency is missing: it needs runs of memory-latency.", quiet=True)]
    names = list(dict.fromkeys((each["metric"], each["unit"]) for each in levels))
    rows = []
    for (workload, setting), group in grouped(levels, lambda each: (each.workload, each.setting)).items():
        values = {(each["metric"], each["unit"]): each["value"] for each in group}
        rows.append(
            [
                material.label(workload, setting) or "all runs",
                *(words.number(values.get(n), 3) for n in names),
            ]
        )
    columns = ["configuration", *(words.axis(*name) for name in names)]
    return [
        Figures(plots.in_turn(curves.figures(material, points)), 4),
        Table(
            "Plateaus of memory latency", columns, rows, 1, [each.record(*curves.COLUMNS) for each in levels]
        ),
    ]


def blocks(material: Material, _: Comparisons) -> list[Block]:
    found = _bytes_per_flop(material) + _plateaus(material)
    return [] if all(isinstance(block, Text) for block in found) else found
