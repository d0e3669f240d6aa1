"""Performance per node and per core, to compare layouts that use different numbers of nodes."""

from collections.abc import Iterator

import polars as pl

from shakedown.analysis import Comparison, derived
from shakedown.analysis.groups import CAMPAIGN
from shakedown.charts import bars
from shakedown.core import formatting
from shakedown.report import comparisons, plots
from shakedown.report.comparisons import Comparisons
from shakedown.report.dataset import Dataset, grouped, varying
from shakedown.report.elements import CsvRow, Element, Plot, PlotGrid, Table, TableCell, Text
from shakedown.report.sections.optional.base import OptionalSection


def _main(dataset: Dataset, listed: list[Comparison]) -> list[Comparison]:
    return [
        each
        for each in listed
        if each.ratio is not None
        and not comparisons.is_profiled(dataset, each)
        and each.metric == dataset.main_metric.get(each.workload)
    ]


def _relative(dataset: Dataset, listed: list[Comparison], share: str) -> Iterator[Plot]:
    for (by, baseline), group in grouped(listed, lambda each: (each.by, each.baseline)).items():
        bar_values = []
        for label, alike in grouped(
            group, lambda c: f"{c.workload} {comparisons.where(dataset, c)}".strip()
        ).items():
            own: CsvRow = {"workload": alike[0].workload, "level": baseline, "baseline": baseline, "ratio": 1}
            bar_values.append(plots.BarValue(label, ((by, baseline),), 1, "baseline", own))
            for each in alike:
                text = (
                    formatting.ratio(each.ratio)
                    + formatting.TIMES
                    + (", undecided" if each.verdict == "undecided" else "")
                )
                bar_values.append(
                    plots.BarValue(
                        label, ((by, each.level),), each.ratio or 0, text, comparisons.csv_row(each)
                    )
                )
        axis = f"performance per {share} relative to {baseline}, higher is better"
        yield from plots.side_by_side(dataset, "", f"Performance per {share} by {by}", bar_values, axis, 1)


def _ssp(dataset: Dataset) -> Iterator[Plot | Text]:
    for name, campaign in dataset.campaigns.items():
        nodes = campaign.header.get("system", {}).get("nodes")
        if not isinstance(nodes, int):
            yield Text(f"{name} has no SSP, since its system's node count is not recorded.", quiet=True)
            continue
        table = dataset.table.filter(pl.col(CAMPAIGN) == name)
        runs = grouped(dataset.results(derived.typical(table)), lambda each: each.workload).values()
        by = dict.fromkeys(factor for group in runs for factor in varying(each.setting for each in group))
        found = dataset.results(
            derived.ssp(table, nodes, [CAMPAIGN, *(dataset.columns[factor] for factor in by)])
        )
        whole = [each for each in found if each["ssp"] is not None]
        if whole:
            drawn = [
                bars.Bar(
                    formatting.levels(dict(each.setting)) or name,
                    [
                        bars.Part(
                            "", each["ssp"], plots.level_style(dataset, each.setting, next(iter(by), None))
                        )
                    ],
                    formatting.number(each["ssp"]),
                )
                for each in whole
            ]
            subtitle = (
                f"The geometric mean of performance per node over {formatting.series(whole[0]['workloads'], 8)}, "
                f"times {formatting.count(nodes, 'node')}. Compare it only over the same workloads and sizes."
            )
            chart = bars.horizontal("Sustained system performance", subtitle, drawn, "SSP, higher is better")
            yield Plot(chart, [each.csv_row("ssp") for each in whole])
        lacking = [
            f"{formatting.levels(dict(each.setting)) or name} (no {formatting.series(each['missing'])})"
            for each in found
            if each["ssp"] is None
        ]
        if lacking:
            yield Text(
                f"An SSP needs every workload, so there is none for {formatting.series(lacking, 6)}.",
                quiet=True,
            )


def elements(dataset: Dataset, compared: Comparisons) -> list[Element]:
    per_node, per_core = (
        dataset.results(derived.leading(measure(dataset.table)))
        for measure in (derived.per_node, derived.per_core)
    )
    if not per_node:
        return []
    cores = {(each.workload, each.setting, each["shape.nodes"]): each for each in per_core}
    rows: list[list[str | TableCell]] = []
    data = []
    for each in per_node:
        core = cores.get((each.workload, each.setting, each["shape.nodes"]))
        rows.append(
            [
                dataset.title(each.workload),
                dataset.label(each.workload, each.setting),
                *(formatting.number(each[f"shape.{name}"]) for name in ("nodes_filled", "ranks", "threads")),
                f"{formatting.number(each.value)} {each.unit}",
                *(
                    TableCell(formatting.number(r["performance"]), r["performance_unit"])
                    if r
                    else formatting.ABSENT
                    for r in (each, core)
                ),
            ]
        )
        shape = ("shape.nodes", "shape.nodes_filled", "shape.ranks")
        data.append(
            {
                **each.csv_row(*shape, "metric", "unit", "value", "performance_unit"),
                "per_node": each["performance"],
                "per_core": core and core["performance"],
            }
        )
    charts = list(_relative(dataset, _main(dataset, compared.per("node")), "node"))
    if len({each["shape.cores_per_node"] for each in per_core}) > 1:  # Otherwise the ratios are the same.
        charts += _relative(dataset, _main(dataset, compared.per("core")), "core")
    sustained = list(_ssp(dataset))
    headings = [
        "workload",
        "configuration",
        "nodes",
        "ranks",
        "threads",
        "median",
        "per node",
        "per core",
    ]
    note = (
        f"Performance per node is 1 / (time {formatting.TIMES} nodes), or a rate divided by the node count. "
        "Where ranks fill each node in turn, the last node counts by its share of ranks."
    )
    return [
        Text(note, quiet=True),
        PlotGrid(charts + [each for each in sustained if isinstance(each, Plot)]),
        *(each for each in sustained if isinstance(each, Text)),
        Table(
            "Per node and per core",
            headings,
            rows,
            2,
            data,
            "Per core counts every core of the nodes, used or not.",
            20,
        ),
    ]


SECTION = OptionalSection(
    "Performance per node",
    elements,
    "a time or a rate from runs whose node count is known",
    fits=lambda _, compared: compared.uneven,
)
