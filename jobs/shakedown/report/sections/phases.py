"""Time by phase, as each workload timed it."""

from shakedown.core import formatting
from shakedown.report import plots
from shakedown.report.dataset import Material, grouped
from shakedown.report.elements import Block, Figures, Section, Text


def section(material: Material) -> Section:
    charts = []
    for workload, results in grouped(material.beside("phase"), lambda result: result.workload).items():
        longest = {
            name: max(r["value"] for r in group)
            for name, group in grouped(results, lambda r: r["metric"]).items()
        }
        results.sort(key=lambda result: -longest[result["metric"]])
        amounts = [
            plots.Amount(
                each["metric"],
                each.setting,
                each["value"],
                formatting.number(each["value"], 3),
                {**each.record("metric", "value", "min", "max", "runs"), "unit": "s"},
            )
            for each in results
        ]
        title = f"{material.title(workload)}: time by phase"
        charts.append(plots.side_by_side(material, workload, title, amounts, "time (s), lower is better"))
    note = "Medians over runs. Phases can nest or be timed on different ranks, so they need not add up."
    blocks: list[Block] = [Text(note, quiet=True), Figures(plots.in_turn(charts))] if charts else []
    return Section("phases", "Time by phase", blocks)
