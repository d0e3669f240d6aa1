"""What weighs against a level besides its typical value: runs that fail, measure nothing or are far slower."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from shakedown.analysis.accidents import most_accidents
from shakedown.analysis.distributions import more_often
from shakedown.analysis.groups import MetricKey, RunGroup
from shakedown.analysis.model import FittedRuns
from shakedown.core.schema import Run
from shakedown.core.units import is_time

LOST = ("failed", "timeout", "truncated")  # An invalid run ended, and its label was wrong.
_CLEARLY = 0.01


class Losses(NamedTuple):
    tried: int = 0
    not_ok: int = 0
    lost: int = 0

    @classmethod
    def of(cls, group: RunGroup) -> Losses:
        if not group.not_ok:
            return cls(len(group.runs))
        not_ok = group.not_ok.total()
        return cls(not_ok + len(group.runs), not_ok, sum(group.not_ok[status] for status in LOST))

    @classmethod
    def total(cls, parts: Iterable[Losses]) -> Losses:
        return cls(*map(sum, zip(*parts, strict=True)))

    @classmethod
    def among(cls, runs: Collection[Run]) -> Losses:
        statuses: list[str] = [run["status"] for run in runs]
        return cls(len(runs), len(runs) - statuses.count("ok"), sum(map(statuses.count, LOST)))

    @property
    def exceed_accidents(self) -> bool:
        """Every run was lost, or more than accidents explain."""
        return self.lost > most_accidents(self.tried) or 0 < self.lost == self.tried

    def clearly_exceed(self, other: Losses) -> bool:
        """None of its runs is ok and some of the other's are, or Fisher's test finds that more are not."""
        if not self.not_ok or other.not_ok == other.tried:
            return False
        is_total = self.not_ok == self.tried
        return is_total or more_often(self.not_ok, self.tried, other.not_ok, other.tried) < _CLEARLY

    def are_new(self, baseline: Losses) -> bool:
        return bool(self.not_ok and baseline.tried and not baseline.not_ok) or self.clearly_exceed(baseline)

    def flatter(self, other: Losses) -> bool:
        """Whether the runs that ended may make the side look faster than it is, since the slow ones did not."""
        return self.lost > most_accidents(self.tried) and self.lost * other.tried > other.lost * self.tried


def zeros(metric: MetricKey, ours: Collection[float], theirs: Collection[float]) -> int:
    """How many values fell to zero, if that is no gain: a count of errors may, and a rate or a time may not."""
    if not (ours and theirs) or min(theirs) <= 0 or (metric.better == "lower" and not is_time(metric.unit)):
        return 0
    return sum(value <= 0 for value in ours)


class SlowRuns(NamedTuple):
    ours: int
    theirs: int
    p: float


def slow_runs(level: FittedRuns, base: FittedRuns) -> SlowRuns | None:
    """How many runs of each side are as slow as the level's slow group, or as its accidents."""
    if not (level.two_groups or level.far):
        return None
    ordered = sorted(level.logs.values())
    middle = ordered[len(ordered) // 2]
    count = len(level.two_groups.slow) if level.two_groups else sum(level.logs[r] < middle for r in level.far)
    if not count:
        return None
    boundary = (ordered[count - 1] + ordered[count]) / 2
    theirs = sum(value < boundary for value in base.logs.values())
    return SlowRuns(count, theirs, more_often(count, len(ordered), theirs, len(base.logs)))
