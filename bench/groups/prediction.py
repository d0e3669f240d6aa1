"""From profiles on the unshaped network, how near does `predict` come to runs on a throttled one?

It is told only the rate. Nothing that ran on the throttled link is among its data.
"""

import contextlib
import random
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.cluster import Deployment, fresh_lab, measurement
from bench.harness import Row
from shakedown import predict
from shakedown.core.campaign import Campaign
from shakedown.lab import faults

IMAGE = {"bundles": ["lammps"], "compression": "zstd"}
MEGABITS = (300, 800, 1600)
APPLICATIONS = [
    {"name": "cg", "parameters": {"cells": "128x128x8"}},
    {"name": "lattice", "parameters": {"solves": 2}},
    {"name": "sweep", "parameters": {"cells": "8x8x8", "angles": 32, "chunk": 2, "groups": 8}},
    {"name": "lammps", "size": "quick"},
]
MICROS = [
    {"name": "pingpong", "parameters": {"seconds": 0.7}, "repeats": 3},
    {"name": "bandwidth", "parameters": {"seconds": 0.3, "window": 8}, "repeats": 1},
]
_REPEATS = 7
_MOST_ERROR = 15


def _plan(lab: Deployment, megabits: int | None) -> Path:
    study = {
        "name": f"rate-{megabits or 'unshaped'}",
        "workloads": APPLICATIONS + ([] if megabits else MICROS),
        "factors": {"interconnect": "unshaped", "nodes": 2, "runtime": "native"},
        "repeats": _REPEATS,
        **({} if megabits else {"profile": "all", "timeline": "0:60"}),
    }
    return lab.plan(study)


def campaigns(lab: Deployment, rates: Sequence[int]) -> dict[int | None, Path]:
    """Their blocks take turns, since the machine's own speed drifts by more than the target."""
    planned = {megabits: _plan(lab, megabits) for megabits in (None, *rates)}
    order = random.Random(0)
    for block in range(_REPEATS):
        for megabits in order.sample(list(planned), len(planned)):
            with faults.planted("throttle", "n2", megabits) if megabits else contextlib.nullcontext():
                lab.submit(planned[megabits], f"--array={block}")
                lab.finish(planned[megabits])
    return planned


def errors(unshaped: Path, throttled: Path, megabits: int) -> Iterator[Row]:
    """The interval is the error against the slowest and the quickest of the throttled runs."""
    runs = Campaign(throttled).runs
    for each in predict.on_network(unshaped, f"{megabits} Mbit/s"):
        if not (found := each.estimate):
            raise RuntimeError(f"{each.workload}: {each.refusal}")
        times = [measurement(run, "time")["value"] for run in runs if run["workload"] == each.workload]
        middle = statistics.median(times)
        error = abs(100 * (found.value / middle - 1))
        name = f"{each.workload} at {megabits} Mbit/s: said {found.value:.2f} s, took {middle:.2f}"
        spread = [abs(100 * (found.value / time - 1)) for time in times]
        ratio, low, high = (value / _MOST_ERROR for value in (error, min(*spread, error), max(spread)))
        yield Row(name, "% off", error, "limit", _MOST_ERROR, ratio, low, high, "at most", 1.0)


def measure(lab: Deployment) -> Iterator[Row]:
    made = campaigns(lab, MEGABITS)
    for megabits in MEGABITS:
        yield from errors(made[None], made[megabits], megabits)


def rows() -> Iterator[Row]:
    with fresh_lab(shakedown_image=IMAGE) as lab:
        yield from measure(lab)
