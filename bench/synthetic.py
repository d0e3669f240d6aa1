"""Seeded imaginary campaigns of any size, in the real format, for tests and benchmarks."""

import itertools
import json
import math
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from shakedown.core import records
from shakedown.core.campaign import HEADER, MANIFEST, RECORDS
from shakedown.core.schema import FORMAT, Better, Measurement, Run, Status

Factors = Mapping[str, str]

WORKLOADS: dict[str, dict[str, str]] = {
    "pingpong": {"summary": "Latency and bandwidth between two ranks", "kind": "micro"},
    "stream": {"summary": "Memory bandwidth", "kind": "micro"},
    "peak-flops": {"summary": "Peak floating-point rate", "kind": "micro"},
    "cg": {"summary": "Conjugate gradients", "kind": "proxy", "scaling": "weak"},
    "lattice": {"summary": "Lattice QCD", "kind": "proxy", "scaling": "strong"},
}
FACTORS = {"interconnect": ["ib", "tcp"], "nodes": ["2", "4"]}
CORES = 16


def slower_over_tcp(workload: str, factors: Factors) -> float:
    """The default truth: how many times as long a configuration takes."""
    slowdowns = {"pingpong": 3.0, "cg": 1.1, "lattice": 1.3}
    return slowdowns.get(workload, 1.0) if factors.get("interconnect") == "tcp" else 1.0


def measurement(
    metric: str, value: float, unit: str, better: Better | None, **at: float | str
) -> Measurement:
    made: Measurement = {"metric": metric, "value": value, "unit": unit}
    if better:
        made["better"] = better
    if at:
        made["at"] = at
    return made


def _measure(workload: str, nodes: int, slow: Callable[[], float]) -> list[Measurement]:
    if workload == "pingpong":
        times = {4**i: (1.5 + 4**i / 1e4 + 2.0 * (4**i > 8192)) * slow() for i in range(1, 12)}
        return [
            measurement("latency_8b", 1.5 * slow(), "us", "lower"),
            measurement("bandwidth_large", 9900 / slow(), "MB/s", "higher"),
            *(measurement("latency", time, "us", "lower", bytes=size) for size, time in times.items()),
            *(measurement("bandwidth", n / time, "MB/s", "higher", bytes=n) for n, time in times.items()),
        ]
    if workload in ("stream", "peak-flops"):
        metric, unit, each, most = (
            ("triad", "GB/s", 12, 90) if workload == "stream" else ("peak", "GFLOP/s", 40, 640)
        )
        rates = {cores: min(each * cores, most) / slow() for cores in (1, 2, 4, 8, CORES)}
        curve = [measurement(metric, rate, unit, "higher", cores=cores) for cores, rate in rates.items()]
        return [measurement(metric, rates[CORES], unit, "higher"), *curve]
    share = 1 / nodes if workload == "lattice" else 1
    seconds = 40 * share * (1 + 0.05 * math.log2(nodes)) * slow()
    return [
        measurement("time", seconds, "s", "lower"),
        measurement("rate", 900 * nodes * share / seconds, "GFLOP/s", "higher"),
        measurement("residual", 3e-11, "", None),
    ]


def _details(run: Run, nodes: int, hosts: list[str], chance: random.Random) -> None:
    seconds = next((each["value"] for each in run["measurements"] if each["metric"] == "time"), 5.0)
    run["check"] = {"passed": run["status"] != "failed", "detail": "largest error 3e-13, limit 1e-10"}
    run["phases"] = {"compute": 0.7 * seconds, "halo": 0.2 * seconds, "reduce": 0.1 * seconds}
    run["proof"] = [
        {"claim": "world-size", "verdict": "proved", "detail": f"{nodes * CORES} ranks reported"},
        {"claim": "binding", "verdict": "proved", "detail": "each rank has a core of its own"},
        {"claim": "interconnect", "verdict": "proved", "detail": "the named device carried the traffic"},
    ]
    if run["status"] == "invalid":
        run["proof"][2].update({"verdict": "refuted", "detail": "another device carried the traffic"})
    elif chance.random() < 0.02:
        run["proof"][2].update({"verdict": "unknown", "detail": "too little traffic to tell"})
    run["command"] = (
        f"srun --nodes={nodes} --ntasks={nodes * CORES} apptainer exec image.sif {run['workload']}"
    )
    run["seconds"], run["hosts"] = seconds + 1, hosts[:nodes]
    run["shape"] = {"nodes": nodes, "ranks": nodes * CORES, "threads": 1, "cores_per_node": CORES}
    run["counters"] = {
        "energy_joules": 310 * nodes * (seconds + 1),
        "context_switches": chance.randrange(9000),
    }


def write_runs(directory: Path, runs: Iterable[Mapping[str, Any]], **header: Any) -> Path:
    """A campaign of exactly these runs. What a run leaves out is filled in as for an imported one."""
    (directory / RECORDS).mkdir(parents=True)
    whole = {"format": FORMAT, "id": directory.name, "name": directory.name, **header}
    (directory / HEADER).write_text(json.dumps(whole))
    blank = {
        "block": "",
        "attempt": "1",
        "workload": "app",
        "factors": {},
        "status": "ok",
        "measurements": [],
    }
    lines = [records.encode("run", {"run": f"r{number}", **blank, **run}) for number, run in enumerate(runs)]
    (directory / RECORDS / "runs.jsonl").write_bytes(b"".join(lines))
    return directory


