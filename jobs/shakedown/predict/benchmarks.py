"""Find the micro-benchmarks that ran at the same levels as a workload, and read their curves."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from statistics import median

from shakedown.core import results
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError, suggest
from shakedown.core.factors import SCALE, find
from shakedown.core.schema import Run
from shakedown.core.units import in_base

PINGPONG = ("pingpong", "osu-latency", "imb-pingpong")
STREAMING = ("bandwidth", "osu-bw")


def applications(campaigns: Mapping[str, Campaign], asked: Collection[str]) -> Collection[str]:
    """The workloads that have results and are not micro-benchmarks; or those of them that are `asked` for."""
    kinds = {
        run["workload"]: campaign.header.get("workloads", {}).get(run["workload"], {}).get("kind")
        for campaign in campaigns.values()
        for run in campaign.runs
        if results.is_ok(run)
    }
    known = [
        name
        for name, kind in kinds.items()
        if kind != "micro" and name not in (*PINGPONG, *STREAMING, "stream")
    ]
    for name in asked:
        if name not in known:
            raise InputError(
                f"--workload {name}: no application of that name has a result; {suggest(name, known)}"
            )
    if not known:
        raise InputError(f"{', '.join(campaigns)}: has no result of an application or a proxy; run one first")
    return asked or known


def repeats_key(run: Run) -> object:
    return results.configuration_of(run), run.get("profiled", False)


def matching_runs(runs: Iterable[Run], workloads: Collection[str], factors: Mapping[str, str]) -> list[Run]:
    """The ok runs of the configuration that best matches these levels. Its scale and problem size may differ.

    The best match shares the most levels. Profiled runs count only where it has no others.
    """
    groups: dict[object, list[Run]] = defaultdict(list)
    for run in runs:
        if run["workload"] in workloads and results.is_ok(run):
            own = run["factors"]
            unlike = [name for name, level in own.items() if factors.get(name, level) != level]
            if all(name in SCALE or find(name).sets_problem for name in unlike):
                groups[repeats_key(run)].append(run)

    def closeness(group: list[Run]) -> tuple[int, bool]:
        return len(group[0]["factors"].items() & factors.items()), not group[0].get("profiled")

    return max(groups.values(), key=closeness, default=[])


def curve(run: Run, metric: str, statistic: str = "median") -> dict[float, float]:
    """By message size, in base units. `statistic` is over the iterations, where the benchmark gives it."""
    points = {}
    for each in results.one_each([each for each in run["measurements"] if each["metric"] == metric]):
        size = each.get("at", {}).get("bytes")
        if isinstance(size, int | float):
            points[size] = each.get("spread", {}).get(statistic, each["value"]) * in_base(each["unit"])[1]
    return {size: points[size] for size in sorted(points) if points[size] > 0}


def typical_curve(runs: Iterable[Run], metric: str) -> dict[float, float]:
    values = defaultdict(list)
    for run in runs:
        for size, value in curve(run, metric).items():
            values[size].append(value)
    return {size: median(values[size]) for size in sorted(values)}
