"""Read a campaign's runs and checks of health, node by node and link by link."""

from __future__ import annotations

import math
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping

from shakedown.core import hostlist, results
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError, suggest
from shakedown.core.formatting import series
from shakedown.core.model.evidence import Nodes
from shakedown.core.model.site import core_count
from shakedown.core.proofs.traffic import device_bytes
from shakedown.core.run import pair_results
from shakedown.core.schema import Run
from shakedown.core.units import CommonUnits
from shakedown.outliers import coverage, health_records
from shakedown.outliers.measurements import (
    TRAITS,
    Failure,
    FleetData,
    Levels,
    NodeMetric,
    Subject,
    comparable_levels,
    pooled_workloads,
)

_PLACES = ("node", "peer", "switch")
_REPEATS = ("repeat", "rep", "trial", "iteration", "run")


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
        self.groups: dict[str, dict[Subject, int]] = defaultdict(dict)  # Their rounds, by workload.

    def add(self, run: Run) -> None:
        factors = run["factors"]
        labelled = tuple(factors[name] for name in ("node", "peer") if name in factors and "node" in factors)
        hosts = labelled or tuple(run.get("hosts", ()))
        kept = comparable_levels(run, self._pooled).items()
        levels = tuple(sorted(pair for pair in kept if pair[0] not in self._no_factors))
        header, key = self._campaign.header, (run["workload"], levels)
        # A study of every node knows their traits from its checks of health.
        detail = {} if "fleet" in header and "alone" in run else self._campaign.evidence(run)
        repaired = results.set_aside(header, run)
        self.fleet.nodes.update(hosts)
        self._describe(run, hosts, {host: node for host, node in detail.items() if host not in repaired})
        if (bad := results.failed_nodes(run)) is None:
            if not repaired:  # Else the node that has been repaired since is the likely cause.
                self.fleet.failures.append(Failure(*key, hosts, run["status"], run.get("reason", "")))
        elif not run.get("profiled"):
            current = [host for host in hosts if host not in repaired]
            self.fleet.failures += (Failure(*key, (host,), **bad[host]) for host in current if host in bad)
            self.fleet.passed[key].update([] if bad else [hosts], ((h,) for h in current if h not in bad))
            self.fleet.tried[key].update(current)
            names = {} if "alone" in run else _slurm_names(run, detail)
            self._measure(run, labelled, levels, names, repaired)
            self._note_pairs(run, levels, detail, repaired)

    def _note_pairs(self, run: Run, levels: Levels, detail: Nodes, repaired: set[str]) -> None:
        for pair in run.get("pairs", ()):
            if repaired.isdisjoint(ends := (pair["node"], pair["peer"])):
                why = f"{' to '.join(ends)}{pair_results.on(pair['port'])}: {pair['reason']}"
                failure = Failure(run["workload"], levels, ends, pair["status"], why)
                self.fleet.broken_links.append((failure, pair["port"]))
        if "pairs" not in run and any("peer" in each.get("at", ()) for each in run["measurements"]):
            if (rounds := coverage.rounds_of(run)) is not None:
                self.groups[run["workload"]][tuple(run["hosts"])] = rounds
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

    def _measure(
        self, run: Run, labelled: Subject, levels: Levels, names: Mapping[str, str], repaired: set[str]
    ) -> None:
        hosts, measurements = set(run.get("hosts", ())), results.one_each(run["measurements"])
        by_node = {
            m["metric"].removesuffix(results.BY_NODE) for m in measurements if "node" in m.get("at", ())
        }
        for each in (each for each in measurements if "better" in each):
            at, name = dict(results.point(each)), each["metric"].removesuffix(results.BY_NODE)
            into, own = self.fleet.metrics, levels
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
                    into = self.fleet.of_groups
                    own = tuple(sorted((dict(levels) | {"nodes": str(len(hosts))}).items()))
            if subject and len(set(subject)) == len(subject) and repaired.isdisjoint(subject):
                unit, multiple = self._units.of(run["workload"], name, each["unit"])
                point = tuple(sorted((f"at.{axis}", value) for axis, value in at.items()))
                metric = NodeMetric(run["workload"], name, unit, each["better"], own + point)
                into[metric][subject].append(each["value"] * multiple)


def _pool_retests(fleet: FleetData) -> None:
    first = {metric.at_any_size(): metric for metric in fleet.metrics}
    for metric, samples in (pair for run in fleet.retests for pair in run.metrics.items()):
        for subject, values in samples.items() if metric.at_any_size() in first else ():
            fleet.retested[first[metric.at_any_size()]][subject] += values


def _add_health(campaign: Campaign, fleet: FleetData) -> None:
    fleet.health = health_records.read(campaign)
    fleet.nodes.update(hostlist.expand(campaign.header["fleet"]["nodes"]), fleet.health)
    cores = core_count(campaign.plan()["site"]["node"])
    kernels = Counter(record.boot_id for record in fleet.health.values())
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
    reader.fleet.coverage += (coverage.describe(*pair) for pair in reader.groups.items())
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
