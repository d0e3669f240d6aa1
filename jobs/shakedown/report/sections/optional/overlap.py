"""How much computation is hidden behind communication, over message size."""

from shakedown.analysis import derived
from shakedown.charts.lines import Point, ReferenceLine
from shakedown.core import formatting
from shakedown.report import plots
from shakedown.report.comparisons import Comparisons
from shakedown.report.dataset import Dataset, grouped
from shakedown.report.elements import Element, PlotGrid, Text
from shakedown.report.sections import curves
from shakedown.report.sections.optional.base import OptionalSection


def elements(dataset: Dataset, _: Comparisons) -> list[Element]:
    if not any(each.metric == "both" for each in dataset.points):
        return []
    results = [each for each in dataset.results(derived.overlap(dataset.table)) if "bytes" in each.at]
    charts = []
    for workload, group in grouped(results, lambda each: each.workload).items():
        curve_points = [
            plots.CurvePoint(
                curves.curve_of(each, "bytes"),
                Point(each["at.bytes"], each["overlap"]),
                each.csv_row("overlap", "runs"),
            )
            for each in group
        ]
        title, axis = f"{workload}: overlap of messages and work", "overlap, higher is better"
        charts += plots.curves(
            dataset,
            workload,
            title,
            curve_points,
            "message size",
            axis,
            "bytes",
            y_marks=[ReferenceLine(1, "complete")],
        )
    note = (
        f"Overlap is 1 {formatting.MINUS} (both {formatting.MINUS} comm) / work, as a median over runs. At 1 "
        "the work is wholly hidden behind the messages. At 0 the two take as long together as in turn, "
        "and below 0 longer."
    )
    return [Text(note, quiet=True), PlotGrid(charts)] if charts else []


SECTION = OptionalSection("Overlap", elements, "the times comm, work and both, as the overlap workload gives")
