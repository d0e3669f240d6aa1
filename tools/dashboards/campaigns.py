"""Made-up campaigns, as the entries that their jobs would write and when."""

import itertools
import json
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from bench.synthetic import measurement

from shakedown.core import records
from shakedown.core.campaign import HEADER, MANIFEST, RECORDS
from shakedown.core.schema import FORMAT

CPUS = 64
GAP_SECONDS = 1  # Between runs.
_SLOWDOWNS = {"tcp": 1.45, "ipoib": 1.2, "transparent-hugepages": 0.94}
_SECONDS = {"cg": 24.0, "lattice": 40.0, "pingpong": 2.0}
_BYTES_A_SECOND = {"cg": 4e8, "lattice": 1.5e9, "pingpong": 6e9}  # Of each node.

Entry = dict[str, Any]


class Write(NamedTuple):
    time: float
    path: Path
    data: bytes


class Load(NamedTuple):
    """What a run does to its nodes."""

    hosts: Sequence[str]
    start: float
    end: float
    busy: float
    is_rdma: bool
    bytes_a_second: float


@dataclass
class Study:
    name: str
    workloads: Sequence[str]
    factors: Mapping[str, Sequence[str]]
    blocks: Sequence[tuple[float, Sequence[str]]]  # When each begins, and its nodes.
    faults: Mapping[tuple[int, int], tuple[str, str]] = field(
        default_factory=dict
    )  # By block and place in it.
    kernel: str = "5.14.0-427"
    slowness: float = 1


KILLED = ("killed", "")


def _measured(workload: str, slow: float) -> list[Any]:
    if workload == "pingpong":
        return [
            measurement("latency_8b", 1.6 * slow**6, "us", "lower"),
            measurement("bandwidth_large", 24_100 / slow**5, "MB/s", "higher"),
        ]
    seconds = (_SECONDS[workload] - 1) * slow
    return [
        measurement("time", seconds, "s", "lower"),
        measurement("rate", 9000 / seconds, "GFLOP/s", "higher"),
    ]


def _performed(
    study: Study, planned: Entry, hosts: Sequence[str], start: float, chance: random.Random
) -> tuple[Entry, Load]:
    workload, network = planned["workload"], planned["factors"].get("interconnect", "ib")
    slow = study.slowness * chance.lognormvariate(0, 0.006)
    for level in planned["factors"].values():
        slow *= 1 if workload == "pingpong" and "huge" in level else _SLOWDOWNS.get(level, 1)
    is_brief = workload == "pingpong"
    seconds = _SECONDS[workload] if is_brief else (_SECONDS[workload] - 1) * slow + 1
    busy = 1 / CPUS if is_brief else chance.uniform(0.95, 0.97) - 0.1 * (network != "ib")
    load = Load(hosts, start, start + seconds, busy, network != "tcp", _BYTES_A_SECOND[workload] / slow)
    cpu, kernel = CPUS * len(hosts) * seconds, (0.01 if network == "ib" else 0.2) * chance.uniform(0.9, 1.1)
    sent = round(load.bytes_a_second * seconds * len(hosts))
    has_huge_pages = "transparent-hugepages" in planned["factors"].values()
    counters = {
        "cpu_user_seconds": round(cpu * busy * (1 - kernel), 2),
        "cpu_system_seconds": round(cpu * busy * kernel, 2),
        "cpu_idle_seconds": round(cpu * (1 - busy), 2),
        "context_switches": round(cpu * kernel * 900),
        "page_faults": round(
            len(hosts) * chance.uniform(0.9, 1.1) * (9e3 if has_huge_pages or is_brief else 2e6)
        ),
        "tcp_retransmits": 0 if network == "ib" else chance.randrange(400),
        "infiniband_tx_bytes": sent * load.is_rdma,
        "ethernet_tx_bytes": sent * (not load.is_rdma) + chance.randrange(10**5),
    }
    device = "mlx5_0:1" if load.is_rdma else "eth0"
    proof = [
        {"claim": "world-size", "verdict": "proved", "detail": f"{len(hosts) * CPUS:,} ranks reported"},
        {"claim": "binding", "verdict": "proved", "detail": "each rank has a core of its own"},
        {"claim": "interconnect", "verdict": "proved", "detail": f"{device} carried 100% of the traffic"},
    ]
    run: Entry = {
        **planned,
        "attempt": "1",
        "status": "ok",
        "measurements": _measured(workload, slow),
        "hosts": hosts,
        "started": start,
        "seconds": seconds,
        "counters": counters,
        "proof": proof,
        "check": {"passed": True, "detail": "largest error 3e-13, limit 1e-10"},
        "provenance": {"kernel": study.kernel},
    }
    return run, load


def perform(study: Study, directory: Path) -> tuple[list[Write], list[Load]]:
    chance = random.Random(study.name)
    settings = [
        dict(zip(study.factors, own, strict=True)) for own in itertools.product(*study.factors.values())
    ]
    configurations = list(enumerate(itertools.product(study.workloads, settings)))
    writes, loads, manifest = [], [], []
    for number, (clock, hosts) in enumerate(study.blocks):
        block, path = f"b{number:05}", directory / RECORDS / f"b{number:05}.1.jsonl"
        order: list[Entry] = [
            {"run": f"{block}-c{config:02}", "block": block, "workload": workload, "factors": setting}
            for config, (workload, setting) in chance.sample(configurations, len(configurations))
        ]
        manifest += [json.dumps({"format": FORMAT, "config": run["run"][-3:], **run}) + "\n" for run in order]
        begin = {"block": block, "attempt": "1", "job": f"48210_{number}", "hosts": hosts, "time": clock}
        entries: list[tuple[float, str, Entry]] = [(clock, "begin", begin)]
        for place, planned in enumerate(order):
            clock += GAP_SECONDS
            run, load = _performed(study, planned, hosts, clock, chance)
            entries.append((clock, "start", {**planned, "hosts": hosts, "time": clock}))
            if (fault := study.faults.get((number, place))) == KILLED:
                break
            if fault:
                run["status"], run["reason"] = fault
                if fault[0] == "invalid":
                    run["proof"][2] |= {"verdict": "refuted", "detail": fault[1]}
            clock = load.end
            entries.append((clock, "run", run))
            loads.append(load)
        else:
            entries.append((clock, "end", {"time": clock, "outcome": "complete", "reason": ""}))
        writes += [Write(time, path, records.encode(kind, entry)) for time, kind, entry in entries]
    primary = {"pingpong": ["latency_8b", "bandwidth_large"]}
    header = {
        "format": FORMAT,
        "id": study.name,
        "name": study.name.rpartition("-")[0],
        "factors": study.factors,
        "baseline": {factor: levels[0] for factor, levels in study.factors.items()},
        "workloads": {
            name: {"traffic": True, "primary": primary.get(name, ["time"])} for name in study.workloads
        },
    }
    planned_at = min(begins for begins, _ in study.blocks) - 30
    files = {MANIFEST: "".join(manifest), HEADER: json.dumps(header)}
    return [
        *(Write(planned_at, directory / name, text.encode()) for name, text in files.items()),
        *writes,
    ], loads