def write_campaign(
    directory: Path,
    *,
    workloads: Sequence[str] = tuple(WORKLOADS),
    factors: Mapping[str, Sequence[str]] = FACTORS,
    blocks: int = 5,
    seed: int = 0,
    slowdown: Callable[[str, Factors], float] = slower_over_tcp,
    noise: float = 0.01,
    outliers: float = 0.02,
    node_spread: float = 0.03,
    failures: float = 0.0,
    profiled: bool = False,
    kernel: str = "6.1.0",
    header: Mapping[str, Any] | None = None,
) -> Path:
    """Every workload in every configuration, once in each block. An unknown workload behaves like cg.

    `failures` is the share of runs that are not ok. `profiled` adds a block under the MPI profiler.
    """
    chance = random.Random(seed)
    settings = [dict(zip(factors, levels, strict=True)) for levels in itertools.product(*factors.values())]
    configurations = list(enumerate(itertools.product(workloads, settings)))
    statuses: list[Status] = ["failed", "timeout", "invalid", "truncated"]
    (directory / RECORDS).mkdir(parents=True)
    manifest, clock = [], 1.7e9
    for number in range(blocks + profiled):
        block, job = f"b{number:04}", str(1000 + number)
        hosts = [f"node{index:03}" for index in sorted(chance.sample(range(512), 64))]
        these_nodes = chance.lognormvariate(0, node_spread)
        begin = {"block": block, "attempt": "1", "job": job, "hosts": hosts, "time": clock}
        lines, log = [records.encode("begin", begin)], bytearray()
        for config, (workload, setting) in chance.sample(configurations, len(configurations)):
            nodes = int(setting.get("nodes", 2))
            truth = slowdown(workload, setting)
            disturbed = these_nodes * (chance.uniform(1.2, 2) if chance.random() < outliers else 1)

            def slow(usual: float = truth * disturbed) -> float:
                return usual * chance.lognormvariate(0, noise)

            status = chance.choice(statuses) if chance.random() < failures else "ok"
            planned: Any = {
                "run": f"{block}-c{config}",
                "block": block,
                "workload": workload,
                "factors": setting,
            }
            manifest.append(json.dumps({"format": FORMAT, "config": f"c{config}", **planned}) + "\n")
            lines.append(records.encode("start", {**planned, "time": clock}))
            run: Run = planned | {"attempt": "1", "status": status, "job": job, "started": clock}
            run["measurements"] = _measure(workload, nodes, slow) if status in ("ok", "invalid") else []
            _details(run, nodes, hosts, chance)
            run["provenance"] = {"kernel": kernel, "cpu": "Imaginary 16-core", "mpi": "Open MPI 4.1.6"}
            if status != "ok":
                run["reason"] = f"made {status} on purpose"
            if number == blocks:
                run["profiled"] = True
                run["measurements"].append(measurement("mpi_share", 100 * (1 - 0.7 / truth), "%", None))
            text = "".join(
                f"{m['metric']} {m['value']:.5g} {m['unit']}\n" for m in run["measurements"]
            ).encode()
            run["output"] = {"file": f"{RECORDS}/{block}.1.log", "offset": len(log), "length": len(text)}
            log += text
            clock += run["seconds"]
            lines.append(records.encode("run", run))
        lines.append(records.encode("end", {"time": clock, "outcome": "complete"}))
        (directory / RECORDS / f"{block}.1.jsonl").write_bytes(b"".join(lines))
        (directory / RECORDS / f"{block}.1.log").write_bytes(log)
    whole = {
        "format": FORMAT,
        "id": f"{directory.name}-{seed}",
        "name": directory.name,
        "question": "What does each setting change on an imaginary cluster?",
        "factors": {factor: list(levels) for factor, levels in factors.items()},
        "baseline": {factor: levels[0] for factor, levels in factors.items()},
        "workloads": {name: WORKLOADS.get(name, WORKLOADS["cg"]) for name in workloads},
        "system": {"name": "imaginary", "nodes": 512, "cores_per_node": CORES, "cpu": "Imaginary 16-core"},
        **(header or {}),
    }
    (directory / HEADER).write_text(json.dumps(whole))
    (directory / MANIFEST).write_text("".join(manifest))
    return directory


def write_sized(directory: Path, runs: int, seed: int = 0) -> Path:
    """A campaign of `runs` runs (a multiple of 1,000) in ten blocks, which grows by its configurations."""
    factors = {**FACTORS, "tuning": ["default", "quiet", "hugepages", "performance", "no-turbo"]}
    factors["param.case"] = [str(case) for case in range(runs // 1000)]
    return write_campaign(directory, factors=factors, blocks=10, seed=seed, failures=0.01)
