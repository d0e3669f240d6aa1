"""How far a level is from its baseline, on a log scale: in one setting, or on average over several.

The error is measured from block to block, so it includes whatever the runs of a block have in common. Few blocks
measure it poorly, so it is moderated by the scatter of the model's other runs, unless an F test finds that the two
differ. docs/statistics.md has the method, and its simulated and measured rates.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from operator import attrgetter, mul, sub
from typing import NamedTuple

from shakedown.analysis.accidents import most_accidents
from shakedown.analysis.distributions import f_above, t_beyond, t_limit, variance_limit
from shakedown.analysis.matching import Lineup
from shakedown.analysis.model import FittedRuns, Scatter

# The other runs count for this many degrees of freedom at most. That is what it is worth to know, at 97.5%, that a
# comparison's standard deviation is under twice theirs, and a few runs can show no more.
_BORROWED = 7
_DIFFERENT = 0.05  # The level of the F test.
_VARIES = 0.01  # Its level where other workloads show that the factor's effect is steady from block to block.
FIRST_RUN_COST = 0.25  # What running first may cost, where one side always did.


class _Series(NamedTuple):
    """Independent values: the differences in each block, or one side's values if the sides share no blocks."""

    blocks: Sequence[Hashable]
    deviations: list[float]  # From their mean. A baseline's have their sign turned.
    squares: float
    runs_each: int  # 2 for a difference.


class _Samples(NamedTuple):
    """What one setting contributes."""

    means: tuple[float, float]  # Of the level and the baseline.
    series: list[_Series]
    shift: list[float]  # The difference in the mean covariates.
    rounding_variance: float
    timer_doubt: float
    order_doubt: float
    used: tuple[int, int]
    is_in_scatter: bool  # Each sample is one run, and counts in the model's scatter.

    @property
    def weight(self) -> float:
        """The variance of the difference of the means, over that of a run."""
        return sum(each.runs_each / len(each.deviations) for each in self.series)


def _series(blocks: Sequence[Hashable], values: Sequence[float], runs_each: int) -> _Series:
    mean = sum(values) / len(values)
    deviations = [value - mean for value in values]
    return _Series(blocks, deviations, sum(map(mul, deviations, deviations)), runs_each)


class Pair:
    """A level's runs and its baseline's, in one setting of the other factors. Each side has two samples or more."""

    def __init__(self, level: FittedRuns, base: FittedRuns, lineup: Lineup) -> None:
        self.sides, self.lineup = (level, base), lineup
        self.runs = [list(chain.from_iterable(samples)) for samples in (lineup.ours, lineup.theirs)]
        self.far = [
            len(side.far and side.far.intersection(runs))
            for side, runs in zip(self.sides, self.runs, strict=True)
        ]
        self.accidents = [
            len(side.far and side.accidents.intersection(runs))
            for side, runs in zip(self.sides, self.runs, strict=True)
        ]
        self._made: dict[bool, _Samples] = {}

    def _without_accidents(self) -> list[list[list[int]]]:
        ours, theirs = (
            [[run for run in sample if run not in side.accidents] for sample in samples]
            for side, samples in zip(self.sides, (self.lineup.ours, self.lineup.theirs), strict=True)
        )
        if not self.lineup.paired:
            return [list(filter(None, ours)), list(filter(None, theirs))]
        whole = [(one, other) for one, other in zip(ours, theirs, strict=True) if one and other]
        return [[one for one, _ in whole], [other for _, other in whole]]

    def samples(self, set_aside: bool) -> _Samples:
        set_aside = set_aside and any(self.accidents)
        if set_aside not in self._made:
            kept = self._without_accidents() if set_aside else []
            is_enough = bool(kept) and min(map(len, kept)) > 1
            self._made[set_aside] = self._sample(
                kept if is_enough else [self.lineup.ours, self.lineup.theirs]
            )
        return self._made[set_aside]

    def _sample(self, samples: Sequence[list[list[int]]]) -> _Samples:
        values, blocks, covariates, firsts, used = [], [], [], [], []
        is_in_scatter, rounding_variance, timer_doubt = True, 0.0, 0.0
        for side, own in zip(self.sides, samples, strict=True):
            logs, runs = side.logs, list(chain.from_iterable(own))
            if len(runs) == len(own):
                values.append([logs[run] for run in runs])
            else:
                values.append([sum(logs[run] for run in sample) / len(sample) for sample in own])
            is_in_scatter &= len(runs) == len(own) and side.far.isdisjoint(runs)
            shared = [side.blocks[sample[0]] for sample in own]
            is_blocked = None not in shared and shared[0] != shared[1]
            blocks.append(shared if is_blocked else [(side, sample[0]) for sample in own])
            rows = [side.covariates[run] for run in runs] if side.covariates else []
            covariates.append([sum(column) / len(runs) for column in zip(*rows, strict=True)])
            firsts.append(len(side.first.intersection(runs)) / len(own))
            rounding_variance += (1e-7 if side.is_coarse else side.step) ** 2 / 12 / len(own)
            timer_doubt += side.step / 2 * side.is_coarse
            used.append(len(runs))
        ours, theirs = values
        if self.lineup.paired:
            series = [_series(blocks[0], list(map(sub, ours, theirs)), 2)]
        else:
            series = [_series(blocks[0], ours, 1), _series(blocks[1], [-value for value in theirs], 1)]
        return _Samples(
            (sum(ours) / len(ours), sum(theirs) / len(theirs)),
            series,
            [one - other for one, other in zip(*covariates, strict=True)],
            rounding_variance,
            timer_doubt,
            math.log1p(FIRST_RUN_COST) * (firsts[0] - firsts[1]) if sorted(firsts) == [0, 1] else 0,
            (used[0], used[1]),
            is_in_scatter,
        )


