"""From profiles on the unshaped network, how near does `predict` come to runs on a throttled one?

It is told only the rate. Nothing that ran on the throttled link is among its data.
"""

import contextlib
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from bench.cluster import Deployment, fresh_lab, measurement
from bench.harness import Row
from shakedown import predict
from shakedown.core import formatting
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
_REPEATS = 15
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


def _times(campaign: Campaign, workload: str) -> list[float]:
    runs = sorted((run for run in campaign.runs if run["workload"] == workload), key=lambda run: run["run"])
    return [measurement(run, "time")["value"] for run in runs]


def error(said: float, before: Sequence[float], after: Sequence[float]) -> tuple[float, float, float]:
    """In per cent of the median of `after`, with a 95% interval from resampling the rounds.

    The prediction starts from the median of `before`, and is taken to move with it second for second.
    """
    rounds = np.random.default_rng(0).integers(len(after), size=(4000, len(after)))
    start, end = (np.median(np.array(times)[rounds], axis=1) for times in (before, after))
    low, high = np.percentile((said + start - np.median(before)) / end, [2.5, 97.5])
    return 100 * float(said / np.median(after) - 1), 100 * float(low - 1), 100 * float(high - 1)


def errors(unshaped: Path, throttled: Path, megabits: int) -> Iterator[Row]:
    sides = Campaign(unshaped), Campaign(throttled)
    for each in predict.on_network(unshaped, f"{megabits} Mbit/s"):
        if not (found := each.estimate):
            raise RuntimeError(f"{each.workload}: {each.refusal}")
        before, after = (_times(side, each.workload) for side in sides)
        off, low, high = error(found.value, before, after)
        name = (
            f"{each.workload}, {formatting.number(found.measured, 3)} s, at {megabits} Mbit/s: "
            f"said {formatting.number(found.value, 3)}, "
            f"took {formatting.number(float(np.median(after)), 3)}, {off:+.1f}% [{low:+.0f}, {high:+.0f}]"
        )
        ratio, least, most = (size / _MOST_ERROR for size in (abs(off), max(low, -high, 0), max(-low, high)))
        yield Row(name, "% off", abs(off), "limit", _MOST_ERROR, ratio, least, most, "at most", 1.0)


def measure(lab: Deployment) -> Iterator[Row]:
    made = campaigns(lab, MEGABITS)
    for megabits in MEGABITS:
        yield from errors(made[None], made[megabits], megabits)


def rows() -> Iterator[Row]:
    with fresh_lab(shakedown_image=IMAGE) as lab:
        yield from measure(lab)
