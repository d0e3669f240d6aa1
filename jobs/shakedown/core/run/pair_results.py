"""One record from all the pairs of a workload that has a server and a client."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import median
from typing import NamedTuple

from shakedown.core import formatting, results
from shakedown.core.model.workload import WorkloadDict
from shakedown.core.proofs.common import proved, refuted, unknown
from shakedown.core.proofs.network import BACKGROUND_BYTES, REFUTING_SHARE
from shakedown.core.schema import Claim, FailedPair, Measurement, NodeStatus, RunResult, Status

CLAIM = "port"


class Pair(NamedTuple):
    client: str
    server: str
    rail: str
    status: Status
    reason: str
    measurements: Sequence[Measurement] = ()
    claim: Claim | None = None

    def __str__(self) -> str:
        return f"{self.client} to {self.server}{on(self.rail)}"


def on(rail: str) -> str:
    return f" on port {rail}" if rail else ""


def port_claim(ends: Sequence[tuple[str, str, Mapping[str, int]]], is_tcp: bool) -> Claim:
    """Each end is a node, its port, and what its devices moved. Linux may route TCP by another interface of the
    same subnet. An RDMA program opens its port by name, so there it is enough that the port counted something."""
    for host, port, moved in ends:
        busiest = max(moved, key=moved.__getitem__, default="")
        if port not in moved:
            return unknown(CLAIM, f"{port} on {host} has no counters")
        if is_tcp and moved[busiest] > BACKGROUND_BYTES and moved[port] < REFUTING_SHARE * moved[busiest]:
            return refuted(CLAIM, f"on {host} the traffic went by {busiest}, not by {port}; check its routes")
        if not moved[port] or (is_tcp and 2 * moved[port] < moved[busiest]):
            return unknown(CLAIM, f"too little of {host}'s traffic was on {port} to tell")
    return proved(CLAIM, "at both ends of every pair, the port's counters show its traffic")


def _measurements(name: str, by_node: str, pairs: Sequence[Pair]) -> list[Measurement]:
    """A slow port is slow with every partner, so a node's value is its best pair's, in its worse direction."""
    found: list[Measurement] = []
    own: dict[tuple[str, str], dict[str, list[Measurement]]] = defaultdict(lambda: defaultdict(list))
    for pair in pairs:
        if each := results.find(pair.measurements, name):
            port = {"port": pair.rail} if pair.rail else {}
            found.append({**each, "at": {"node": pair.client, "peer": pair.server, **port}})
            own[pair.rail, pair.client]["client"].append(each)
            own[pair.rail, pair.server]["server"].append(each)

    def merit(each: Measurement) -> float:
        return -each["value"] if each.get("better") == "lower" else each["value"]

    rails: dict[str, list[Measurement]] = defaultdict(list)
    for (rail, host), roles in own.items():
        chosen = min((max(values, key=merit) for values in roles.values()), key=merit)
        rails[rail].append(chosen)
        found.append({**chosen, "metric": by_node, "at": {"node": host, **({"port": rail} if rail else {})}})
    for rail, values in rails.items():
        typical: Measurement = {**values[0], "value": median(each["value"] for each in values)}
        found.append({**typical, "at": {"port": rail}} if rail else typical)
    return found


def _at_fault(pairs: Sequence[Pair]) -> dict[str, NodeStatus]:
    """The nodes that never worked on some rail, as a client or as a server."""
    worked, failed = set(), dict[tuple[str, str, str], Pair]()
    for pair in pairs:
        for role in ((pair.client, pair.rail, "client"), (pair.server, pair.rail, "server")):
            if pair.status == "ok":
                worked.add(role)
            else:
                failed.setdefault(role, pair)
    return {
        role[0]: {"status": pair.status, "reason": f"{pair}: {pair.reason}"}
        for role, pair in failed.items()
        if role not in worked
    }


def merge(workload: WorkloadDict, hosts: Sequence[str], pairs: Sequence[Pair]) -> RunResult:
    good, bad = [p for p in pairs if p.status == "ok"], [p for p in pairs if p.status != "ok"]
    nodes, met = _at_fault(pairs), {host for pair in pairs for host in pair[:2]}
    lonely: NodeStatus = {
        "status": "truncated",
        "reason": "it had no partner with a working port like its own",
    }
    nodes |= {host: lonely for host in hosts if host not in met}
    links: list[FailedPair] = [
        {"node": p.client, "peer": p.server, "port": p.rail, "status": p.status, "reason": p.reason}
        for p in bad
        if nodes.keys().isdisjoint(p[:2])
    ]
    reason = ""
    if bad:
        reason = f"{len(bad):,} of {formatting.count(len(pairs), 'pair')} failed; {bad[0]}: {bad[0].reason}"
    elif nodes:
        reason = f"not ok on {formatting.series(nodes)}: {lonely['reason']}"
    claims = [pair.claim for pair in pairs if pair.claim]
    return {
        "status": "failed" if reason else "ok",
        "reason": reason,
        "measurements": [
            each
            for name, rule in workload["metrics"].items()
            for each in _measurements(name, (rule["by_node"] or name) + results.BY_NODE, good)
        ],
        "proof": sorted(claims, key=lambda claim: results.GRAVITY.index(claim["verdict"]))[:1],
        "flags": {},
        "alone": nodes,
        "pairs": links,
    }
