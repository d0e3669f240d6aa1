"""Each configuration's metrics beside its node counters and expected values, and the runs that were flagged."""

from collections.abc import Iterator

from shakedown.core import formatting
from shakedown.core.counters import COUNTERS, wording
from shakedown.core.results import is_ok, is_timed
from shakedown.core.schema import Run
from shakedown.report.dataset import Dataset, ResultRow, Setting, grouped, varying
from shakedown.report.elements import Element, Section, Table, TableCell, Text
from shakedown.report.sections import expectations
from shakedown.report.sections.curves import COLUMNS

_MOST_COUNTERS = 6
_MOST_COLUMNS = 12  # More would run off a printed page.


def search(workload: str, setting: Setting) -> str:
    """The search that finds a configuration in the list of runs."""
    return ", ".join(formatting.level(*pair) for pair in (("workload", workload), *setting))


def _median_cell(result: ResultRow | None) -> TableCell:
    if result is None:
        return TableCell(formatting.ABSENT)
    digits = 4 if result.better else 7
    spread = f"{formatting.number(result.least, digits)} to {formatting.number(result.greatest, digits)}"
    return TableCell(
        formatting.number(result.value, digits),
        spread if result.least < result.greatest else "",
    )


def _counter_headings() -> dict[str, str]:
    """The counters that have a column, with those most likely to explain a result first."""
    columns = [(counter.column, name) for name, counter in COUNTERS.items() if counter.column]
    return {name: column.heading for column, name in sorted(columns, key=lambda pair: pair[0].order)}


def _tables(
    dataset: Dataset,
    workload: str,
    medians: list[ResultRow],
    counted: list[ResultRow],
    runs: dict[Setting, list[Run]],
) -> Iterator[Table]:
    values = {(each.setting, each.metric, each.unit): each for each in medians}
    readings = {(each.setting, each.metric): each.value for each in counted}
    metrics = {(each.metric, each.unit): each.better for each in sorted(medians, key=lambda r: not r.better)}
    moving = {each.metric for each in counted if each.value}
    headings_of = _counter_headings()
    shown_counters = [name for name in headings_of if name in moving][:_MOST_COUNTERS]
    settings = sorted(runs, key=lambda setting: dataset.order(workload, setting))
    factors = varying(settings)
    rows: list[list[str | TableCell]] = [
        [
            *(dict(setting).get(factor, "") for factor in factors),
            TableCell(f"{len(runs[setting]):,}", runs=search(workload, setting)),
            *(_median_cell(values.get((setting, *metric))) for metric in metrics),
            *(
                TableCell(wording.text(readings.get((setting, name)), COUNTERS[name].unit), tone="quiet")
                for name in shown_counters
            ),
        ]
        for setting in settings
    ]
    columns: list[str | TableCell] = [
        *factors,
        "runs",
        *(
            TableCell(formatting.axis(metric, unit), f"{better} is better" if better else "")
            for (metric, unit), better in metrics.items()
        ),
        *(headings_of[name] for name in shown_counters),
    ]
    data = [each.csv_row(*COLUMNS) for each in medians]
    data += [{**each.csv_row(*COLUMNS), "unit": COUNTERS[each.metric].unit} for each in counted]
    fixed = formatting.levels({name: level for name, level in settings[0] if name not in factors})
    keys = len(factors) + 1
    room = max(4, _MOST_COLUMNS - keys)
    for first in range(keys, max(len(columns), keys + 1), room):
        headings, *cells = ([*row[:keys], *row[first : first + room]] for row in (columns, *rows))
        title = dataset.title(workload) + (", continued" if first > keys else "")
        yield Table(title, headings, cells, len(factors), data, fixed, 12)


def _flagged(dataset: Dataset) -> Table:
    flags = [(name, text, run) for _, run in dataset.runs() for name, text in run.get("flags", {}).items()]
    rows: list[list[str | TableCell]] = [
        [
            name,
            TableCell(group[0][1], f"and {formatting.count(others, 'other wording')}" if others else ""),
            formatting.series(dict.fromkeys(run["workload"] for *_, run in group)),
            TableCell(f"{len(group):,}", runs=formatting.level("flag", name)),
        ]
        for name, group in grouped(flags, lambda flag: flag[0]).items()
        for others in [len({text for _, text, _ in group}) - 1]
    ]
    data = [
        {"run": run["run"], "workload": run["workload"], "flag": name, "text": text}
        for name, text, run in flags
    ]
    note = "A flagged run still counts towards the results."
    return Table("Flagged runs", ["flag", "what was seen", "workloads", "runs"], rows, 3, data, note)


def section(dataset: Dataset) -> Section:
    medians = grouped(dataset.headlines, lambda result: result.workload)
    counted = grouped(dataset.typical_of("counter", _counter_headings()), lambda result: result.workload)
    runs: dict[str, dict[Setting, list[Run]]] = {workload: {} for workload in dataset.workloads}
    for campaign, run in dataset.runs():
        if is_timed(run) or (is_ok(run) and run["workload"] in dataset.only_profiled):
            runs[run["workload"]].setdefault(dataset.setting(campaign, run["factors"]), []).append(run)
    elements: list[Element] = []
    for workload in dataset.workloads:
        if workload in medians or workload in counted:
            own = medians.get(workload, [])
            elements += _tables(dataset, workload, own, counted.get(workload, []), runs[workload])
            elements += expectations.tables(dataset, workload, own, runs[workload])
    elements += expectations.cautions(dataset)
    if elements:
        note = "Medians over runs, with the least and the greatest below."
        if counted:
            note += " Counters, in grey, cover all of a run's nodes and its whole launch."
        elements.insert(0, Text(note, quiet=True))
    flagged = _flagged(dataset)
    return Section(
        "results", "Results and counters" if counted else "Results", elements + [flagged] * bool(flagged.rows)
    )
