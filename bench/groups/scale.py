"""Planning and following large campaigns, and the time that a block loses between runs."""

import itertools
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.cluster import fresh_lab
from bench.cost import cost
from bench.harness import Row, against_limit
from bench.synthetic import write_sized
from shakedown.paths import ROOT

REPEATS = 3


def _plan(scratch: Path, runs: int, seconds: float) -> Iterator[Row]:
    factors = {"interconnect": ["ib", "tcp"], "nodes": [2, 4, 8, 16, 32], "env.X": list(range(runs // 200))}
    study, site = scratch / "study.yml", ROOT / "inventories/example/site.json"
    study.write_text(
        json.dumps({"name": "large", "workloads": ["pingpong", "cg"], "factors": factors, "repeats": 10})
    )
    costs = [
        cost("plan", study, "--site", site, "--out", scratch / f"plan-{runs}-{n}") for n in range(REPEATS)
    ]
    yield against_limit(
        f"plan: time, {runs:,} runs", "s", [each.seconds for each in costs], "at most", seconds
    )
    yield against_limit(
        f"plan: memory, {runs:,} runs", "MB", [each.megabytes for each in costs], "at most", 500
    )


def rows() -> Iterator[Row]:
    yield against_limit("--help", "s", [cost("--help").seconds for _ in range(5)], "at most", 0.2)
    with tempfile.TemporaryDirectory() as scratch:
        yield from _plan(Path(scratch), 10_000, 1)
        yield from _plan(Path(scratch), 100_000, 8)
        campaign = write_sized(Path(scratch, "done"), 100_000)
        seconds = [cost("status", campaign).seconds for _ in range(REPEATS)]
        yield against_limit("status: time, 100,000 runs", "s", seconds, "at most", 3)
    with fresh_lab() as lab:
        factors = {"interconnect": "unshaped", "env.X": list(range(10))}
        runs = lab.run(
            {"name": "gaps", "workloads": "barrier", "size": "smoke", "factors": factors, "repeats": 1}
        ).runs
    gaps = [
        after["started"] - before["started"] - before["seconds"] for before, after in itertools.pairwise(runs)
    ]
    yield against_limit("block: from one run's end to the next one's start", "s", gaps, "at most", 1)
