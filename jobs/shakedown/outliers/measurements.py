"""What a campaign says of each node and link: metrics, failures, hardware and switches."""

from __future__ import annotations

import re
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from shakedown.core import formatting, results
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError, suggest
from shakedown.core.formatting import series
from shakedown.core.model.evidence import Nodes
from shakedown.core.proofs.traffic import device_bytes
from shakedown.core.schema import Run
from shakedown.core.units import CommonUnits

TRAITS = ("cpu", "kernel", "microcode", "memory", "link_rate", "firmware", "bios")
_PLACES = ("node", "peer", "switch")
_REPEATS = ("repeat", "rep", "trial", "iteration", "run")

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

    def __str__(self) -> str:
        levels = ", ".join(formatting.level(*pair) for pair in self.factors)
        return f"{self.workload} {self.name}" + (f" ({levels})" if levels else "")


class Failure(NamedTuple):
    workload: str
    factors: Levels
    hosts: Subject
    status: str
    reason: str


@dataclass
class FleetData:
    metrics: dict[NodeMetric, Samples] = field(default_factory=lambda: defaultdict(lambda: defaultdict(list)))
    failures: list[Failure] = field(default_factory=list)
    passed: dict[tuple[str, Levels], set[Subject]] = field(default_factory=lambda: defaultdict(set))
    traits: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))  # By trait and node.
    switches: dict[str, str] = field(default_factory=dict)  # By node.
    nodes: set[str] = field(default_factory=set)
    cautions: list[str] = field(default_factory=list)
    moved: dict[tuple[str, Levels], Counter[str]] = field(default_factory=dict)  # Bytes, by device.
    coverage: dict[str, None] = field(default_factory=dict)  # Which pairs were measured, in words.
    retests: list[FleetData] = field(
        default_factory=list
    )  # One for each run. The fields above leave them out.


def _coverage(run: Run) -> str:
    """all-pairs runs in rounds, in each of which a node meets one other."""
    given = re.search(r"\brounds=(\d+)", run.get("provenance", {}).get("parameters", ""))
    rounds, count = run["factors"].get("param.rounds", given[1] if given else ""), len(run.get("hosts", ()))
    if not rounds.isdecimal() or count < 2:
        return ""
    pairs, every = count * (count - 1) // 2, count - 1 + count % 2
    if not 0 < int(rounds) < every:
        return f"{run['workload']}: every pair was measured ({pairs:,} in all)"
    return (
        f"{run['workload']}: a sample of {int(rounds) * (count // 2):,} of the {pairs:,} pairs was measured, "
        f"{rounds} per node; a fault that affects only an unmeasured pair is not seen"
    )


def _slurm_names(run: Run, detail: Nodes) -> dict[str, str]:
    """A program knows a node by its host name, which may have a domain, or differ from Slurm's name for it."""
    hosts = set(run.get("hosts", ()))
    by_rank = {rank["rank"]: host for host, node in detail.items() for rank in node.get("ranks", ())}
    in_rank_order = dict.fromkeys(
        results.coordinate(each["at"]["node"])
        for each in run["measurements"]
        if each["metric"].endswith(results.BY_NODE) and "node" in each.get("at", ())
    )
    names = {}
    for rank, name in enumerate(in_rank_order):
        host = name.partition(":")[0]
        known = (each for each in (host, host.partition(".")[0]) if each in hosts)
        names[name] = next(known, by_rank.get(rank, name) if len(by_rank) == len(in_rank_order) else name)
    return names


def _trait_columns(runs: list[Run]) -> set[str]:
    """Imported columns that describe a node. One that takes two levels on a node is a true factor."""
    seen: dict[tuple[str, str], str] = {}
    columns = set(TRAITS)
    for factors in (run["factors"] for run in runs):
        if "node" in factors and "peer" not in factors:
            for name in columns & factors.keys():
                if seen.setdefault((factors["node"], name), factors[name]) != factors[name]:
                    columns.remove(name)
    return columns


def _unfinished(campaign: Campaign) -> Iterator[Run]:
    """A node that dies takes its job with it, and leaves a start with no record."""
    for attempt in campaign.attempts:
        if (start := attempt.running) and start["run"] not in campaign.recorded:
            yield {
                "run": start["run"],
                "block": attempt.path.name.partition(".")[0],
                "attempt": "",
                "workload": start["workload"],
                "factors": start["factors"],
                "hosts": start.get("hosts", []),
                "status": "truncated",
                "reason": "it has no record, and may still be running"
                if attempt.is_live(time.time())
                else "it started and left no record",
                "measurements": [],
            }


