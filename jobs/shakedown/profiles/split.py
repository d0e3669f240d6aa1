"""Split a run's time into computing, waiting for late ranks, and communication.

No rank can finish before the one that computes longest. So the gap between that rank's computing and the mean
rank's is waiting, and the rest of the time in MPI counts as communication. Totals don't show ranks that take
turns at being late, so the waiting is a lower bound.
"""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, NamedTuple

from shakedown.core.profile import Profile
from shakedown.profiles.calls import time_by_rank

TimePart = Literal["computing", "waiting", "moving"]
PARTS: dict[TimePart, str] = {
    "computing": "computing",
    "waiting": "waiting for late ranks",
    "moving": "communication",
}


class SplitKey(NamedTuple):
    part: TimePart
    phase: str
    function: str  # Empty for computing.


@dataclass(frozen=True)
class Split:
    seconds: dict[SplitKey, float]  # Of the mean rank. They add up to its wall time.
    message_bytes: dict[tuple[str, str], float]  # The mean size, by phase and function.
    compute_by_rank: list[float]


def split(profile: Profile) -> Split:
    compute = [rank.compute_seconds for rank in time_by_rank(profile)]
    latest = compute.index(max(compute))
    phases = profile["phases"]
    # The waiting is where the others spent longer in MPI than the latest rank did.
    excess = [max(fmean(phase["mpi_seconds"]) - phase["mpi_seconds"][latest], 0.0) for phase in phases]
    waiting_share = min((compute[latest] - fmean(compute)) / sum(excess), 1.0) if any(excess) else 0.0
    seconds: dict[SplitKey, float] = defaultdict(float)
    sizes: dict[tuple[str, str], float] = {}
    for phase, longer in zip(phases, excess, strict=True):
        name, in_mpi, waiting = phase["name"], fmean(phase["mpi_seconds"]), waiting_share * longer
        seconds[SplitKey("computing", name, "")] = max(fmean(phase["seconds"]) - in_mpi, 0.0)
        in_calls = sum(cell["seconds"] for cell in phase["cells"])
        volumes: dict[str, list[int]] = defaultdict(lambda: [0, 0])
        for cell in phase["cells"]:
            share = cell["seconds"] / in_calls if in_calls else 0.0
            seconds[SplitKey("waiting", name, cell["function"])] += share * waiting
            seconds[SplitKey("moving", name, cell["function"])] += share * (in_mpi - waiting)
            volumes[cell["function"]][0] += cell["bytes"]
            volumes[cell["function"]][1] += cell["messages"]
        sizes |= {(name, call): volume / count for call, (volume, count) in volumes.items() if count}
    return Split(dict(seconds), sizes, compute)
