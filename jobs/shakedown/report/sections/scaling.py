"""Results over the number of nodes or ranks, and how efficiently they scale."""

from collections.abc import Container, Iterable, Sequence

import polars as pl

from shakedown.analysis import derived
from shakedown.analysis.workload_runs import NETWORK
from shakedown.charts.lines import Point, ReferenceLine
from shakedown.core import formatting
from shakedown.core.factors import SCALE
from shakedown.report import plots
from shakedown.report.dataset import Dataset, ResultRow, Setting, grouped, without
from shakedown.report.elements import Element, Plot, PlotGrid, Section, Table, TableCell, Text
from shakedown.report.sections.curves import COLUMNS, RANGE_NOTE


def series(results: Sequence[ResultRow], over: str) -> dict[Setting, list[ResultRow]]:
    """The results that differ only in scale. Ranks and nodes grow together, unless the study crosses them."""
    for dropped in (SCALE, [over]):
        curves: dict[Setting, list[ResultRow]] = {}
        for result in results:
            if result[f"shape.{over}"]:
                curves.setdefault(without(result.setting, *dropped), []).append(result)
        if all(len({each[f"shape.{over}"] for each in group}) == len(group) for group in curves.values()):
            return curves if any(len(group) > 1 for group in curves.values()) else {}
    return {}


def by_metric(results: Iterable[ResultRow]) -> Iterable[list[ResultRow]]:
    return grouped(results, lambda each: (each.workload, each.metric, each.unit, each.better)).values()


def over_scale(dataset: Dataset, results: Sequence[ResultRow], scales: Sequence[str] = SCALE) -> list[Plot]:
    """One metric of one workload, over the first of `scales` that varies."""
    first = results[0]
    for over in scales:
        curve_points = [
            plots.CurvePoint(
                setting,
                Point(each[f"shape.{over}"], each.value, each.least, each.greatest),
                each.csv_row(f"shape.{over}", *COLUMNS),
            )
            for setting, group in series(results, over).items()
            for each in group
        ]
        if curve_points:
            title = f"{dataset.title(first.workload)}: {first.metric} over {over}"
            axis = formatting.axis(first.metric, first.unit, first.better)
            return plots.curves(dataset, first.workload, title, curve_points, over, axis)
    return []


def _from_one_node(dataset: Dataset) -> pl.DataFrame:
    """The table, with a workload's run on one node at the start of each of its networks' series."""
    table, parts = dataset.table, []
    shared = [name for name in ("campaign", "workload", NETWORK) if name in table.columns]
    for name, campaign in dataset.campaigns.items():
        for workload, described in campaign.header.get("workloads", {}).items():
            if whole := described.get("one_node_of"):
                networks = (
                    table.filter(campaign=name, workload=whole).select(shared).unique(maintain_order=True)
                )
                own = table.filter(campaign=name, workload=workload).drop(shared)
                parts.append(own.join(networks, how="cross").select(table.columns))
    return pl.concat([table, *parts])


def _efficiencies(
    dataset: Dataset, table: pl.DataFrame
) -> dict[str, tuple[str, dict[Setting, list[ResultRow]]]]:
    """For each workload that scales: what it scales over, and the series of its main metric."""
    found = {}
    for over in reversed(SCALE):
        rows = dataset.results(derived.scaling(table, over))
        main = [each for each in rows if each.metric == dataset.main_metric.get(each.workload)]
        for group in by_metric(main):
            if curves := series(group, over):
                found[group[0].workload] = over, curves
    return found


def section(dataset: Dataset, asked: bool, elsewhere: Container[str]) -> Section:
    table = _from_one_node(dataset)
    efficiencies = _efficiencies(dataset, table)
    headlines = dataset.headlines
    if table.height > dataset.table.height:
        headlines = dataset.results(derived.typical(table.filter(pl.col("at") == "")))
    main, plain, others, data = [], [], [], []
    rows: list[list[str | TableCell]] = []
    for group in by_metric(each for each in headlines if each.better):
        workload, charts = group[0].workload, over_scale(dataset, group)
        if charts and all(each.chart.svg in elsewhere for each in charts):
            asked = False
        elif group[0].metric != dataset.main_metric.get(workload):
            others += charts
        elif workload not in efficiencies:
            plain.append(charts)
        else:
            over, curves = efficiencies.pop(workload)
            columns = ("scaling", "scale", "metric", "unit", "value", "speedup", "efficiency")
            curve_points = [
                plots.CurvePoint(
                    setting, Point(each["scale"], 100 * each["efficiency"]), each.csv_row(*columns)
                )
                for setting, results in curves.items()
                for each in results
            ]
            kind = next(iter(curves.values()))[0]["scaling"]
            title, axis = f"{dataset.title(workload)}: {kind} scaling", "efficiency (%), higher is better"
            more = plots.curves(
                dataset, workload, title, curve_points, over, axis, y_marks=[ReferenceLine(100, "ideal")]
            )
            main.append(
                [charts[at : at + 1] + more[at : at + 1] for at in range(max(len(charts), len(more)))]
            )
            data += [point.csv_row for point in curve_points]
            for setting, results in curves.items():
                least, most = (pick(results, key=lambda each: each["scale"]) for pick in (min, max))
                rows.append(
                    [
                        *(workload, dataset.label(workload, setting), kind),
                        f"{least['scale']:,} to {most['scale']:,} {over}",
                        *(f"{formatting.number(each.value)} {each.unit}" for each in (least, most)),
                        formatting.percent(100 * most["efficiency"]),
                    ]
                )
    charts = [chart for pair in plots.interleave(main) for chart in pair] + plots.interleave(plain)
    elements: list[Element] = []
    if charts or others:
        headings = ["workload", "configuration", "scaling", "from", "smallest", "largest", "efficiency"]
        note = "Relative to the smallest scale of the same configuration, on each workload's main metric."
        elements = [
            Text(RANGE_NOTE, quiet=True),
            PlotGrid(charts + others, min(len(charts), 8) or 4),
            Table("Efficiency at the largest scale", headings, rows, 4, data, note, 12),
        ]
    elif asked:
        elements = [
            Text("Nothing to show: no workload has results at two counts of nodes or ranks.", quiet=True)
        ]
    return Section("scaling", "Scaling", elements)
