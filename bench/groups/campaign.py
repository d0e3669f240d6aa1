"""A long campaign of real MPI runs through the lab, of which none may be lost."""

from collections.abc import Iterator

from bench.cluster import Deployment, fresh_lab
from bench.harness import Row, against_limit

LEVELS, BLOCKS = 50, 20


def measure(lab: Deployment) -> Iterator[Row]:
    barrier = {"name": "barrier", "size": "smoke", "parameters": {"seconds": 0.001}}
    factors = {"runtime": "native", "interconnect": "unshaped", "env.X": list(range(LEVELS))}
    planned = lab.plan({"name": "thousand", "workloads": barrier, "factors": factors, "repeats": BLOCKS})
    lab.submit(planned)
    campaign = lab.finish(planned, 3600)
    done = {run["run"] for run in campaign.runs if run["status"] == "ok"}
    faults = sum(run["run"] not in done for run in campaign.planned()) + len(campaign.superseded)
    name = f"campaign: of {LEVELS * BLOCKS:,} runs, recorded once and ok"
    yield against_limit(name, "runs", [LEVELS * BLOCKS - faults], "at least", LEVELS * BLOCKS)


def rows() -> Iterator[Row]:
    with fresh_lab() as lab:
        yield from measure(lab)
