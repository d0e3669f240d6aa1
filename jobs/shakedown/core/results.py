"""The rules by which run records are read. docs/statistics.md states them for users.

Every reader of results goes through this module, the exporter on the cluster included, so that one record
never gives two answers.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Literal

from shakedown.core import hostlist
from shakedown.core.schema import FleetState, Header, Measurement, NodeStatus, PlannedRun, Run
from shakedown.core.units import in_base

Coordinates = tuple[tuple[str, str], ...]  # A point on a curve: its coordinates, sorted by name.
ConfigurationKey = tuple[str, frozenset[tuple[str, str]]]  # A workload and its factors' levels.
ShapeKey = Literal["nodes", "ranks", "threads", "cores_per_node"]

PROFILER_METRICS = ("mpi_share", "load_imbalance")  # They explain performance, and are not a measure of it.
LAB_CAUTION = "Measured in the lab, whose nodes share one machine: this says nothing about real hardware."
GRAVITY = ("refuted", "unknown", "proved")  # Of claims, the worst first.
SOAK = "soak"  # The workload.
BY_NODE = "_by_node"  # Ends the name of a metric that is given for each node.
ENERGY, ENERGY_DELAY = "energy", "energy_delay"  # Of whole nodes, in the timed part.
OF_CPUS = "cpu_"  # Begins their names where they are of the CPU packages alone.
ENERGY_METRICS = (ENERGY, ENERGY_DELAY, OF_CPUS + ENERGY, OF_CPUS + ENERGY_DELAY)

# A grind time comes before `time`, since a transport solve takes more iterations on a larger problem.
GRIND_TIME = "grind_time"
PREFERRED_METRICS = (GRIND_TIME, "time", "triad")


# Which runs count


def is_ok(run: Run) -> bool:
    return run["status"] == "ok"


def is_timed(run: Run) -> bool:
    """Whether the run is ok and ran without the profiler, which would have slowed it."""
    return is_ok(run) and not run.get("profiled")


def timed_or_profiled(runs: Sequence[Run]) -> list[Run]:
    """The runs that stand for one configuration: the profiled ones only if it has no others that are ok."""
    return list(filter(is_timed, runs)) or list(filter(is_ok, runs))


def _is_in_block_from(block: str, first: int | None) -> bool:
    return first is not None and block[1:].isdecimal() and int(block[1:]) >= first


def is_confirmation(header: Header, block: str) -> bool:
    """Whether the block holds a search's fresh runs of its winner and its baseline."""
    return "search" in header and _is_in_block_from(block, header["search"].get("confirm_from"))


def is_retest(header: Header, block: str) -> bool:
    if not ("retest" in header and _is_in_block_from(block, header["retest"].get("from"))):
        return False
    made_up = header["fleet"]["added"] if "fleet" in header else ()
    return not any(first <= int(block[1:]) <= last for first, last in made_up)


def is_before_repair(header: Header, node: str, block: str) -> bool:
    """Whether the node has been tested afresh since this block, whose results then no longer count for it."""
    repair = header["fleet"]["again"].get(node) if "fleet" in header else None
    return repair is not None and not _is_in_block_from(block, repair["block"])


def set_aside(header: Header, run: Run) -> set[str]:
    """The nodes for which a run no longer counts: those tested afresh since, and those whose values they made.

    A node's value is that of its median link, or else that of all the run's nodes together.
    """
    hosts = set(run.get("hosts", ()))
    repaired = {host for host in hosts if is_before_repair(header, host, run["block"])}
    if not repaired or "alone" in run:
        return repaired
    is_by_node = any("node" in each.get("at", ()) for each in run["measurements"])
    return repaired if is_by_node and 2 * len(repaired) < len(hosts) - 1 else hosts


def out_of_service(fleet: FleetState) -> dict[str, str]:
    """By node, why it was when last looked at."""
    return {node: reason for reason, nodes in fleet["out"].items() for node in hostlist.expand(nodes)}


def is_acceptance(header: Header) -> bool:
    """Whether its question is which nodes are sound, and not which level is best."""
    varies = any(len(levels) > 1 for levels in header.get("factors", {}).values())
    return "fleet" in header or ("retest" in header and not varies)


def is_selected(header: Header, block: str) -> bool:
    """Whether the block's runs are a biased sample, which no comparison, ranking or median may use.

    A search's rounds favour the combinations that were lucky, and a retest runs on nodes that looked slow.
    """
    return not is_confirmation(header, block) if "search" in header else is_retest(header, block)


def failed_nodes(run: Run) -> dict[str, NodeStatus] | None:
    """The nodes on which a run was not ok, if it tells of each: the others' results then stand. Else None."""
    if run["status"] != "failed":
        return {} if is_ok(run) else None
    if "alone" in run:
        return run["alone"]
    wrong = (m for m in run["measurements"] if m["metric"] == "wrong_answers" + BY_NODE and m["value"])
    hosts = set(run.get("hosts", ()))
    found: dict[str, NodeStatus] = {
        str(each["at"]["node"]).partition(".")[0]: {
            "status": "failed",
            "reason": f"wrong answers: {each['value']:,.0f}",
        }
        for each in wrong
    }
    return found if found and hosts.issuperset(found) else None


def unknown_claims(run: Run) -> list[str]:
    """The claims that were neither proved nor refuted. A run that has some still counts, and is flagged."""
    return [claim["claim"] for claim in run.get("proof", ()) if claim["verdict"] == "unknown"]


