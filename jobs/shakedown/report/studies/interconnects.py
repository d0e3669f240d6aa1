"""What one network or MPI library gains over another, beside the share of the run that is spent in MPI."""

from dataclasses import replace

from shakedown.analysis import Comparison, derived
from shakedown.report import comparisons, plots, words
from shakedown.report.blocks import Block, Figure, Figures, Record, Table, Text, Value
from shakedown.report.comparisons import Comparisons
from shakedown.report.material import Material, Result, grouped, without
from shakedown.report.sections.curves import COLUMNS
from shakedown.report.studies.tables import gain_cell

_FACTORS = ("interconnect", "network", "mpi")


def _table(material: Material, group: list[Comparison], shares: list[Result]) -> Table:
    by, baseline = group[0].by, group[0].baseline
    known = {(each.workload, frozenset(each.setting)): each["value"] for each in shares}
    rows: list[list[str | Value]] = []
    data: list[Record] = []

    def share(each: Comparison, level: str) -> float | None:
        return known.get((each.workload, frozenset({**each.factors, by: level}.items())))

    for subject, alike in grouped(group, lambda each: comparisons.subject(material, each)).items():
        first = alike[0]
        figure = f"{words.number(first.baseline_side.typical)} {first.unit}"
        rows.append([subject, baseline, figure, "", words.percent(share(first, baseline))])
        for each in alike:
            ratio, low, high = (value and 1 / value for value in (each.ratio, each.high, each.low))
            verdict = {"worse": f"{baseline} wins", "better": f"{each.level} wins"}.get(
                each.verdict, each.verdict
            )
            gain = replace(gain_cell(ratio, low, high, verdict), tone="")
            figure = f"{words.number(each.level_side.typical)} {each.unit}"
            rows.append(["", each.level, figure, gain, words.percent(share(each, each.level))])
            extra = {
                "baseline_gain_percent": ratio and derived.improvement(ratio),
                "level_mpi_share": share(each, each.level),
                "baseline_mpi_share": share(each, baseline),
            }
            data.append({**comparisons.record(each), **extra})
    columns = ["", by, "median", f"gain of {baseline} over it", "MPI share"][: 5 if shares else 4]
    return Table(
        f"Gain and MPI share by {by}" if shares else f"Gain by {by}",
        columns,
        [row[: len(columns)] for row in rows],
        2,
        data,
    )


def _gains(material: Material, group: list[Comparison]) -> list[Figure]:
    by, baseline = group[0].by, group[0].baseline
    amounts = [
        plots.Amount(
            comparisons.subject(material, each),
            ((by, each.level),),
            gain,
            words.percent(gain, signed=True) + (", undecided" if each.verdict == "undecided" else ""),
            {**comparisons.record(each), "baseline_gain_percent": gain},
        )
        for each in group
        for gain in [derived.improvement(1 / (each.ratio or 1))]
    ]
    others = words.series(dict.fromkeys(each.level for each in group))
    title, axis = f"What {by}={baseline} gains over {others}", "gain in performance (%)"
    return plots.side_by_side(material, "", title, amounts, axis)


def blocks(material: Material, made: Comparisons) -> list[Block]:
    listed = [
        each
        for each in made.timed
        if each.by in _FACTORS and each.metric == material.main_metric.get(each.workload)
    ]
    if not listed:
        return []
    shares, factor = material.results(derived.mpi_share(material.table)), listed[0].by
    charts = []
    for workload, results in grouped(shares, lambda each: each.workload).items():
        amounts = [
            plots.Amount(
                material.label(workload, without(each.setting, factor)) or workload,
                tuple(pair for pair in each.setting if pair[0] == factor),
                each["value"],
                words.percent(each["value"]),
                each.record(*COLUMNS),
            )
            for each in results
        ]
        title = f"{material.title(workload)}: share of the run in MPI"
        charts += plots.side_by_side(material, workload, title, amounts, "time in MPI (%), lower is better")
    note = "A gain of 100% is twice the performance. " + (
        "MPI's share comes from profiled runs, which are apart from the timed ones."
        if shares
        else "MPI's share is missing, since no run was profiled: set `profile: true` in the study."
    )
    groups = grouped(listed, lambda each: (each.by, each.baseline)).values()
    return [
        Text(note, quiet=True),
        Figures([chart for group in groups for chart in _gains(material, group)] + charts),
        *(_table(material, group, shares) for group in groups),
    ]
