"""An explanation of one difference. Everything in it goes from the faster side to the slower."""

from dataclasses import dataclass

from shakedown.analysis import Comparison
from shakedown.profiles.split import TimePart

CAUSES = {
    "latency": "network latency",
    "link-bandwidth": "link bandwidth",
    "os-noise": "other work on the cores (OS noise)",
    "memory-bandwidth": "memory bandwidth",
    "frequency": "processor frequency",
    "page-faults": "page faults",
    "imbalance": "load imbalance",
    "packet-loss": "packet loss",
}


@dataclass(frozen=True)
class Evidence:
    cause: str
    what: str
    unit: str
    faster: float  # Medians over runs.
    slower: float
    runs: tuple[int, int]
    moved: bool  # It changed in the direction that costs time, by more than the runs scatter.


@dataclass(frozen=True)
class Cause:
    name: str  # A key of CAUSES.
    share: float  # The share of the extra time that it can account for.
    nodes: tuple[str, ...]  # The nodes that are affected; empty if all are.
    detail: str


@dataclass(frozen=True)
class Change:
    """Seconds of the mean rank, in one phase and MPI call or in all."""

    part: TimePart | None  # None for a phase that the workload timed itself.
    phase: str | None  # None for all phases, and empty for outside them.
    function: str
    message_bytes: float | None
    faster: float
    slower: float

    @property
    def extra(self) -> float:
        return self.slower - self.faster


@dataclass(frozen=True)
class Explanation:
    comparison: Comparison
    faster: str  # The two levels.
    slower: str
    slowdown: float
    extra_seconds: float | None  # By the profiles if there is a split, or else by the timed runs.
    parts: tuple[Change, ...]  # Computing, waiting and communication. Empty without profiles.
    changes: tuple[Change, ...]  # The largest first.
    evidence: tuple[Evidence, ...]
    causes: tuple[Cause, ...]  # The largest first. Empty if it is unexplained.
    gaps: tuple[str, ...]  # What was not looked at, and how to get it.

    def share(self, change: Change) -> float | None:
        return change.extra / self.extra_seconds if self.extra_seconds else None
