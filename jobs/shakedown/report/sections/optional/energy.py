"""Time against energy, for each level of a factor; and the joules themselves, with their meters."""

from collections.abc import Iterator

from shakedown.analysis import Comparison
from shakedown.charts import scatter
from shakedown.core import formatting, results
from shakedown.report import comparisons
from shakedown.report.comparisons import Comparisons
from shakedown.report.dataset import Dataset, grouped
from shakedown.report.elements import Element, Plot, PlotGrid, Table, Text
from shakedown.report.sections.optional.base import OptionalSection

_NOTE = (
    "Energy is that of the timed part, over all of a run's nodes. Lower and further left is better; the lines are "
    "95% intervals. CPU energy leaves out the rest of the node, so it favours low clocks."
)


def _span(each: Comparison) -> scatter.Span:
    """The level's value over the baseline's, where less is better."""
    return 1 / (each.ratio or 1), each.high and 1 / each.high, each.low and 1 / each.low


def _plots(dataset: Dataset, compared: Comparisons) -> Iterator[Plot]:
    for (workload, by, _), group in grouped(
        compared.timed, lambda each: (each.workload, each.by, frozenset(each.factors.items()))
    ).items():
        found = {(each.metric, each.level): each for each in group}
        whole = any(each.metric == results.ENERGY for each in group)
        metric, what = (
            (results.ENERGY, "energy") if whole else (results.OF_CPUS + results.ENERGY, "CPU energy")
        )
        pairs = [
            (found["time", e.level], e) for e in group if e.metric == metric and ("time", e.level) in found
        ]
        if not pairs:
            continue
        baseline = group[0].baseline
        styles = dataset.palette.together(by, [baseline, *(time.level for time, _ in pairs)])
        spots = [scatter.Spot(baseline, styles[baseline], (1, None, None), (1, None, None))]
        spots += (
            scatter.Spot(time.level, styles[time.level], _span(time), _span(used)) for time, used in pairs
        )
        labels = (f"{name}, relative to {baseline}" for name in ("time", what))
        chart = scatter.draw(
            f"{workload}: time and {what}, by {by}", comparisons.where(dataset, group[0]), spots, *labels
        )
        yield Plot(chart, [comparisons.csv_row(each) for pair in pairs for each in pair])


def _rows(dataset: Dataset) -> Iterator[list[str]]:
    meters = grouped(
        (
            (run["workload"], m["metric"], m["source"])
            for _, run in dataset.runs()
            for m in run["measurements"]
            if "source" in m
        ),
        lambda each: each[:2],
    )
    for (workload, setting), group in grouped(
        dataset.headlines, lambda each: (each.workload, each.setting)
    ).items():
        values = {each.metric: each.value for each in group}
        for prefix, what in ("", "whole nodes"), (results.OF_CPUS, "CPUs"):
            if sources := prefix + results.ENERGY in values and meters.get(
                (workload, prefix + results.ENERGY)
            ):
                named = f"{what}, by {formatting.series(dict.fromkeys(each[2] for each in sources))}"
                figures = (
                    values.get(name)
                    for name in ("time", *(prefix + n for n in ("energy", "power", "startup_energy")))
                )
                yield [workload, dataset.label(workload, setting), named, *map(formatting.number, figures)]


def elements(dataset: Dataset, compared: Comparisons) -> list[Element]:
    if not (rows := list(_rows(dataset))):
        return []
    headings = ["workload", "configuration", "meter", "time, s", "energy, J", "power, W", "start-up, J"]
    return [
        Text(_NOTE, quiet=True),
        PlotGrid(list(_plots(dataset, compared))),
        Table("Medians over runs", headings, rows, labels=3),
    ]


SECTION = OptionalSection(
    "Energy",
    elements,
    "a meter that can be read, and runs long enough for it",
    fits=lambda *_: False,
)
