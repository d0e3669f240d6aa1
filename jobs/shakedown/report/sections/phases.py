"""Time by phase, as each workload timed it."""

from shakedown.core import formatting
from shakedown.report import plots
from shakedown.report.dataset import Dataset, grouped
from shakedown.report.elements import Element, PlotGrid, Section, Text


def section(dataset: Dataset) -> Section:
    charts = []
    for workload, results in grouped(dataset.typical_of("phase"), lambda result: result.workload).items():
        longest = {
            name: max(r.value for r in group) for name, group in grouped(results, lambda r: r.metric).items()
        }
        results.sort(key=lambda result: -longest[result.metric])
        bar_values = [
            plots.BarValue(
                each.metric,
                each.setting,
                each.value,
                formatting.number(each.value, 3),
                {**each.csv_row("metric", "value", "min", "max", "runs"), "unit": "s"},
            )
            for each in results
        ]
        title = f"{dataset.title(workload)}: time by phase"
        charts.append(plots.side_by_side(dataset, workload, title, bar_values, "time (s), lower is better"))
    note = "Medians over runs. Phases can nest or be timed on different ranks, so they need not add up."
    elements: list[Element] = [Text(note, quiet=True), PlotGrid(plots.interleave(charts))] if charts else []
    return Section("phases", "Time by phase", elements)
