"""What one network or MPI library gains over another, beside the share of the run that is communication time."""

from dataclasses import replace

from shakedown.analysis import Comparison, derived
from shakedown.core import formatting
from shakedown.report import comparisons, plots
from shakedown.report.comparisons import Comparisons
from shakedown.report.dataset import Dataset, ResultRow, grouped, without
from shakedown.report.elements import CsvRow, Element, Plot, PlotGrid, Table, TableCell, Text
from shakedown.report.sections.curves import COLUMNS
from shakedown.report.sections.optional.base import OptionalSection
from shakedown.report.sections.optional.tables import gain_cell

_FACTORS = ("interconnect", "network", "mpi")


def _baseline_leads(group: list[Comparison]) -> bool:
    """Gains read best from the faster side: +800%, and not -89%."""
    return 2 * sum((each.ratio or 1) < 1 for each in group) > len(group)


def _gain(each: Comparison, of_baseline: bool) -> tuple[TableCell, float, CsvRow]:
    ratio, low, high = each.ratio or 1, each.low, each.high
    if of_baseline:
        ratio, low, high = 1 / ratio, high and 1 / high, low and 1 / low
    verdict = {"worse": f"{each.baseline} wins", "better": f"{each.level} wins"}.get(
        each.verdict, "sends nothing" if "sends nothing" in each.remarks else each.verdict
    )
    gain = derived.improvement(ratio)
    own: CsvRow = {"gain_of": each.baseline if of_baseline else each.level, "gain_percent": gain}
    return replace(gain_cell(ratio, low, high, verdict), tone=""), gain, {**comparisons.csv_row(each), **own}


def _table(dataset: Dataset, group: list[Comparison], shares: list[ResultRow]) -> Table:
    by, baseline, turned = group[0].by, group[0].baseline, _baseline_leads(group)
    known = {(each.workload, frozenset(each.setting)): each.value for each in shares}
    rows: list[list[str | TableCell]] = []
    data: list[CsvRow] = []

    def share(each: Comparison, level: str) -> float | None:
        return known.get((each.workload, frozenset({**each.factors, by: level}.items())))

    for subject, alike in grouped(group, lambda each: comparisons.subject(dataset, each)).items():
        first = alike[0]
        median = f"{formatting.number(first.baseline_side.typical)} {first.unit}"
        rows.append([subject, baseline, median, "", formatting.percent(share(first, baseline))])
        for each in alike:
            cell, _, record = _gain(each, turned)
            median, own = f"{formatting.number(each.level_side.typical)} {each.unit}", share(each, each.level)
            rows.append(["", each.level, median, cell, formatting.percent(own)])
            data.append({**record, "level_mpi_share": own, "baseline_mpi_share": share(each, baseline)})
    gain = f"gain of {baseline} over it" if turned else f"its gain over {baseline}"
    columns = ["", by, "median", gain, "MPI share"][: 5 if shares else 4]
    title = f"Gain and MPI share by {by}" if shares else f"Gain by {by}"
    return Table(title, columns, [row[: len(columns)] for row in rows], 2, data, shown=18)


def _gains(dataset: Dataset, group: list[Comparison]) -> list[Plot]:
    by, baseline, turned = group[0].by, group[0].baseline, _baseline_leads(group)
    bar_values = []
    for each in group:
        cell, gain, record = _gain(each, turned)
        text = cell.text + (", undecided" if each.verdict == "undecided" else "")
        bar_values.append(
            plots.BarValue(comparisons.subject(dataset, each), ((by, each.level),), gain, text, record)
        )
    others = formatting.series(dict.fromkeys(each.level for each in group))
    title = f"Gain of {baseline} over {others}" if turned else f"Gain of {others} over {baseline}"
    return plots.side_by_side(dataset, "", title, bar_values, "gain in performance (%)")


def elements(dataset: Dataset, compared: Comparisons) -> list[Element]:
    listed = [
        each
        for each in compared.timed
        if each.by in _FACTORS and each.metric == dataset.main_metric.get(each.workload)
    ]
    if not listed:
        return []
    shares, factor = dataset.mpi_shares, listed[0].by
    charts = []
    for workload, results in grouped(shares, lambda each: each.workload).items():
        bar_values = [
            plots.BarValue(
                dataset.label(workload, without(each.setting, factor)) or workload,
                tuple(pair for pair in each.setting if pair[0] == factor),
                each.value,
                formatting.percent(each.value),
                each.csv_row(*COLUMNS),
            )
            for each in results
        ]
        title = f"{dataset.title(workload)}: share of the run in MPI"
        charts += plots.side_by_side(dataset, workload, title, bar_values, "time in MPI (%), lower is better")
    note = "A gain of 100% is twice the performance. " + (
        "MPI's share comes from the profiled runs."
        if shares
        else "MPI's share is missing, since no run was profiled: set `profile: once` in the study."
    )
    groups = grouped(listed, lambda each: (each.by, each.baseline)).values()
    return [
        Text(note, quiet=True),
        PlotGrid(plots.interleave([*(_gains(dataset, group) for group in groups), charts]), 4),
        *(_table(dataset, group, shares) for group in groups),
    ]


SECTION = OptionalSection(
    "Interconnects", elements, "results at two levels of the factor interconnect or mpi"
)
