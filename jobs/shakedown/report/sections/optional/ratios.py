"""A table of ratios between two levels, for HPCC and the micro-benchmarks."""

from shakedown.report import comparisons
from shakedown.report.comparisons import Comparisons
from shakedown.report.dataset import Dataset
from shakedown.report.elements import Element, Text
from shakedown.report.sections.optional.base import OptionalSection
from shakedown.report.sections.optional.tables import by_level, is_hpcc


def elements(dataset: Dataset, compared: Comparisons) -> list[Element]:
    listed = [each for each in compared.timed if is_hpcc(each.workload) or dataset.is_micro(each.workload)]
    found = list(by_level(dataset, listed, "Ratio", comparisons.ratio_cell, comparisons.csv_row))
    return (
        [Text("Above 1 is better. The 95% interval is below, where there is one.", quiet=True), *found]
        if found
        else []
    )


SECTION = OptionalSection(
    "Table of ratios",
    elements,
    "HPCC or a micro-benchmark at two levels of a factor",
    fits=lambda dataset, _: any(map(is_hpcc, dataset.workloads)),
)
