"""What the exporter keeps of a run's entries."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from shakedown.core import hostlist, results
from shakedown.core.schema import Run

MOST_METRICS = 32  # Of one run.
MOST_CHARACTERS = 400  # Of a reason, or a claim's detail.
LONGEST_HOST_LIST = 24
RUNNING, UNFINISHED = "running", "unfinished"  # The statuses of a run that has no record.


class Nodes(NamedTuple):
    name: str  # Short, and unlike that of any other job's nodes at the time.
    pattern: str  # Matches just these. It has no backslash, so it can go between quotes in a query.


def _literal(text: str) -> str:
    """Any character that a host's name should not have matches any other."""
    return re.sub(r"[^\w-]", lambda found: "[.]" if found[0] == "." else ".", text)


def nodes_of(hosts: Sequence[str]) -> Nodes:
    name = hostlist.fold(hosts)
    if len(name) > LONGEST_HOST_LIST and len(hosts) > 1:
        name = f"{hosts[0]} and {len(hosts) - 1:,} more"
    stem = hosts[0].rstrip("0123456789") if hosts else ""
    stem = stem if all(host.startswith(stem) for host in hosts) else ""
    pattern = f"{_literal(stem)}({'|'.join(_literal(host[len(stem) :]) for host in hosts)})"
    return Nodes(name, pattern if hosts else "")


@dataclass(eq=False)  # It never changes, so its identity is the key of all that is made from it.
class FollowedRun:
    run: str
    workload: str
    factors: dict[str, str]
    nodes: Nodes
    job: str
    started: float | None
    ended: float  # While it runs, when it started.
    status: str = RUNNING
    reason: str = ""
    block: str = ""
    profiled: bool = False
    timed: bool = False
    values: dict[tuple[str, str, str], float] = field(default_factory=dict)  # By metric, unit and better way.
    counters: dict[str, float] = field(default_factory=dict)
    claims: list[tuple[str, str, str]] = field(default_factory=list)  # Each with its verdict and detail.


def begun(entry: Mapping[str, Any], nodes: Nodes, job: str, time: float) -> FollowedRun:
    factors = {name: str(level) for name, level in entry["factors"].items()}
    return FollowedRun(str(entry["run"]), str(entry["workload"]), factors, nodes, job, time, time)


def recorded(entry: Run, nodes: Nodes, job: str, written: float) -> FollowedRun:
    run = begun(entry, nodes, job, written)
    run.started = float(entry["started"]) if "started" in entry else None
    run.ended = written if run.started is None else run.started + float(entry.get("seconds", 0))
    run.status, run.reason = str(entry["status"]), str(entry.get("reason", ""))[:MOST_CHARACTERS]
    run.block, run.profiled, run.timed = (
        str(entry.get("block", "")),
        bool(entry.get("profiled")),
        results.is_timed(entry),
    )
    headlines = results.headlines(m for m in entry["measurements"] if math.isfinite(m["value"]))
    run.values = {
        (str(m["metric"]), str(m["unit"]), str(m.get("better", ""))): float(m["value"])
        for m in headlines[:MOST_METRICS]
    }
    run.counters = {name: float(value) for name, value in entry.get("counters", {}).items()}
    claims: list[tuple[str, str, str]] = []
    if check := entry.get("check"):
        claims.append(("answer", "passed" if check["passed"] else "failed", check["detail"]))
    claims += [(each["claim"], each["verdict"], each["detail"]) for each in entry.get("proof", ())]
    claims += [(name, "flag", text) for name, text in entry.get("flags", {}).items()]
    run.claims = [(str(name), str(verdict), str(said)[:MOST_CHARACTERS]) for name, verdict, said in claims]
    return run
