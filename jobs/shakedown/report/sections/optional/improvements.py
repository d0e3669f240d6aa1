"""A table of gains in per cent between two levels, for applications."""

from shakedown.analysis.derived import improvement
from shakedown.core import formatting
from shakedown.report import comparisons
from shakedown.report.comparisons import Comparisons
from shakedown.report.dataset import Dataset
from shakedown.report.elements import Element, Text
from shakedown.report.sections.optional.base import OptionalSection
from shakedown.report.sections.optional.tables import by_level, gain_cell, is_hpcc


def elements(dataset: Dataset, compared: Comparisons) -> list[Element]:
    listed = [
        each
        for each in compared.timed
        if each.metric == dataset.main_metric.get(each.workload)
        and not (is_hpcc(each.workload) or dataset.is_micro(each.workload))
    ]
    found = list(
        by_level(
            dataset,
            listed,
            "Improvement",
            lambda each: gain_cell(each.ratio, each.low, each.high, each.verdict),
            lambda each: {**comparisons.csv_row(each), "improvement_percent": improvement(each.ratio or 1)},
        )
    )
    note = f"For a time, this is old / new {formatting.MINUS} 1, where the baseline is old. Above zero is better."
    return [Text(note, quiet=True), *found] if found else []


SECTION = OptionalSection(
    "Improvements",
    elements,
    "an application at two levels of a factor",
    fits=lambda _, compared: any(each.metric == "time" for each in compared.timed),
)
