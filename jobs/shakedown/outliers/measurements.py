"""What a campaign says of each node and link: metrics, failures, hardware and switches."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from shakedown.core import formatting
from shakedown.core.schema import Demand, Header, Run
from shakedown.outliers.health_records import HealthRecord

TRAITS = ("cpu", "kernel", "microcode", "memory", "link_rate", "firmware", "bios")
_RESIZED = ("nodes", "param.rounds", "param.links")  # What a retest may change of a configuration.

Subject = tuple[str, ...]  # A node, or the two ends of a link.
Levels = tuple[tuple[str, str], ...]
Samples = dict[Subject, list[float]]


class NodeMetric(NamedTuple):
    """One metric of one workload in one configuration. Nodes are compared only within one of these."""

    workload: str
    name: str
    unit: str
    better: str
    factors: Levels

    @property
    def port(self) -> str:
        return dict(self.factors).get("at.port", "")

    def at_any_size(self) -> NodeMetric:
        """The same for a retest as for the first runs."""
        return self._replace(factors=tuple(kept_in_retest(self.factors).items()))

    @property
    def is_best_link(self) -> bool:
        """`all-pairs` gives each node's best link beside its median one."""
        return self.name in ("latency_best", "bandwidth_best")

    def __str__(self) -> str:
        levels = ", ".join(f"port {v}" if n == "at.port" else formatting.level(n, v) for n, v in self.factors)
        return f"{self.workload} {self.name}" + (f" ({levels})" if levels else "")


class Failure(NamedTuple):
    workload: str
    factors: Levels
    hosts: Subject
    status: str
    reason: str


def _by_metric() -> dict[NodeMetric, Samples]:
    return defaultdict(lambda: defaultdict(list))


@dataclass
class FleetData:
    metrics: dict[NodeMetric, Samples] = field(default_factory=_by_metric)
    of_groups: dict[NodeMetric, Samples] = field(default_factory=_by_metric)  # Of whole runs, by their nodes.
    failures: list[Failure] = field(default_factory=list)
    broken_links: list[tuple[Failure, str]] = field(default_factory=list)  # Each with its port.
    passed: dict[tuple[str, Levels], set[Subject]] = field(default_factory=lambda: defaultdict(set))
    # How many runs told of each node, for good or ill.
    tried: dict[tuple[str, Levels], Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    traits: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))  # By trait and node.
    health: dict[str, HealthRecord] = field(default_factory=dict)
    turns: int = 1  # How many nodes share a core. Those of a virtual cluster may be one kernel.
    switches: dict[str, str] = field(default_factory=dict)  # By node.
    nodes: set[str] = field(default_factory=set)
    cautions: list[str] = field(default_factory=list)
    moved: dict[tuple[str, Levels], Counter[str]] = field(default_factory=dict)  # Bytes, by device.
    coverage: list[str] = field(default_factory=list)  # Which pairs were measured, in words.
    # One for each run. The fields above leave them out.
    retests: list[FleetData] = field(default_factory=list)
    retested: dict[NodeMetric, Samples] = field(default_factory=_by_metric)  # By the first runs' metric.


def pooled_workloads(header: Header) -> set[str]:
    """Those whose groups may have any number of nodes, which then is no factor."""
    demands = header["fleet"]["demands"] if "fleet" in header else ()
    return {demand["workload"] for demand in demands if demand["elastic"]}


def comparable_levels(run: Run | Demand, pooled: Collection[str]) -> dict[str, str]:
    is_pooled = run["workload"] in pooled
    return {name: level for name, level in run["factors"].items() if not (is_pooled and name == "nodes")}


def kept_in_retest(factors: Levels | Mapping[str, str]) -> dict[str, str]:
    return {name: level for name, level in dict(factors).items() if name not in _RESIZED}