# Which runs belong together


def configuration_key(workload: str, factors: Mapping[str, str]) -> ConfigurationKey:
    """Runs with equal keys are repeats of one configuration."""
    return workload, frozenset(factors.items())


def configuration_of(run: Run | PlannedRun) -> ConfigurationKey:
    return configuration_key(run["workload"], run["factors"])


BlockAttempt = tuple[str, str, str]  # A campaign, one of its blocks, and an attempt at that block.


def block_attempt(campaign: str, block: str, attempt: str) -> BlockAttempt | None:
    """Runs pair only if this is equal: they then ran on the same nodes, minutes apart. None pairs with none."""
    return (campaign, block, attempt) if block else None


def imported_name(campaign_id: str, run: str) -> str:
    """A run's name after it is exported and imported again, any number of times."""
    return run if run.startswith("import-") else f"import-{campaign_id}-{run}"


def shape_count(run: Run, name: ShapeKey) -> int | None:
    """Such as the run's number of nodes. An imported run has no shape, but may have a factor of that name."""
    if "shape" in run and (count := run["shape"].get(name)):
        return count
    level = run["factors"].get(name, "")
    return (int(level) or None) if level.isdecimal() and len(level) < 12 else None


def nodes_filled(run: Run) -> float | None:
    """What a measure per node divides by. 64 ranks at 31 a node fill 2.06 nodes, though the job holds three."""
    if "shape" in run and (full := run["shape"].get("ranks_per_full_node")):
        return run["shape"]["ranks"] / full
    return shape_count(run, "nodes")


# A run's values


def coordinate(value: float | str) -> str:
    """A point's coordinate as text, the same for 8 and 8.0."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


@lru_cache(maxsize=4096)
def _point(coordinates: tuple[tuple[str, float | str], ...]) -> Coordinates:
    return tuple(sorted((name, coordinate(value)) for name, value in coordinates))


def point(measurement: Measurement) -> Coordinates:
    """Empty for a headline metric, which is one that lies on no curve."""
    at = measurement.get("at")
    return _point(tuple(at.items())) if at else ()


def _median_of(repeats: Sequence[Measurement]) -> Measurement:
    """In the unit of the first."""
    from statistics import median  # Seldom needed, and slow to import.

    combined = repeats[0].copy()
    unit_size = in_base(combined["unit"])[1]
    scaled = [(each, in_base(each["unit"])[1] / unit_size) for each in repeats]
    combined["value"] = median(each["value"] * multiple for each, multiple in scaled)
    if "spread" in combined:
        combined["spread"] = {
            name: median(each["spread"][name] * multiple for each, multiple in scaled)
            for name in combined["spread"]
            if all(name in each.get("spread", ()) for each in repeats)
        }
    return combined


def one_each(measurements: Sequence[Measurement]) -> Sequence[Measurement]:
    """One run's measurements, with each metric at each point once: its median, if it was reported again.

    A run is one sample, however often it prints a metric. Units that do not convert are kept apart.
    """
    if (count := len(measurements)) == 1 or len(
        {(each["metric"], point(each)) for each in measurements}
    ) == count:
        return measurements
    groups: dict[object, list[Measurement]] = {}
    for each in measurements:
        key = each["metric"], point(each), in_base(each["unit"])[0], each.get("better")
        groups.setdefault(key, []).append(each)
    return [_median_of(repeats) for repeats in groups.values()]


def headlines(measurements: Iterable[Measurement]) -> Sequence[Measurement]:
    """As `one_each`, without the points of curves."""
    return one_each([each for each in measurements if not each.get("at")])


def is_at(measurement: Measurement, metric: str, at: Mapping[str, float | str] | None = None) -> bool:
    """Whether it is this metric's headline value or, with `at`, its value at that point."""
    return measurement["metric"] == metric and point(measurement) == _point(tuple((at or {}).items()))


def find(
    measurements: Iterable[Measurement], metric: str, at: Mapping[str, float | str] | None = None
) -> Measurement | None:
    """One run's headline value of a metric or, with `at`, its value at that point."""
    found = one_each([each for each in measurements if is_at(each, metric, at)])
    return min(found, key=lambda each: "better" not in each, default=None)


def base_value(run: Run, metric: str) -> float | None:
    """The run's headline value of a metric in base units, such as seconds or bytes per second."""
    found = find(run["measurements"], metric)
    return found["value"] * in_base(found["unit"])[1] if found else None


def log_performance(value: float, better: str) -> float:
    """The logarithm of a positive value, signed so that more is better whichever way the metric points."""
    return math.log(value) if better == "higher" else -math.log(value)


# A workload's main metric


def main_metric(names: Iterable[str]) -> str | None:
    """The metric that stands for a workload, given its headline metrics that say which way is better.

    It is `grind_time`, `time` or `triad`, in that order, or else the first. It is never the profiler's.
    """
    candidates = [name for name in names if name not in PROFILER_METRICS]
    return next((name for name in (*PREFERRED_METRICS, *candidates) if name in candidates), None)


def main_metrics(runs: Iterable[Run]) -> dict[str, str]:
    """Each workload's main metric, among those that its ok runs measured."""
    names: dict[str, dict[str, None]] = {}
    for run in filter(is_ok, runs):
        for each in run["measurements"]:
            if "better" in each and not each.get("at"):
                names.setdefault(run["workload"], {})[each["metric"]] = None
    return {workload: main for workload, own in names.items() if (main := main_metric(own))}
