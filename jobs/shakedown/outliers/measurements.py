"""What a campaign says of each node and link: metrics, failures, hardware and switches."""

from __future__ import annotations

import math
import re
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from shakedown.core import formatting, hostlist, results
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError, suggest
from shakedown.core.formatting import series
from shakedown.core.levels import pairs
from shakedown.core.model.evidence import Nodes
from shakedown.core.model.site import core_count
from shakedown.core.proofs.traffic import device_bytes
from shakedown.core.run import pair_results
from shakedown.core.schema import Demand, Header, Run
from shakedown.core.units import CommonUnits
from shakedown.outliers import health_records
from shakedown.outliers.health_records import HealthRecord

TRAITS = ("cpu", "kernel", "microcode", "memory", "link_rate", "firmware", "bios")
_RESIZED = ("nodes", "param.rounds", "param.links")  # What a retest may change of a configuration.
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

    @property
    def port(self) -> str:
        return dict(self.factors).get("at.port", "")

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
    retests: list[FleetData] = field(
        default_factory=list
    )  # One for each run. The fields above leave them out.
    retested: dict[NodeMetric, Samples] = field(
        default_factory=_by_metric
    )  # Their values, by the first metric.


def pooled_workloads(header: Header) -> set[str]:
    """Those whose groups may have any number of nodes, which then is no factor."""
    demands = header["fleet"]["demands"] if "fleet" in header else ()
    return {demand["workload"] for demand in demands if demand["elastic"]}


def comparable_levels(run: Run | Demand, pooled: Collection[str]) -> dict[str, str]:
    is_pooled = run["workload"] in pooled
    return {name: level for name, level in run["factors"].items() if not (is_pooled and name == "nodes")}


def kept_in_retest(factors: Levels | Mapping[str, str]) -> dict[str, str]:
    return {name: level for name, level in dict(factors).items() if name not in _RESIZED}


def _rounds(run: Run) -> int | None:
    """all-pairs runs in rounds, in each of which a node meets one other."""
    given = re.search(r"\brounds=(\d+)", run.get("provenance", {}).get("parameters", ""))
    rounds = run["factors"].get("param.rounds", given[1] if given else "")
    return int(rounds) if rounds.isdecimal() and len(run.get("hosts", ())) > 1 else None


def _coverage(workload: str, groups: Mapping[Subject, int]) -> str:
    """`groups` has the rounds of each set of nodes that ran together."""
    count, met, most = len(set().union(*groups)), set[frozenset[str]](), 0
    every = count * (count - 1) // 2
    whole = f"{workload}: every pair was measured ({every:,} in all)"
    for hosts, asked in groups.items():
        rounds = pairs.round_count(len(hosts), {"rounds": str(asked)})
        if len(hosts) == count and rounds >= count - 1 + count % 2:
            return whole
        met.update(frozenset(pair) for each in pairs.rounds(hosts, rounds) for pair in each)
        most = max(most, min(rounds, len(hosts) - 1))
    if len(met) == every:
        return whole
    return (
        f"{workload}: a sample of {len(met):,} of the {every:,} pairs was measured, "
        f"{most} per node; a fault that affects only an unmeasured pair is not seen"
    )