class _FleetReader:
    def __init__(self, campaign: Campaign, trait_columns: set[str], ignored: Collection[str]) -> None:
        self.fleet = FleetData()
        self._campaign = campaign
        self._units = CommonUnits()
        self._trait_columns = trait_columns
        self._no_factors = {*_PLACES, *_REPEATS, *self._trait_columns, *ignored}
        self.strangers: set[str] = set()

    def add(self, run: Run) -> None:
        factors = run["factors"]
        labelled = tuple(factors[name] for name in ("node", "peer") if name in factors and "node" in factors)
        hosts = labelled or tuple(run.get("hosts", ()))
        levels = tuple(sorted(pair for pair in factors.items() if pair[0] not in self._no_factors))
        detail = self._campaign.evidence(run)
        self.fleet.nodes.update(hosts)
        self._describe(run, hosts, detail)
        if run["status"] == "failed" and (bad := run.get("alone")):
            self.fleet.failures += (Failure(run["workload"], levels, (host,), **bad[host]) for host in bad)
            self.fleet.passed[run["workload"], levels].update((host,) for host in hosts if host not in bad)
            self._measure(run, labelled, levels, {})
        elif not results.is_ok(run):
            failure = Failure(run["workload"], levels, hosts, run["status"], run.get("reason", ""))
            self.fleet.failures.append(failure)
        elif results.is_timed(run):
            self.fleet.passed[run["workload"], levels].update([hosts], ((host,) for host in hosts))
            self._measure(run, labelled, levels, _slurm_names(run, detail))
            if any("peer" in each.get("at", ()) for each in run["measurements"]):
                self.fleet.coverage.update(dict.fromkeys(filter(None, [_coverage(run)])))
                moved = device_bytes({host: node for host, node in detail.items() if "devices" in node})
                self.fleet.moved.setdefault((run["workload"], levels), Counter()).update(moved)

    def _describe(self, run: Run, hosts: Subject, detail: Nodes) -> None:
        factors = run["factors"]
        told = {host: node.get("provenance", {}) for host, node in detail.items()}
        if len(hosts) == 1 and not told:
            columns = {name: factors[name] for name in self._trait_columns & factors.keys()}
            told = {hosts[0]: run.get("provenance", {}) | columns}
        for host, provenance in told.items():
            for trait in provenance.keys() & TRAITS:
                self.fleet.traits[trait][host] = provenance[trait]
        if "node" in factors and "switch" in factors:
            node, switch = factors["node"], factors["switch"]
            if (earlier := self.fleet.switches.setdefault(node, switch)) != switch:
                raise InputError(
                    f"{self._campaign.directory}: node {node} is on switch {earlier} and on {switch}; "
                    "make the `switch` column that of `node` in every row, and import it with --replace"
                )

    def _measure(self, run: Run, labelled: Subject, levels: Levels, names: Mapping[str, str]) -> None:
        hosts = set(run.get("hosts", ()))
        for each in results.one_each(run["measurements"]):
            at = dict(results.point(each))
            if "node" in at:
                ends = [at.pop(name) for name in ("node", "peer") if name in at]
                subject = tuple(names.get(end, end) for end in ends)
                self.fleet.nodes.update(subject)
                self.strangers.update(end for end in subject if hosts and end not in hosts)
            else:
                subject = labelled or (tuple(hosts) if len(hosts) == 1 and not at else ())
            if subject and "better" in each and len(set(subject)) == len(subject):
                name = each["metric"].removesuffix(results.BY_NODE)
                unit, multiple = self._units.of(run["workload"], name, each["unit"])
                point = tuple(sorted((f"at.{axis}", value) for axis, value in at.items()))
                metric = NodeMetric(run["workload"], name, unit, each["better"], levels + point)
                self.fleet.metrics[metric][subject].append(each["value"] * multiple)


def read(campaign: Campaign, ignored: Collection[str] = ()) -> FleetData:
    columns = _trait_columns(campaign.runs)
    reader = _FleetReader(campaign, columns, ignored)
    for run in (*campaign.runs, *_unfinished(campaign)):
        if results.is_retest(campaign.header, run["block"]):
            (apart := _FleetReader(campaign, columns, ignored)).add(run)
            reader.fleet.retests.append(apart.fleet)
        else:
            reader.add(run)
    if strangers := series(sorted(reader.strangers)):
        reader.fleet.cautions.append(
            f"these host names match none of Slurm's, and stand as they are: {strangers}"
        )
    return reader.fleet


def gather(campaign: Campaign, ignored: Collection[str] = ()) -> FleetData:
    factors = {name for run in campaign.runs for name in run["factors"]}
    for name in sorted(set(ignored) - factors):
        raise InputError(
            f"--ignore {name}: {campaign.directory} has no such factor; {suggest(name, factors)}"
        )
    fleet = read(campaign, ignored)
    if not fleet.metrics and not any(failure.hosts for failure in fleet.failures):
        raise InputError(
            f"{campaign.directory}: has no result of a single node or link; "
            "run the `acceptance` study, or import a table with a column named `node`"
        )
    return fleet
