"""Records a thousand runs of one configuration on the lab: `python -m bench.real_noise quiet`, or `disturbed`.

The simulation deals the timings out to made-up levels. Leave the machine alone while `quiet` is recorded.
"""

import json
import multiprocessing
import random
import sys
import time

from bench.cluster import Deployment, fresh_lab, measurement
from bench.simulation import RECORDED

RUNS_PER_BLOCK, BLOCKS = 50, 20
WORKLOAD = {"name": "cg", "size": "smoke", "parameters": {"cells": "40x40x40"}}
MEAN_BURST_SECONDS, MEAN_PAUSE_SECONDS = 1, 3


def _disturb() -> None:
    """Competes for a core in bursts, as a daemon or a neighbour's job would."""
    chance = random.Random(0)
    while True:
        time.sleep(chance.expovariate(1 / MEAN_PAUSE_SECONDS))
        end = time.monotonic() + chance.expovariate(1 / MEAN_BURST_SECONDS)
        while time.monotonic() < end:
            pass


def _timings(lab: Deployment) -> list[float]:
    """Nothing reads the variable. Its levels put many runs in one block."""
    factors = {"interconnect": "unshaped", "env.UNUSED": list(range(RUNS_PER_BLOCK))}
    planned = lab.plan({"name": "noise", "workloads": WORKLOAD, "factors": factors, "repeats": BLOCKS})
    lab.submit(planned)
    runs = sorted(lab.finish(planned, 3600).runs, key=lambda run: run["started"])
    return [measurement(run, "time")["value"] for run in runs]


def main(arguments: list[str]) -> int:
    if arguments not in (["quiet"], ["disturbed"]):
        print(__doc__, file=sys.stderr)
        return 2
    with fresh_lab() as lab:
        if arguments == ["disturbed"]:
            multiprocessing.Process(target=_disturb, daemon=True).start()
        recorded = {"workload": WORKLOAD, "seconds": _timings(lab)}
    RECORDED.mkdir(exist_ok=True)
    (RECORDED / f"{arguments[0]}.json").write_text(json.dumps(recorded) + "\n")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