def _slurm_names(run: Run, detail: Nodes) -> dict[str, str]:
    """A program knows a node by its host name, which may have a domain, or differ from Slurm's name for it."""
    hosts = set(run.get("hosts", ()))
    by_rank = {rank["rank"]: host for host, node in detail.items() for rank in node.get("ranks", ())}
    by_rank |= {
        n: host for host, node in detail.items() if "reduced" in node for n in node["reduced"]["first"]
    }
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
        self._pooled = pooled_workloads(campaign.header)
        self.strangers: set[str] = set()
        self.groups: dict[str, dict[Subject, int]] = defaultdict(dict)  # For `_coverage`, by workload.

    def add(self, run: Run) -> None:
        factors = run["factors"]
        labelled = tuple(factors[name] for name in ("node", "peer") if name in factors and "node" in factors)
        hosts = labelled or tuple(run.get("hosts", ()))
        kept = comparable_levels(run, self._pooled).items()
        levels = tuple(sorted(pair for pair in kept if pair[0] not in self._no_factors))
        header, fleet, key = self._campaign.header, self.fleet, (run["workload"], levels)
        # A study of every node knows their traits from its checks of health.
        detail = {} if "fleet" in header and "alone" in run else self._campaign.evidence(run)
        fleet.nodes.update(hosts)
        repaired = {host for host in hosts if results.is_before_repair(header, host, run["block"])}
        self._describe(run, hosts, {host: node for host, node in detail.items() if host not in repaired})
        current, bad = tuple(host for host in hosts if host not in repaired), results.failed_nodes(run)
        if bad is None:
            if current == hosts:  # Else the node that has been repaired since is the likely cause.
                fleet.failures.append(Failure(*key, hosts, run["status"], run.get("reason", "")))
        elif not run.get("profiled"):
            fleet.failures += (Failure(*key, (host,), **bad[host]) for host in current if host in bad)
            for pair in (
                each for each in run.get("pairs", ()) if repaired.isdisjoint((each["node"], each["peer"]))
            ):
                why = f"{pair['node']} to {pair['peer']}{pair_results.on(pair['port'])}: {pair['reason']}"
                fleet.broken_links.append(
                    (Failure(*key, (pair["node"], pair["peer"]), pair["status"], why), pair["port"])
                )
            fleet.passed[key].update([] if bad else [hosts], ((host,) for host in current if host not in bad))
            fleet.tried[key].update(current)
            self._measure(
                run, labelled, levels, _slurm_names(run, detail) if "alone" not in run else {}, repaired
            )
            if "pairs" not in run and any("peer" in each.get("at", ()) for each in run["measurements"]):
                if (rounds := _rounds(run)) is not None:
                    self.groups[run["workload"]][hosts] = rounds
                moved = device_bytes({host: node for host, node in detail.items() if "devices" in node})
                fleet.moved.setdefault(key, Counter()).update(moved)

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

    def _measure(
        self, run: Run, labelled: Subject, levels: Levels, names: Mapping[str, str], repaired: set[str]
    ) -> None:
        hosts, measurements = set(run.get("hosts", ())), results.one_each(run["measurements"])
        by_node = {
            m["metric"].removesuffix(results.BY_NODE) for m in measurements if "node" in m.get("at", ())
        }
        for each in (each for each in measurements if "better" in each):
            at, name, into = (
                dict(results.point(each)),
                each["metric"].removesuffix(results.BY_NODE),
                self.fleet.metrics,
            )
            own = levels
            if "node" in at:
                ends = [at.pop(name) for name in ("node", "peer") if name in at]
                subject = tuple(names.get(end, end) for end in ends)
                self.fleet.nodes.update(subject)
                self.strangers.update(end for end in subject if hosts and end not in hosts)
            elif labelled:
                subject = labelled
            elif at or name in by_node or "alone" in run:
                continue
            else:
                subject = tuple(sorted(hosts))
                if len(hosts) > 1:  # Its value may well depend on how many they are.
                    into, own = (
                        self.fleet.of_groups,
                        tuple(sorted({**dict(levels), "nodes": str(len(hosts))}.items())),
                    )
            if subject and len(set(subject)) == len(subject) and repaired.isdisjoint(subject):
                unit, multiple = self._units.of(run["workload"], name, each["unit"])
                point = tuple(sorted((f"at.{axis}", value) for axis, value in at.items()))
                metric = NodeMetric(run["workload"], name, unit, each["better"], own + point)
                into[metric][subject].append(each["value"] * multiple)


def _pool_retests(fleet: FleetData) -> None:
    def key(metric: NodeMetric) -> NodeMetric:
        return metric._replace(factors=tuple(kept_in_retest(metric.factors).items()))

    first = {key(metric): metric for metric in fleet.metrics}
    for metric, samples in (pair for run in fleet.retests for pair in run.metrics.items()):
        for subject, values in samples.items() if key(metric) in first else ():
            fleet.retested[first[key(metric)]][subject] += values


def _add_health(campaign: Campaign, fleet: FleetData) -> None:
    fleet.health = health_records.read(campaign)
    fleet.nodes.update(hostlist.expand(campaign.header["fleet"]["nodes"]), fleet.health)
    cores, kernels = (
        core_count(campaign.plan()["site"]["node"]),
        Counter(r.boot_id for r in fleet.health.values()),
    )
    for node, record in fleet.health.items():
        if (sharing := kernels[record.boot_id]) > 1:
            present = sum(domain["cores"] for domain in record.states[-1].numa)
            fleet.turns = max(fleet.turns, math.ceil(sharing * cores / present))
        for trait in record.traits.keys() & TRAITS:
            fleet.traits[trait][node] = record.traits[trait]
        if record.switch:
            fleet.switches[node] = record.switch


def read(campaign: Campaign, ignored: Collection[str] = ()) -> FleetData:
    columns = _trait_columns(campaign.runs)
    reader = _FleetReader(campaign, columns, ignored)
    for run in (*campaign.runs, *_unfinished(campaign)):
        if results.is_retest(campaign.header, run["block"]):
            (apart := _FleetReader(campaign, columns, ignored)).add(run)
            reader.fleet.retests.append(apart.fleet)
        else:
            reader.add(run)
    _pool_retests(reader.fleet)
    reader.fleet.coverage += (_coverage(*pair) for pair in reader.groups.items())
    if "fleet" in campaign.header:
        _add_health(campaign, reader.fleet)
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
    if not (fleet.metrics or any(failure.hosts for failure in fleet.failures) or "fleet" in campaign.header):
        raise InputError(
            f"{campaign.directory}: has no result of a single node or link; "
            "run the `acceptance` study, or import a table with a column named `node`"
        )
    return fleet
