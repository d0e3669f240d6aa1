"""The system, the workloads and the method."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from shakedown.analysis import Comparison
from shakedown.core import formatting
from shakedown.core.factors import find as find_factor
from shakedown.report.dataset import Dataset
from shakedown.report.elements import Bullets, Element, Section, Table, TableCell, Text

_SYSTEM = {
    "name": "name",
    "nodes": "nodes",
    "cores_per_node": "cores per node",
    "cpu": "CPU",
    "slurm": "Slurm",
}


def _facts(dataset: Dataset) -> Iterator[list[str | TableCell]]:
    for key, label in _SYSTEM.items():
        found = {name: each.header.get("system", {}).get(key) for name, each in dataset.campaigns.items()}
        known = {name: str(value) for name, value in found.items() if value is not None}
        if len(set(found.values())) > 1:
            yield [label, "; ".join(f"{value} ({name})" for name, value in known.items())]
        elif known:
            yield [label, next(iter(known.values()))]
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    for _, run in dataset.runs():
        for name, value in run.get("provenance", {}).items():
            if not (find_factor(name).sets_problem or name in ("ranks", "threads")):
                seen[name][value] += 1
    for name, values in seen.items():
        texts = [f"{value} ({formatting.count(count, 'run')})" for value, count in values.most_common()]
        yield [f"{name}, as recorded", formatting.series(texts if len(texts) > 1 else values, 5)]
    if hosts := {host for _, run in dataset.runs() for host in run.get("hosts", ())}:
        yield ["nodes used", formatting.series(sorted(hosts, key=formatting.natural), 9)]


def _workloads(dataset: Dataset) -> Table:
    rows = []
    for name, entry in dataset.catalog.items():
        what, codes = entry.get("summary") or "", entry.get("stands_for") or []
        kind = {"micro": "micro-benchmark"}.get(entry.get("kind", ""), entry.get("kind") or "")
        if codes:
            kind += f" for {codes if isinstance(codes, str) else formatting.series(codes)}"
        rows.append([name, kind, what])
    proxies = any(entry.get("kind") == "proxy" for entry in dataset.catalog.values())
    note = "A proxy imitates a code's method and traffic. Its results are not that code's." if proxies else ""
    return Table("Workloads", ["workload", "kind", "what it does"], rows, 3, note=note)


def _proofs(dataset: Dataset) -> Table:
    claims: dict[str, Counter[str]] = defaultdict(Counter)
    for _, run in dataset.runs():
        for claim in run.get("proof", ()):
            claims[claim["claim"]][claim["verdict"]] += 1
    verdicts = ("proved", "unknown", "refuted")
    rows: list[list[str | TableCell]] = [
        [
            name,
            *(
                TableCell(
                    f"{counts[v]:,}", runs=formatting.level(v, name) if counts[v] and v != "proved" else ""
                )
                for v in verdicts
            ),
        ]
        for name, counts in claims.items()
    ]
    note = "Evidence, taken during each run, that it was what its label says. A refuted run is invalid."
    return Table("Proofs", ["claim", *verdicts], rows, note=note)


def _method(dataset: Dataset, compared: list[Comparison]) -> Iterator[tuple[str, str]]:
    runs = [(name, run) for name, run in dataset.runs()]
    if blocks := {(name, run["block"]) for name, run in runs if run["block"]}:
        yield (
            "Blocks.",
            f"The runs were made in {formatting.count(len(blocks), 'block')}. Levels that share a block "
            "are compared within it, in pairs, so that a difference between nodes or between days cancels.",
        )
    yield (
        "Samples.",
        "A run is one sample, and only runs that are ok count. Profiled runs are never pooled with others.",
    )
    if compared:
        margins = formatting.series(dict.fromkeys(formatting.share(each.margin, 4) for each in compared))
        yield (
            "Ratios.",
            "They are estimated on a log scale by a method that allows for the odd disturbed run, so "
            "they can differ a little from the ratio of two medians. Each 95% interval is for one comparison "
            "alone, while a verdict allows for all of them. So an interval can exclude 1 and the verdict still "
            "be undecided.",
        )
        yield (
            "Verdicts.",
            f"Same means that the interval lies within the margin of {margins}. Better or worse "
            "means that the ratio differs from 1 after allowing for the number of comparisons. Anything "
            "else is undecided.",
        )


def section(dataset: Dataset, compared: list[Comparison]) -> Section:
    facts = list(_facts(dataset))
    factors = [[factor, formatting.series(levels, 12)] for factor, levels in dataset.levels.items()]
    elements: list[Element] = [
        Table("System", ["what", "value"], facts, 2)
        if facts
        else Text("Nothing about the system was recorded."),
        Table("Factors", ["factor", "levels that have runs"], factors, 2, shown=10),
        _workloads(dataset),
        _proofs(dataset),
        Bullets(list(_method(dataset, compared))),
    ]
    return Section("method", "System and method", elements)
