"""What the container costs: the same programs inside it and natively, taking turns on the lab's cores."""

from collections.abc import Iterator
from typing import NamedTuple

from bench.cluster import Deployment, fresh_lab
from bench.duet import duet
from bench.harness import Bound, Row, judging, until_decided
from shakedown.core import results
from shakedown.core.parsers.base import Parsed
from shakedown.core.schema import Run

SECONDS_A_ROW = 300


class Figure(NamedTuple):
    workload: str
    parameters: dict[str, object]
    metric: str
    unit: str
    turn: float
    median: bool = False  # Of its iterations, where a few long ones would take the stops unevenly.


def _messages(size: int) -> dict[str, object]:
    return {"seconds": 2, "min_bytes": size, "max_bytes": size}


FIGURES = {
    "latency": Figure("pingpong", _messages(8), "latency_8b", "us", 0.01),
    "bandwidth": Figure("pingpong", _messages(2**20), "bandwidth_large", "MB/s", 0.01),
    "stream": Figure("stream", {"seconds": 3, "array_bytes": 2**26}, "triad", "GB/s", 0.05, median=True),
    "cg": Figure("cg", {"cells": "64x64x100"}, "flop_rate", "Gflop/s", 0.01),
}
# A difference that is known, to show that the method can see one of this size.
CONTROL = FIGURES["cg"]._replace(parameters={"cells": "64x64x103"}, metric="time", unit="s")


def _value(result: Parsed, figure: Figure) -> float:
    found = results.find(result.measurements, figure.metric)
    if not found:
        raise KeyError(f"{result.workload} has no {figure.metric}")
    return found["spread"]["median"] if figure.median else found["value"]


def _row(name: str, figure: Figure, ours: Run, peer: Run, bound: Bound, target: float | None) -> Row:
    def pair(ours_first: bool) -> tuple[float, float]:
        mine, theirs = duet(ours, peer, figure.turn) if ours_first else duet(peer, ours, figure.turn)[::-1]
        return _value(mine, figure), _value(theirs, figure)

    return until_decided(
        pair, judging(f"container: {name}", figure.unit, "native", bound, target), SECONDS_A_ROW
    )


def measure(lab: Deployment) -> Iterator[Row]:
    workloads = [
        {"name": figure.workload, "as": name, "parameters": figure.parameters}
        for name, figure in {**FIGURES, "control": CONTROL}.items()
    ]
    factors = {"runtime": ["native", "apptainer"], "interconnect": "unshaped"}
    campaign = lab.run({"name": "container", "workloads": workloads, "factors": factors, "repeats": 1})
    runs = {(run["workload"], run["factors"]["runtime"]): run for run in campaign.runs}
    for name, figure in FIGURES.items():
        limit: tuple[Bound, float] = ("at most", 1.01) if figure.unit == "us" else ("at least", 0.99)
        yield _row(name, figure, runs[name, "apptainer"], runs[name, "native"], *limit)
    yield _row(
        "control, 3% more rows", CONTROL, runs["control", "native"], runs["cg", "native"], "at least", 1.01
    )


def rows() -> Iterator[Row]:
    with fresh_lab() as lab:
        yield from measure(lab)
