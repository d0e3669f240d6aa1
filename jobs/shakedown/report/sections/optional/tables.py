"""Two settings of the same nodes, as a table of ratios and a table of improvements."""

from collections.abc import Callable, Iterator

from shakedown.analysis import Comparison
from shakedown.analysis.derived import improvement
from shakedown.core import formatting
from shakedown.report import comparisons
from shakedown.report.comparisons import Comparisons
from shakedown.report.dataset import Material, grouped
from shakedown.report.elements import Block, Record, Table, Text, Value

_ACROSS = ("layout", "nodes", "ranks")


def is_hpcc(workload: str) -> bool:
    return workload.casefold() == "hpcc"


def _tables(
    material: Material,
    listed: list[Comparison],
    title: str,
    cell: Callable[[Comparison], Value],
    record: Callable[[Comparison], Record],
) -> Iterator[Table]:
    """A table for each level, with a column for each layout, or else for each scale."""
    listed = [each for each in listed if each.by != "layout"] or listed
    groups = grouped(listed, lambda each: (each.by, each.level, each.baseline))
    shown = max(3, 60 // max(len(groups), 2))
    for (by, level, baseline), group in groups.items():
        present = {name: {each.factors.get(name) for each in group} for name in _ACROSS}
        across = max(_ACROSS, key=lambda name: (1 < len(present[name]) <= 8, None not in present[name]))
        across = across if len(present[across]) <= 8 else ""
        columns = [
            each for each in [*material.levels.get(across, []), None] if each in present.get(across, {None})
        ]
        rows: list[list[str | Value]] = []
        subjects: dict[tuple[str, str], list[Comparison]] = {}
        for each in group:
            subjects.setdefault((comparisons.subject(material, each, across), each.unit), []).append(each)
        for (subject, _), alike in subjects.items():
            cells = {each.factors.get(across): each for each in alike}
            row: list[str | Value] = [subject]
            if len(columns) == 1:
                sides = alike[0].baseline_side, alike[0].level_side
                row += [f"{formatting.number(side.typical, 5)} {alike[0].unit}" for side in sides]
            rows.append(
                row + [cell(cells[column]) if column in cells else formatting.ABSENT for column in columns]
            )
        headings = [f"{across}={column}" if column else "" for column in columns]
        note = ""
        if len(columns) == 1:
            note, headings = headings[0], [baseline, level, title.lower()]
        yield Table(
            f"{title} of {by}={level} over {baseline}",
            ["", *headings],
            rows,
            1,
            list(map(record, group)),
            note,
            shown,
        )


def ratios(material: Material, made: Comparisons) -> list[Block]:
    listed = [each for each in made.timed if is_hpcc(each.workload) or material.is_micro(each.workload)]
    found = list(_tables(material, listed, "Ratio", comparisons.ratio_cell, comparisons.record))
    return (
        [Text("Above 1 is better. The 95% interval is below, where there is one.", quiet=True), *found]
        if found
        else []
    )


def gain_cell(ratio: float | None, low: float | None, high: float | None, verdict: str) -> Value:
    def text(value: float | None) -> str:
        return formatting.percent(None if value is None else improvement(value), signed=True)

    return Value(text(ratio), "" if low is None else f"{text(low)} to {text(high)}, {verdict}", verdict)


def improvements(material: Material, made: Comparisons) -> list[Block]:
    listed = [
        each
        for each in made.timed
        if each.metric == material.main_metric.get(each.workload)
        and not (is_hpcc(each.workload) or material.is_micro(each.workload))
    ]
    found = list(
        _tables(
            material,
            listed,
            "Improvement",
            lambda each: gain_cell(each.ratio, each.low, each.high, each.verdict),
            lambda each: {**comparisons.record(each), "improvement_percent": improvement(each.ratio or 1)},
        )
    )
    note = f"For a time, this is old / new {formatting.MINUS} 1, where the baseline is old. Above zero is better."
    return [Text(note, quiet=True), *found] if found else []
