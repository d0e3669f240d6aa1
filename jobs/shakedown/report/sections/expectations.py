"""A workload's results beside their expected values and nominal rates, for the section Results."""

from collections.abc import Iterator, Mapping, Sequence

from shakedown.analysis.groups import CAMPAIGN
from shakedown.core import formatting
from shakedown.core.schema import Run
from shakedown.expected import Beside
from shakedown.report.dataset import Dataset, ResultRow, Setting
from shakedown.report.elements import Bullets, CsvRow, Element, Heading, Table, TableCell

_LABELS = ("configuration", "metric", "source")


def _cells(dataset: Dataset, result: ResultRow, beside: Beside) -> dict[str, TableCell]:
    tone = beside.verdict if beside.verdict in ("better", "worse") else ""
    return {
        "configuration": TableCell(dataset.label(result.workload, result.setting)),
        "metric": TableCell(formatting.axis(result.metric, result.unit)),
        "source": TableCell(beside.source, tone="quiet"),
        "median": TableCell(formatting.number(result.value, 4 if result.better else 7)),
        "expected": TableCell(beside.expected),
        "share of expected": TableCell(beside.share, tone=tone),
        "share of nominal rate": TableCell(beside.nominal),
    }


def _csv_row(result: ResultRow, beside: Beside) -> CsvRow:
    return {
        **result.csv_row("metric", "unit", "value"),
        "expected": beside.expected_value,
        "verdict": beside.verdict,
        "expected_source": beside.source,
        "nominal": beside.nominal_value,
    }


def tables(
    dataset: Dataset, workload: str, medians: Sequence[ResultRow], runs: Mapping[Setting, Sequence[Run]]
) -> Iterator[Table]:
    """One, or none if nothing is known of any of the results."""
    found = []
    for each in medians:
        expectations = dataset.expectations[each[CAMPAIGN]]
        if beside := expectations.beside(runs.get(each.setting, ()), each.metric, each.value, each.unit):
            found.append((each, beside))
    if rows := [_cells(dataset, *pair) for pair in found]:
        columns = [name for name in rows[0] if any(row[name].text for row in rows)]
        against = "expected values" if "expected" in columns else "the nominal rate"
        yield Table(
            f"{dataset.title(workload)} against {against}",
            columns,
            [[row[name] for name in columns] for row in rows],
            sum(name in _LABELS for name in columns),
            [_csv_row(*pair) for pair in found],
            shown=12,
        )


def cautions(dataset: Dataset) -> list[Element]:
    """After the last of the tables."""
    items = [
        (f"{name}:" if dataset.campaign_factor else "", text)
        for name, expectations in dataset.expectations.items()
        for text in expectations.cautions()
    ]
    return [Heading("Expected values that are not shown"), Bullets(items)] if items else []
