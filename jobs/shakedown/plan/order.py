"""The order of the runs in a block.

A block's first run, and a workload's first, are often slower than the rest. So each level takes those places
equally often, and everything else is left to chance.
"""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Protocol, TypeVar

from shakedown.core.schema import PlannedRun


class _Configuration(Protocol):
    @property
    def workload(self) -> str: ...

    @property
    def factors(self) -> Mapping[str, str]: ...


Each = TypeVar("Each", bound=_Configuration)


class Order:
    """Orders blocks one after another. `earlier` are the runs of those that were planned before."""

    def __init__(self, chance: random.Random, earlier: Iterable[PlannedRun] = ()) -> None:
        self._chance = chance
        self._turns: Counter[object] = Counter()
        for _, block in groupby(earlier, itemgetter("block")):
            for place, (workload, runs) in enumerate(groupby(block, itemgetter("workload"))):
                self._count(workload, next(runs)["factors"], opens_block=not place)

    def _count(self, workload: str, factors: Mapping[str, str], opens_block: bool) -> None:
        self._turns.update((workload, level) for level in (*factors.items(), frozenset(factors.items())))
        if opens_block:
            self._turns.update([workload, *((workload, level, "opens") for level in factors.items())])

    def _times_first(self, each: _Configuration, opens_block: bool) -> tuple[int, int, int]:
        turns, workload, levels = self._turns, each.workload, each.factors.items()
        return (
            sum(turns[workload, level] for level in levels),
            sum(turns[workload, level, "opens"] for level in levels) if opens_block else 0,
            turns[workload, frozenset(levels)],
        )

    def block(self, groups: Sequence[Sequence[Each]]) -> list[Each]:
        """Each group is one workload's configurations. They stay together, so that they run close in time."""
        shuffled = [self._chance.sample(group, len(group)) for group in groups if group]
        self._chance.shuffle(shuffled)
        opener = min(range(len(shuffled)), key=lambda at: self._turns[shuffled[at][0].workload])
        shuffled[0], shuffled[opener] = shuffled[opener], shuffled[0]
        for place, group in enumerate(shuffled):
            times = [self._times_first(each, not place) for each in group]
            first = times.index(min(times))
            group[0], group[first] = group[first], group[0]
            self._count(group[0].workload, group[0].factors, not place)
        return [each for group in shuffled for each in group]
