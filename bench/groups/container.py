"""What the container costs: the same programs inside it and natively, side by side in blocks on the lab."""

from collections.abc import Iterator

from bench.cluster import fresh_lab, measurement
from bench.harness import Row, paired
from shakedown.core.schema import Run

BLOCKS = 14
WORKLOADS = [
    {"name": "pingpong", "as": "latency", "parameters": {"seconds": 0.3, "min_bytes": 8, "max_bytes": 8}},
    {
        "name": "pingpong",
        "as": "bandwidth",
        "parameters": {"seconds": 0.3, "min_bytes": 2**20, "max_bytes": 2**20},
    },
    {"name": "stream", "parameters": {"seconds": 0.1, "array_bytes": 2**26}},
    {"name": "cg", "parameters": {"cells": "64x64x64"}},
]
# Workload, metric, and which part of its spread. A run's best iteration is steadier than its mean.
FIGURES = [
    ("latency", "latency_8b", ""),
    ("latency", "latency_8b", "min"),
    ("bandwidth", "bandwidth_large", ""),
    ("bandwidth", "bandwidth_large", "max"),
    ("stream", "triad", ""),
    ("cg", "flop_rate", ""),
]


def _values(runs: list[Run], runtime: str, metric: str, part: str) -> list[float]:
    found = [measurement(run, metric) for run in runs if run["factors"]["runtime"] == runtime]
    return [each["spread"][part] if part else each["value"] for each in found]


def rows() -> Iterator[Row]:
    factors = {"runtime": ["native", "apptainer"], "interconnect": "unshaped"}
    with fresh_lab() as lab:
        campaign = lab.run(
            {"name": "container", "workloads": WORKLOADS, "factors": factors, "repeats": BLOCKS}
        )
    for workload, metric, part in FIGURES:
        runs = sorted(
            (run for run in campaign.runs if run["workload"] == workload), key=lambda run: run["block"]
        )
        inside, native = (_values(runs, runtime, metric, part) for runtime in ("apptainer", "native"))
        name, first = (
            f"container: {workload}" + (", best iteration" if part else ""),
            measurement(runs[0], metric),
        )
        if first["better"] == "lower":
            yield paired(name, first["unit"], inside, "native", native, "at most", 1.01)
        else:
            yield paired(name, first["unit"], inside, "native", native, "at least", 0.99)