@dataclass(frozen=True)
class Estimate:
    """In log performance, so that a positive `value` is better than the baseline."""

    means: tuple[float, float]  # Of the level and the baseline.
    error: float
    freedom: float
    timer_doubt: float  # Two errors that more runs would not shrink: of a coarse timer...
    order_doubt: float  # ...and of one side's always running first.
    blocks: int
    used: tuple[int, int]
    accidents: tuple[int, int]  # Those that were set aside.
    # The probability that the settings would vary so much together from block to block, if they were independent.
    independence: float | None

    @property
    def value(self) -> float:
        return self.means[0] - self.means[1]

    @property
    def doubt(self) -> float:
        return self.timer_doubt + self.order_doubt

    @property
    def p(self) -> float:
        return t_beyond(self.freedom, max(abs(self.value) - self.doubt, 0) / self.error)

    def interval(self, miss: float) -> tuple[float, float]:
        """It misses the truth with probability `miss`."""
        reach = t_limit(self.freedom, miss) * self.error + self.doubt
        return self.value - reach, self.value + reach


class _Variance(NamedTuple):
    value: float
    freedom: float


def _by_stratum(series: Sequence[_Series]) -> list[_Variance]:
    """The variance of the sum of the series' means, in parts that share no block (a cluster-robust estimate)."""
    if len(series) == 1:
        count = len(series[0].deviations)
        return [_Variance(series[0].squares / count / (count - 1), count - 1)]
    strata: list[tuple[dict[Hashable, float], list[int]]] = []
    homes: dict[Hashable, int] = {}
    for blocks, alike in groupby(series, attrgetter("blocks")):
        rows = [each.deviations for each in alike]
        home = next((homes[block] for block in blocks if block in homes), len(strata))
        if home == len(strata):
            strata.append(({}, []))
        totals, freedoms = strata[home]
        freedoms += [len(blocks) - 1] * len(rows)
        scale = (len(blocks) * (len(blocks) - 1)) ** -0.5
        for block, deviation in zip(blocks, map(sum, zip(*rows, strict=True)), strict=True):
            homes[block] = home
            totals[block] = totals.get(block, 0.0) + scale * deviation
    return [
        _Variance(sum(total**2 for total in totals.values()), len(freedoms) / sum(1 / n for n in freedoms))
        for totals, freedoms in strata
    ]


def _added(parts: Sequence[_Variance]) -> _Variance:
    """Welch's degrees of freedom, for the worst case that one part's variance is at its upper 95% limit.

    Welch's own are too many when a noisy side looks quiet by luck, which is when false verdicts arise.
    """
    total = sum(part.value for part in parts)
    if len(parts) == 1 or not (total**2):
        return _Variance(total, min(part.freedom for part in parts))
    spread = sum(part.value**2 / part.freedom for part in parts)
    freedom = total**2 / spread
    for value, own in parts:
        most = value * variance_limit(own, 0.05)
        freedom = min(freedom, (total - value + most) ** 2 / (spread + (most**2 - value**2) / own))
    return _Variance(total, freedom)


def _from_the_others(samples: _Samples, squares: float, freedom: int, unfitted: float) -> _Variance | None:
    """One setting's variance, as the other runs of a scatter would have it."""
    rest = freedom - unfitted * sum(len(each.deviations) - 1 for each in samples.series)
    squares -= sum(each.squares / each.runs_each for each in samples.series)
    is_known = samples.is_in_scatter and rest >= 1 and squares > 0
    return _Variance(samples.weight * squares / rest, rest) if is_known else None


def _moderated(own: _Variance, other: _Variance, most: float) -> _Variance:
    borrowed = min(other.freedom, most)
    freedom = own.freedom + borrowed
    return _Variance((own.freedom * own.value + borrowed * other.value) / freedom, freedom)


