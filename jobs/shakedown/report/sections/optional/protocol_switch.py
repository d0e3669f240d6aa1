"""The message size at which MPI switches from its eager protocol to rendezvous."""

import re

import polars as pl

from shakedown.analysis import derived
from shakedown.charts.lines import ReferenceLine
from shakedown.core import formatting
from shakedown.report import plots
from shakedown.report.comparisons import Comparisons
from shakedown.report.dataset import Dataset
from shakedown.report.elements import Element, PlotGrid, Table, Text
from shakedown.report.sections import curves
from shakedown.report.sections.optional.base import OptionalSection

_POINT_TO_POINT = re.compile(r"ping-?pong|^(bi)?bandwidth|^osu.(latency|bw|bibw)$", re.IGNORECASE)


def elements(dataset: Dataset, _: Comparisons) -> list[Element]:
    points = [each for each in dataset.points if "bytes" in each.at and _POINT_TO_POINT.search(each.workload)]
    if not points:
        return []
    table = dataset.table.filter(pl.col("workload").is_in({each.workload for each in points}))
    steps = dataset.results(derived.protocol_switch(table))
    caution = (
        "A step in a sweep over message size often marks the switch from eager to rendezvous messages, "
        "but outgrowing a cache can make one too."
    )
    if not steps:
        return [Text(f"No sweep has a clear step. {caution}")]
    found = {(each.workload, each.metric, curves.curve_of(each, "bytes")): each for each in steps}

    def marks(point: plots.CurvePoint) -> ReferenceLine | None:
        step = found.get((str(point.csv_row["workload"]), str(point.csv_row["metric"]), point.setting))
        low, high = (step["below"], step["above"]) if step else (0, 0)
        return (
            ReferenceLine((low * high) ** 0.5, f"{formatting.size(low)} to {formatting.size(high)}")
            if step
            else None
        )

    stepped = {key[:2] for key in found}
    charts = curves.draw(dataset, [each for each in points if (each.workload, each.metric) in stepped], marks)
    rows = [
        [
            f"{each.workload} {each.metric}",
            dataset.label(each.workload, curves.curve_of(each, "bytes")),
            f"{formatting.size(each['below'])} and {formatting.size(each['above'])}",
            formatting.ratio(each["step"]) + formatting.TIMES,
        ]
        for each in steps
    ]
    data = [each.csv_row("metric", "below", "above", "step") for each in steps]
    columns = ["curve", "configuration", "step between", "time over that predicted"]
    return [
        Text(caution, quiet=True),
        PlotGrid(charts, 4),
        Table("The largest step of each curve that has one", columns, rows, 2, data, shown=12),
    ]


SECTION = OptionalSection(
    "Protocol switch", elements, "a point-to-point latency or bandwidth over message size, as pingpong gives"
)
