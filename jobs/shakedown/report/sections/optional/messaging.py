"""What the network does with messages: overlap, the switch of protocol, and patterns over many ranks."""

import re

import polars as pl

from shakedown.analysis import derived
from shakedown.charts.lines import Mark, Point
from shakedown.core import formatting
from shakedown.report import comparisons, plots
from shakedown.report.comparisons import Comparisons
from shakedown.report.dataset import Dataset, grouped
from shakedown.report.elements import Element, PlotGrid, Table, TableCell, Text
from shakedown.report.sections import curves, scaling

_POINT_TO_POINT = re.compile(r"ping-?pong|^(bi)?bandwidth|^osu.(latency|bw|bibw)$", re.IGNORECASE)
_PATTERNS = re.compile(r"random.?messag|brigade", re.IGNORECASE)


def overlap(dataset: Dataset, _: Comparisons) -> list[Element]:
    if not any(each["metric"] == "both" for each in dataset.points):
        return []
    results = [each for each in dataset.results(derived.overlap(dataset.table)) if "bytes" in each.at]
    charts = []
    for workload, group in grouped(results, lambda each: each.workload).items():
        dots = [
            plots.CurvePoint(
                curves.curve_of(each, "bytes"),
                Point(each["at.bytes"], each["overlap"]),
                each.csv_row("overlap", "runs"),
            )
            for each in group
        ]
        title, axis = f"{workload}: overlap of messages and work", "overlap, higher is better"
        charts += plots.curves(
            dataset, workload, title, dots, "message size", axis, "bytes", y_marks=[Mark(1, "complete")]
        )
    note = (
        f"Overlap is 1 {formatting.MINUS} (both {formatting.MINUS} comm) / work, as a median over runs. At 1 "
        "the work is wholly hidden behind the messages. At 0 the two take as long together as in turn, "
        "and below 0 longer."
    )
    return [Text(note, quiet=True), PlotGrid(charts)] if charts else []


def protocol_switch(dataset: Dataset, _: Comparisons) -> list[Element]:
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
    found = {(each.workload, each["metric"], curves.curve_of(each, "bytes")): each for each in steps}

    def marks(dot: plots.CurvePoint) -> Mark | None:
        step = found.get((str(dot.csv_row["workload"]), dot.csv_row["metric"], dot.setting))
        low, high = (step["below"], step["above"]) if step else (0, 0)
        return (
            Mark((low * high) ** 0.5, f"{formatting.size(low)} to {formatting.size(high)}") if step else None
        )

    stepped = {key[:2] for key in found}
    charts = curves.draw(
        dataset, [each for each in points if (each.workload, each["metric"]) in stepped], marks
    )
    rows = [
        [
            f"{each.workload} {each['metric']}",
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


def patterns(dataset: Dataset, compared: Comparisons) -> list[Element]:
    results = [each for each in dataset.headlines if each["better"] and _PATTERNS.search(each.workload)]
    if not results:
        return []
    charts = [
        chart
        for group in scaling.by_metric(results)
        for chart in scaling.over_scale(dataset, group, ["ranks"])
    ]
    ratios = {
        (each.workload, each.metric, frozenset({**each.factors, each.by: each.level}.items()), each.by): each
        for each in compared.timed
        if _PATTERNS.search(each.workload)
    }
    baselines = {each.by: each.baseline for each in ratios.values()}
    by = next(iter(baselines), "")
    scales = sorted({each["shape.ranks"] or 0 for each in results})
    rows: list[list[str | TableCell]] = []
    for group in scaling.by_metric(results):
        first, start = group[0], len(rows)
        for setting, alike in (
            scaling.series(group, "ranks") or {each.setting: [each] for each in group}
        ).items():
            cells = {}
            for each in alike:
                known = ratios.get((each.workload, each["metric"], frozenset(each.setting), by))
                detail = comparisons.ratio_cell(known).text if known else ""
                cells[each["shape.ranks"] or 0] = TableCell(formatting.number(each["value"]), detail)
            measure = TableCell(
                first.workload, formatting.axis(first["metric"], first["unit"], first["better"])
            )
            label = measure if len(rows) == start else ""
            rows.append(
                [
                    label,
                    dataset.label(first.workload, setting),
                    *(cells.get(n, formatting.ABSENT) for n in scales),
                ]
            )
    columns = [
        "",
        "configuration",
        *(formatting.count(count, "rank") if count else "ranks unknown" for count in scales),
    ]
    note = (
        "In random messaging every rank sends small messages to random partners. "
        "In the bucket brigade one message passes down the line of ranks."
    )
    below = f"Below a figure is its performance relative to {by}={baselines[by]}." if by else ""
    data = [each.csv_row("shape.ranks", *curves.COLUMNS) for each in results]
    return [
        Text(note, quiet=True),
        PlotGrid(charts),
        Table("Messaging over ranks", columns, rows, 2, data, below),
    ]
