"""Every comparison, as a ratio with its interval."""

from collections.abc import Iterator, Sequence

from shakedown.analysis import Comparison, Effect, Side
from shakedown.analysis.formats import pooled_verdict
from shakedown.charts import forest
from shakedown.core import formatting
from shakedown.report import comparisons, plots
from shakedown.report.comparisons import Comparisons
from shakedown.report.dataset import Dataset, grouped
from shakedown.report.elements import Element, Plot, PlotGrid, Section, Table, TableCell, Text

_ROWS = 36


def _draw(dataset: Dataset, group: list[Comparison]) -> Iterator[Plot]:
    by, baseline, margin = group[0].by, group[0].baseline, group[0].margin
    subjects = grouped(group, lambda each: comparisons.subject(dataset, each))
    listed = [(label, each) for label, alike in subjects.items() for each in alike]
    styles = dataset.palette.together(by, [baseline, *(each.level for each in group)])
    widest = max(map(len, subjects.values()))
    step = _ROWS // widest * widest or _ROWS
    for first in range(0, len(listed), step):
        shown = listed[first : first + step]
        rows = [
            forest.RatioRow(
                label,
                each.level,
                styles[each.level],
                each.ratio,
                each.low,
                each.high,
                each.verdict,
            )
            for label, each in shown
            if each.ratio is not None
        ]
        part = (
            f" (rows {first + 1:,} to {first + len(shown):,} of {len(listed):,})"
            if len(listed) > step
            else ""
        )
        subtitle = (
            f"The grey band is the margin of {formatting.share(margin, 4)}. A hollow mark is undecided."
        )
        chart = forest.draw(f"{by}: each level against {baseline}{part}", subtitle, rows, baseline, margin)
        yield Plot(chart, [comparisons.csv_row(each) for _, each in shown])


def _side(side: Side, unit: str) -> TableCell:
    left_out = formatting.series(f"{count} {why}" for why, count in side.left_out.items())
    runs = formatting.count(side.used, "run") + (f" (left out: {left_out})" if left_out else "")
    return TableCell(
        formatting.ABSENT if side.typical is None else f"{formatting.number(side.typical)} {unit}", runs
    )


def _remarks(each: Comparison) -> str:
    remarks = [each.note, *pooled_verdict(each), "" if each.paired or each.low is None else "unpaired"]
    if each.unknown_proofs:
        remarks.append(f"{formatting.count(each.unknown_proofs, 'run')} not proved")
    if each.differences:
        remarks.append(
            f"also differs in {formatting.series(difference.what for difference in each.differences)}"
        )
    return "; ".join(filter(None, remarks))


def _table(dataset: Dataset, title: str, listed: list[Comparison], shown: int) -> Table:
    rows: list[list[str | TableCell]] = [
        [
            comparisons.subject(dataset, each),
            TableCell(formatting.level(each.by, each.level), f"against {each.baseline}"),
            _remarks(each),
            _side(each.baseline_side, each.unit),
            _side(each.level_side, each.unit),
            comparisons.ratio_cell(each),
        ]
        for each in listed
    ]
    columns = ["measure", "level", "remarks", "baseline's value", "level's value", "ratio"]
    return Table(title, columns, rows, 3, [comparisons.csv_row(each) for each in listed], shown=shown)


def section(dataset: Dataset, compared: Comparisons, effects: Sequence[Effect]) -> Section:
    if not compared.all:
        return Section("comparisons", "Comparisons")
    groups = grouped(compared.timed, lambda each: (each.by, each.baseline, each.margin))
    charts = plots.interleave([list(_draw(dataset, group)) for group in groups.values()])
    with_ratio = grouped(compared.all, lambda each: each.ratio is not None)
    pooled = [each.overall for each in effects if len(each.settings) > 1]
    elements: list[Element] = [
        Text("A ratio above 1 is better than the baseline, whichever way the metric points.", quiet=True),
        PlotGrid(charts, min(max(3, len(groups)), 6)),
        _table(dataset, "Effects that hold in several settings, pooled", pooled, 6),
        _table(dataset, "The values behind each ratio", with_ratio.get(True, []), 6),
        _table(dataset, "Comparisons that could not be made", with_ratio.get(False, []), 6),
    ]
    return Section("comparisons", "Comparisons", elements)
