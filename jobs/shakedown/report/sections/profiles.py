"""MPI profiles: where each configuration's time goes, and who talks to whom."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from shakedown.charts import bars
from shakedown.charts.colours import FUNCTIONS, Style
from shakedown.charts.lines import Point
from shakedown.core import formatting
from shakedown.core.factors import SCALE
from shakedown.report import plots, profiled
from shakedown.report.dataset import Dataset, grouped, without
from shakedown.report.elements import Element, Heading, Plot, PlotGrid, Section, Table, TableCell, Text
from shakedown.report.profiled import ProfileTotals
from shakedown.report.sections.curves import COLUMNS
from shakedown.report.sections.profile_detail import COMPUTE, MPI, OTHER, ProfileCharts, byte_unit

MOST_IN_DETAIL = 48


def _function_styles(every: list[ProfileTotals]) -> dict[str, Style]:
    """A colour each for the functions with the largest share of time or calls in any profile."""
    largest: dict[str, float] = defaultdict(float)
    for function in (function for each in every for function in each.functions):
        largest[function.function] = max(largest[function.function], function.time_share, function.call_share)
    names = sorted((name for name in largest if largest[name] >= 1), key=lambda name: -largest[name])
    return {name: Style(colour) for name, colour in zip(names, FUNCTIONS, strict=False)}


def _time(name: str, group: list[ProfileTotals], labels: list[str]) -> Plot:
    drawn = [
        bars.Bar(
            label,
            [
                bars.Part("compute (outside MPI)", each.compute_seconds, COMPUTE),
                bars.Part("MPI", each.mpi_seconds, MPI),
            ],
            f"{formatting.percent(each.mpi_share)} MPI",
        )
        for each, label in zip(group, labels, strict=True)
    ]
    chart = bars.horizontal(
        f"{name}: MPI against compute", "", drawn, "mean time per rank (s), lower is better"
    )
    data = [
        each.profiled.csv_row(
            compute_seconds=each.compute_seconds, mpi_seconds=each.mpi_seconds, mpi_share=each.mpi_share
        )
        for each in group
    ]
    return Plot(chart, data)


def _functions(
    name: str, group: list[ProfileTotals], labels: list[str], styles: Mapping[str, Style]
) -> Iterator[Plot]:
    for column, what in (("time_share", "MPI time"), ("call_share", "MPI calls")):
        drawn = []
        for each, label in zip(group, labels, strict=True):
            own = {function.function: getattr(function, column) for function in each.functions}
            shown = [
                (function, own.pop(function), style) for function, style in styles.items() if function in own
            ]
            shown += [("other", sum(own.values()), OTHER)] if own else []
            drawn.append(
                bars.Bar(label, [bars.Part(*part, formatting.share(part[1] / 100)) for part in shown], "")
            )
        data = [each.profiled.csv_row(**vars(function)) for each in group for function in each.functions]
        yield Plot(bars.horizontal(f"{name}: {what} by function", "", drawn, f"share of {what} (%)"), data)


def _volume(dataset: Dataset, workload: str, group: list[ProfileTotals]) -> list[Plot]:
    if len({each.nodes for each in group}) < 2 or not any(each.sent for each in group):
        return []
    multiple, unit = byte_unit(max(each.sent for each in group))
    crossed = len({(without(each.profiled.setting, *SCALE), each.nodes) for each in group}) < len(group)
    curve_points = [
        plots.CurvePoint(
            without(each.profiled.setting, *(["nodes"] if crossed else SCALE)),
            Point(each.nodes, each.sent / multiple),
            each.profiled.csv_row(
                node_count=each.nodes, bytes=each.sent, between_nodes=each.locality.between_nodes.bytes
            ),
        )
        for each in group
    ]
    title = f"{dataset.title(workload)}: bytes sent in all"
    return plots.curves(dataset, workload, title, curve_points, "nodes", f"sent by all ranks ({unit})")


def _table(dataset: Dataset, every: list[ProfileTotals]) -> Table:
    rows: list[list[str | TableCell]] = []
    data = []
    for each in every:
        run, between = each.profiled.run, each.locality.between_nodes.bytes
        rows.append(
            [
                dataset.title(run["workload"]),
                dataset.label(run["workload"], each.profiled.setting),
                TableCell(run["run"], runs=run["run"]),
                f"{each.ranks:,}",
                *map(formatting.percent, (each.mpi_share, each.load_imbalance)),
                *map(formatting.size, (each.sent, between)),
            ]
        )
        shares = {"mpi_share": each.mpi_share, "load_imbalance": each.load_imbalance}
        data.append(
            each.profiled.csv_row(rank_count=each.ranks, **shares, bytes=each.sent, between_nodes=between)
        )
    columns = [
        "workload",
        "configuration",
        "run",
        "ranks",
        "MPI share",
        "load imbalance",
        "sent",
        "between nodes",
    ]
    note = "Load imbalance is how far the ranks' mean compute time falls below the busiest rank's."
    return Table("The profiled runs shown", columns, rows, 3, data, note, 12)


def _workload(
    dataset: Dataset, group: list[ProfileTotals], styles: Mapping[str, Style], room: int
) -> Iterator[Element]:
    workload = group[0].profiled.run["workload"]
    name = dataset.title(workload)
    yield Heading(name)
    overview = []
    for first in range(0, len(group), plots.MOST_BARS):
        some = group[first : first + plots.MOST_BARS]
        labels = [dataset.label(workload, each.profiled.setting) or workload for each in some]
        overview += [_time(name, some, labels), *_functions(name, some, labels, styles)]
    volume = _volume(dataset, workload, group)
    yield PlotGrid(overview[1:3] + overview[:1] + volume + overview[3:], 3 + bool(volume))
    details = []
    for each in sorted(group, key=lambda each: -each.ranks)[:room]:
        if profile := profiled.read(dataset, each.profiled):
            where = ", ".join(
                filter(
                    None,
                    [dataset.label(workload, each.profiled.setting), formatting.count(each.ranks, "rank")],
                )
            )
            details.append(list(ProfileCharts(profile, name, where, styles).draw()))
    yield PlotGrid([plot for detail in details for plot in detail], len(details[0]) if details else 0)
    if len(group) > room:
        yield Text(
            f"Sizes, ranks and partners are drawn for the {room} largest of {len(group):,} configurations.",
            quiet=True,
        )


def _shares_only(dataset: Dataset, drawn: set[object]) -> Table:
    """Profiled runs that left no profile to draw, such as those imported from mpiP."""
    shares = dataset.mpi_shares
    shares = [each for each in shares if (each.workload, each.setting) not in drawn]
    rows = [
        [each.workload, formatting.levels(dict(each.setting)), formatting.percent(each.value)]
        for each in shares
    ]
    columns = ["workload", "configuration", "MPI share"]
    return Table(
        "Profiled runs with totals only",
        columns,
        rows,
        2,
        [each.csv_row(*COLUMNS) for each in shares],
        shown=12,
    )


def section(dataset: Dataset) -> Section:
    if not any(run.get("profiled") or "profile" in run for _, run in dataset.runs()):
        return Section("profiles", "MPI profiles")
    every, lost = [], []
    for choice in profiled.choose(dataset):  # One at a time, since a profile can be large.
        if profile := profiled.read(dataset, choice):
            every.append(profiled.totals(choice, profile))
        else:
            lost.append(choice.run["run"])
    elements: list[Element] = []
    if every:
        note = (
            "Each configuration shows one profiled run: the median one by its share of time in MPI. "
            "Bytes sent leave out broadcasts and reductions, whose routes the MPI library picks."
        )
        elements += [Text(note, quiet=True), _table(dataset, every)]
    styles, workloads = _function_styles(every), grouped(every, lambda each: each.profiled.run["workload"])
    for group in workloads.values():
        elements += _workload(dataset, group, styles, max(2, MOST_IN_DETAIL // len(workloads)))
    rest = _shares_only(dataset, {(each.profiled.run["workload"], each.profiled.setting) for each in every})
    elements += [rest] if rest.rows else []
    if lost:
        elements.append(Text(f"The stored profile is gone or damaged for {formatting.series(lost)}."))
    return Section(
        "profiles", "MPI profiles", elements or [Text("No profiled run left a profile to show.", quiet=True)]
    )