def _of_one_setting(own: _Variance, samples: _Samples, scatter: Scatter, unfitted: float) -> _Variance:
    is_apart = scatter.has_blocks and len(samples.series) > 1
    if is_apart:
        other = _from_the_others(samples, scatter.unblocked_squares, scatter.unblocked_freedom, unfitted)
    else:
        other = _from_the_others(samples, scatter.squares, scatter.freedom, unfitted)
    if not other:
        return own
    above = f_above(own.freedom, other.freedom, own.value / other.value)
    is_quieter, is_noisier = above > 1 - _DIFFERENT / 2, above < _DIFFERENT / 2
    # The sides may be quiet only because each fell into one of two modes that the other runs mix. They are then
    # further apart than those runs' standard deviation.
    may_be_modes = (samples.means[0] - samples.means[1]) ** 2 > other.value / samples.weight
    value, freedom = _moderated(own, other, _BORROWED)
    if is_apart:  # The other runs were in the same blocks, so they add no degrees of freedom.
        return _Variance(value, own.freedom) if is_quieter and may_be_modes else own
    return (
        own if is_noisier or (is_quieter and not may_be_modes) else _Variance(max(value, own.value), freedom)
    )


def _within_blocks(
    series: Sequence[_Series], strata: Sequence[_Variance], unfitted: float
) -> _Variance | None:
    """Several settings' variance, as it would be if the differences within a block were independent."""
    if any(each.runs_each == 1 for each in series):  # Unpaired, the runs of a block do share their nodes.
        return None
    counts = [len(each.deviations) for each in series]
    parts = [each.squares / n / (n - 1) for each, n in zip(series, counts, strict=True)]
    total = sum(parts)
    freedom, between = sum(counts) - len(counts), sum(part.freedom for part in strata)
    squares = total * freedom - sum(part.value for part in strata) * between
    if freedom - between < 1 or squares <= 0:
        return None
    # Settings that scatter unequally are worth fewer degrees of freedom: Satterthwaite's, in their unbiased form.
    worth = 1 / sum((part / total) ** 2 / (n + 1) for part, n in zip(parts, counts, strict=True)) - 2
    rest = max(min(worth, freedom) - between, 0)
    return _Variance(squares / (freedom - between) / unfitted, max(rest * unfitted, 1))


def _may_set_aside(pairs: Sequence[Pair]) -> bool:
    """Either both sides lose their accidents or neither does, or the side with fewer would look faster."""
    return all(
        sum(pair.far[side] for pair in pairs) <= most_accidents(sum(len(pair.runs[side]) for pair in pairs))
        for side in (0, 1)
    )


def estimate(pairs: Sequence[Pair], scatter: Scatter, witnesses: int = 1) -> Estimate:
    """The mean over the settings. `witnesses` is what `pooling.witnesses` finds for the factor."""
    count, set_aside = len(pairs), any(any(pair.accidents) for pair in pairs) and _may_set_aside(pairs)
    samples = [pair.samples(set_aside) for pair in pairs]
    series = [each for sample in samples for each in sample.series]
    strata = _by_stratum(series)
    # The slopes took their share of the degrees of freedom, and of the squares, from every series alike.
    unfitted = scatter.freedom / (scatter.freedom + scatter.slopes) if scatter.slopes else 1
    variance, freedom = _added(strata)
    own = _Variance(variance / unfitted, max(freedom * unfitted, 1))

    independence = None
    if count == 1:
        own = _of_one_setting(own, samples[0], scatter, unfitted)
    elif witnesses and (other := _within_blocks(series, strata, unfitted)):
        independence = f_above(own.freedom, other.freedom, own.value / other.value)
        if independence > (_DIFFERENT / 2 if witnesses == 1 else _VARIES):
            variance, freedom = _moderated(own, other, _BORROWED * witnesses)
            own = _Variance(max(variance, own.value) if witnesses == 1 else variance, freedom)

    variance, freedom = own
    variance = max(variance, sum(each.rounding_variance for each in samples))
    if scatter.slopes:
        shifts = zip(*(each.shift for each in samples), strict=True)
        variance += scatter.squares / scatter.freedom * sum(sum(shift) ** 2 for shift in shifts)
    aside = [
        pair.accidents
        for pair, each in zip(pairs, samples, strict=True)
        if set_aside and sum(each.used) < sum(map(len, pair.runs))
    ]
    return Estimate(
        means=(
            sum(each.means[0] for each in samples) / count,
            sum(each.means[1] for each in samples) / count,
        ),
        error=math.sqrt(variance) / count,
        freedom=freedom,
        timer_doubt=sum(each.timer_doubt for each in samples) / count,
        order_doubt=abs(sum(each.order_doubt for each in samples)) / count,
        blocks=min(len(samples) for pair in pairs for samples in (pair.lineup.ours, pair.lineup.theirs)),
        used=(sum(each.used[0] for each in samples), sum(each.used[1] for each in samples)),
        accidents=(sum(each[0] for each in aside), sum(each[1] for each in aside)),
        independence=independence,
    )
