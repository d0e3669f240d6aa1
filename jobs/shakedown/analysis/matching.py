"""Which group is the baseline of which, and which of their runs pair up."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import median

from shakedown.analysis.groups import RunGroup
from shakedown.core import formatting
from shakedown.core.results import BlockAttempt

Blocks = Sequence[BlockAttempt | None]

_MOST_TIED = 4


@dataclass(frozen=True)
class Match:
    level: str
    group: RunGroup | None
    base: RunGroup | None
    tied: tuple[str, ...] = ()  # Factors that change along with the compared one.


def _keyed(
    groups: Sequence[RunGroup], without: Collection[str]
) -> dict[frozenset[tuple[str, str]], RunGroup]:
    return {
        frozenset(item for item in group.factors.items() if item[0] not in without): group for group in groups
    }


def _tied(
    groups: Sequence[RunGroup], bases: Sequence[RunGroup], by: str, crossed: Collection[str]
) -> tuple[str, ...]:
    """The factors that change along with `by`, as the node count can with a layout.

    They are the fewest that must be ignored for the groups to find a baseline, without merging any two groups.
    """
    if _keyed(groups, [by]).keys() & _keyed(bases, [by]).keys():
        return ()
    from shakedown.core import factors  # Most comparisons end above, and start sooner without it.

    both = [*groups, *bases]
    names = dict.fromkeys(
        name for group in both for name in group.factors if name != by and name not in crossed
    )
    varying = [name for name in names if len({group.factors.get(name) for group in both}) > 1]
    if (
        by not in factors.SCALE and not factors.find(by).sets_problem
    ):  # Then both sides must solve one problem.
        varying = [name for name in varying if not factors.find(name).sets_problem]
    # A factor whose levels the two sides never share must go in any case.
    apart = [
        name
        for name in varying
        if not {group.factors.get(name) for group in groups} & {base.factors.get(name) for base in bases}
    ]
    rest = [name for name in varying if name not in apart]
    for count in range(_MOST_TIED):
        matched = {}
        for more in combinations(rest, count):
            aside = (*apart, *more)
            ours, theirs = _keyed(groups, [by, *aside]), _keyed(bases, [by, *aside])
            if len(ours) == len(groups) and len(theirs) == len(bases):
                matched[aside] = len(ours.keys() & theirs.keys())
        if any(matched.values()):
            return max(matched, key=matched.__getitem__)
    return ()


def matches(
    groups: Sequence[RunGroup], by: str, levels: Sequence[str], baseline: str, crossed: Collection[str]
) -> Iterator[Match]:
    """Every group of one workload beside its baseline, and those of either side that have no counterpart.

    `crossed` are the factors that the study varies on their own, which are never taken as tied.
    """
    at_level: dict[str | None, list[RunGroup]] = {}
    for group in groups:
        at_level.setdefault(group.factors.get(by), []).append(group)
    if by in crossed and len(at_level) == 1:  # The study runs this workload at one level only.
        return
    bases = at_level.get(baseline, [])
    for level in levels:
        if level != baseline:
            ours = at_level.get(level, [])
            tied = _tied(ours, bases, by, crossed) if ours and bases else ()
            own, theirs = _keyed(ours, [by, *tied]), _keyed(bases, [by, *tied])
            for key in sorted(theirs | own, key=_in_order):
                yield Match(level, own.get(key), theirs.get(key), tied)


def _in_order(levels: frozenset[tuple[str, str]]) -> list[object]:
    return [(name, formatting.natural(level)) for name, level in sorted(levels)]


@dataclass(frozen=True)
class Lineup:
    """The samples of the two sides, each a list of the runs (by place in their group) that make it."""

    ours: list[list[int]]
    theirs: list[list[int]]
    paired: bool


def _by_block(blocks: Blocks, places: Collection[int]) -> dict[BlockAttempt | int, list[int]]:
    grouped = {blocks[place] or place: [place] for place in places}
    if len(grouped) < len(places):
        grouped = {block: [] for block in grouped}
        for place in places:
            grouped[blocks[place] or place].append(place)
    return grouped


def line_up(
    blocks: Blocks, places: Collection[int], base_blocks: Blocks, base_places: Collection[int]
) -> Lineup:
    """Pair by block, unless that would leave a single pair or waste most of the smaller side.

    Runs of one block share their nodes, so they make one sample, unless their side has no other block.
    """
    ours, theirs = _by_block(blocks, places), _by_block(base_blocks, base_places)
    shared = [block for block in ours if isinstance(block, tuple) and block in theirs]
    lone = len(shared) == len(places) == len(base_places) == 1
    if lone or (len(shared) >= 2 and 2 * len(shared) >= min(len(ours), len(theirs))):
        return Lineup([ours[block] for block in shared], [theirs[block] for block in shared], True)
    return Lineup(
        list(ours.values()) if len(ours) > 1 else [[place] for place in places],
        list(theirs.values()) if len(theirs) > 1 else [[place] for place in base_places],
        False,
    )


def sample_values(samples: Sequence[Sequence[int]], values: Mapping[int, float]) -> list[float]:
    return [values[runs[0]] if len(runs) == 1 else median(values[run] for run in runs) for runs in samples]
