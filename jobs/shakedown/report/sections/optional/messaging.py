"""Random messaging and the bucket brigade, over the number of ranks."""

import re

from shakedown.core import formatting
from shakedown.report import comparisons
from shakedown.report.comparisons import Comparisons
from shakedown.report.dataset import Dataset
from shakedown.report.elements import Element, PlotGrid, Table, TableCell, Text
from shakedown.report.sections import curves, scaling
from shakedown.report.sections.optional.base import OptionalSection

_PATTERNS = re.compile(r"random.?messag|brigade", re.IGNORECASE)


def elements(dataset: Dataset, compared: Comparisons) -> list[Element]:
    results = [each for each in dataset.headlines if each.better and _PATTERNS.search(each.workload)]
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
                known = ratios.get((each.workload, each.metric, frozenset(each.setting), by))
                detail = comparisons.ratio_cell(known).text if known else ""
                cells[each["shape.ranks"] or 0] = TableCell(formatting.number(each.value), detail)
            measure = TableCell(first.workload, formatting.axis(first.metric, first.unit, first.better))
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
    below = (
        f"Below each value is its performance relative to {formatting.level(by, baselines[by])}."
        if by
        else ""
    )
    data = [each.csv_row("shape.ranks", *curves.COLUMNS) for each in results]
    return [
        Text(note, quiet=True),
        PlotGrid(charts),
        Table("Messaging over ranks", columns, rows, 2, data, below),
    ]


SECTION = OptionalSection("Messaging", elements, "runs of random messaging or the bucket brigade")
