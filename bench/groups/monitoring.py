"""What monitoring costs the runs, and how soon a result can be queried.

This is the worst case: the lab scrapes every second, and its Prometheus shares the ranks' cores.
"""

import random
import time
from collections.abc import Iterator
from functools import partial

from bench.cluster import Deployment, fresh_lab, measurement, prometheus, shell, wait_until
from bench.harness import Row, against_limit, paired
from shakedown.core.schema import Run

PAIRS = 12
WORKLOADS = [
    {"name": "cg", "parameters": {"cells": "64x64x64", "solves": 3}},
    {"name": "allreduce", "parameters": {"seconds": 2, "min_bytes": 8, "max_bytes": 8}},
]
PROJECTED_NODES = 5000
BYTES_A_SAMPLE = 2  # The upper end of what Prometheus' manual gives.


def _block(lab: Deployment, name: str) -> list[Run]:
    study = {"name": name, "workloads": WORKLOADS, "factors": {"interconnect": "unshaped"}, "repeats": 1}
    return sorted(lab.run(study).runs, key=lambda run: run["workload"])


def _overheads(lab: Deployment) -> Iterator[Row]:
    """Exporters work only when they are scraped, so pausing Prometheus turns all of it off."""
    server, order = shell("pgrep", "--exact", "prometheus").strip(), random.Random(0)
    blocks: dict[str, list[list[Run]]] = {"CONT": [], "STOP": []}
    for _ in range(PAIRS):
        for signal in order.sample(list(blocks), 2):
            shell("kill", f"-{signal}", server)
            blocks[signal].append(_block(lab, "overhead"))
    shell("kill", "-CONT", server)
    for index, (name, metric) in enumerate((("allreduce", "latency"), ("cg", "time"))):
        on, off = ([measurement(runs[index], metric) for runs in blocks[signal]] for signal in blocks)
        values = [[each["value"] for each in side] for side in (on, off)]
        yield paired(f"monitoring on: {name}", on[0]["unit"], values[0], "off", values[1], "at most", 1.005)


def _seconds_to_query(lab: Deployment, name: str) -> float:
    last = max(_block(lab, name), key=lambda run: run["started"])
    wait_until(
        partial(prometheus, f'shakedown_result{{campaign=~"{name}-.*",run="{last["run"]}"}}'), "a result"
    )
    return time.time() - last["started"] - last["seconds"]


def rows() -> Iterator[Row]:
    with fresh_lab("monitoring") as lab:
        delays = [_seconds_to_query(lab, f"delay{index}") for index in range(3)]
        yield against_limit("monitoring: from a run's end to its result", "s", delays, "at most", 10)
        series = int(prometheus('count({node="n1"})')[0]["value"][1])
        daily_mb = series * BYTES_A_SAMPLE * 86400 / 15 / 1e6
        print(
            f"monitoring: {series} series a lab node, {daily_mb:.1f} MB a day at a scrape every 15 s; on "
            f"{PROJECTED_NODES:,} such nodes, {series * PROJECTED_NODES:,} series and "
            f"{daily_mb * PROJECTED_NODES / 1e3:.0f} GB"
        )
        yield from _overheads(lab)
