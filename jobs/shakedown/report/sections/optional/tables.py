"""The layout of the tables of ratios and of improvements, which several sections share."""

from collections.abc import Callable, Iterator

from shakedown.analysis import Comparison
from shakedown.analysis.derived import improvement
from shakedown.core import formatting
from shakedown.report import comparisons
from shakedown.report.dataset import Dataset, grouped
from shakedown.report.elements import CsvRow, Table, TableCell

_ACROSS = ("layout", "nodes", "ranks")


def is_hpcc(workload: str) -> bool:
    return workload.casefold() == "hpcc"


def by_level(
    dataset: Dataset,
    listed: list[Comparison],
    title: str,
    cell: Callable[[Comparison], TableCell],
    record: Callable[[Comparison], CsvRow],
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
            each for each in [*dataset.levels.get(across, []), None] if each in present.get(across, {None})
        ]
        rows: list[list[str | TableCell]] = []
        subjects: dict[tuple[str, str], list[Comparison]] = {}
        for each in group:
            subjects.setdefault((comparisons.subject(dataset, each, across), each.unit), []).append(each)
        for (subject, _), alike in subjects.items():
            cells = {each.factors.get(across): each for each in alike}
            row: list[str | TableCell] = [subject]
            if len(columns) == 1:
                sides = alike[0].baseline_side, alike[0].level_side
                row += [f"{formatting.number(side.typical, 5)} {alike[0].unit}" for side in sides]
            rows.append(
                row + [cell(cells[column]) if column in cells else formatting.ABSENT for column in columns]
            )
        headings = [formatting.level(across, column) if column else "" for column in columns]
        note = ""
        if len(columns) == 1:
            note, headings = headings[0], [baseline, level, title.lower()]
        yield Table(
            f"{title} of {formatting.level(by, level)} over {baseline}",
            ["", *headings],
            rows,
            1,
            list(map(record, group)),
            note,
            shown,
        )


def gain_cell(ratio: float | None, low: float | None, high: float | None, verdict: str) -> TableCell:
    def text(value: float | None) -> str:
        return formatting.percent(None if value is None else improvement(value), signed=True)

    return TableCell(text(ratio), "" if low is None else f"{text(low)} to {text(high)}, {verdict}", verdict)
