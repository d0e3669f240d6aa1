"""The site's mix of applications, as one figure for each configuration."""

from shakedown.analysis import mix
from shakedown.analysis.groups import CAMPAIGN
from shakedown.core import formatting
from shakedown.findings.mix import as_object
from shakedown.report.comparisons import Comparisons
from shakedown.report.dataset import Dataset, with_factors
from shakedown.report.elements import CsvRow, Element, Table, TableCell, Text
from shakedown.report.sections.optional.base import OptionalSection


def _row(each: mix.Figure) -> list[str | TableCell]:
    write = formatting.ratio if each.by else formatting.number
    label = formatting.levels(each.factors) or "the system"
    interval = "" if each.low is None else f"{write(each.low)} to {write(each.high)}"
    detail = f"no time of {formatting.series(each.lacking)}" if each.lacking else interval
    return [
        label,
        *[formatting.level(each.by, each.baseline)] * bool(each.by),
        TableCell(write(each.value), detail),
    ]


def _csv_row(each: mix.Figure) -> CsvRow:
    own = {name: value for name, value in as_object(each).items() if isinstance(value, str | float)}
    return with_factors(own, each.factors.items())


def elements(dataset: Dataset, _: Comparisons) -> list[Element]:
    by = CAMPAIGN if dataset.campaign_factor == CAMPAIGN else None
    if not (found := mix.weigh(list(dataset.campaigns.values()), by)):
        return []
    shares = formatting.series(
        (f"{name} {formatting.share(part, 3)}" for name, part in found.shares.items()), 20
    )
    note = f"A geometric mean of the applications' speeds per node, with its 95% interval. The weights are {shares}."
    tables = (
        ("The mix", ["configuration", mix.UNIT], found.figures),
        ("Against the baseline", ["configuration", "against", "ratio"], found.ratios),
    )
    return [
        Text(note, quiet=True),
        *(
            Table(title, headings, list(map(_row, figures)), len(headings) - 1, list(map(_csv_row, figures)))
            for title, headings, figures in tables
            if figures
        ),
    ]


SECTION = OptionalSection("Mix of applications", elements, "workloads with a `share`", fits=lambda *_: False)
