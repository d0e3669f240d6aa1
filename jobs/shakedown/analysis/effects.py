"""A level's effect on a primary metric, pooled over the settings of the other factors."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from shakedown.analysis import pooling
from shakedown.analysis.comparison import Comparison, Effect, Pooled, Side
from shakedown.analysis.estimate import Estimate, estimate
from shakedown.analysis.failures import Losses
from shakedown.analysis.groups import MetricKey
from shakedown.analysis.settings import Setting, judged
from shakedown.analysis.verdicts import Standard
from shakedown.analysis.workload_runs import WorkloadRuns


def _varying(settings: Sequence[Setting]) -> list[str]:
    levels = [each.comparison.factors for each in settings]
    names = dict.fromkeys(name for each in levels for name in each)
    return [name for name in names if any(each.get(name) != levels[0].get(name) for each in levels)]


def _together(sides: Sequence[Side]) -> Side:
    left_out: Counter[str] = Counter()
    for side in sides:
        left_out.update(side.left_out)
    first = sides[0].factors
    return Side(
        None,
        sum(side.used for side in sides),
        dict(left_out),
        sum(side.unknown_proofs for side in sides),
        {name: level for name, level in first.items() if all(s.factors.get(name) == level for s in sides)},
    )


def _losses(settings: Sequence[Setting]) -> tuple[Losses, Losses]:
    return Losses.total(each.losses[0] for each in settings), Losses.total(
        each.losses[1] for each in settings
    )


def _failing(settings: Sequence[Setting]) -> tuple[bool, bool]:
    """Whether the level, and the baseline, is not to be relied on: overall, or in any one setting."""
    cases = [_losses(settings), *(each.losses for each in settings)]
    return (
        cases[0][0].flatter(cases[0][1])
        or any(ours.clearly_exceed(theirs) for ours, theirs in cases)
        or any("zeros" in each.comparison.remarks for each in settings),
        cases[0][1].flatter(cases[0][0]) or any(theirs.clearly_exceed(ours) for ours, theirs in cases),
    )


def _contradicts(setting: Comparison, pooled: Comparison) -> bool:
    if setting.verdict in ("undecided", pooled.verdict):
        return False
    assert pooled.ratio
    return setting.verdict != "same" or (
        abs(pooled.ratio - 1) > pooled.margin and pooled.verdict != "undecided"
    )


class LevelSettings:
    """The comparisons of one level with its baseline, for one metric of one workload."""

    def __init__(self, workload: WorkloadRuns, metric: MetricKey | None, settings: Sequence[Setting]) -> None:
        self._workload, self._metric, self._settings = workload, metric, settings
        self._poolable = [each for each in settings if each.pair and not each.comparison.often_slower]
        self._witnesses = 1
        self._estimates: dict[tuple[Setting, ...], Estimate] = {}
        self._judged: dict[tuple[Setting, ...], Comparison] = {}

    def _estimate(self, settings: Sequence[Setting]) -> Estimate:
        if len(settings) == 1 and settings[0].estimate:
            return settings[0].estimate
        if (key := tuple(settings)) not in self._estimates:
            assert self._metric
            pairs = [each.pair for each in settings if each.pair]
            self._estimates[key] = estimate(pairs, self._workload.model(self._metric)[1], self._witnesses)
        return self._estimates[key]

    def _standard(self, settings: Sequence[Setting]) -> Standard:
        """The parts of a split effect divide its allowance."""
        assert self._metric
        whole = self._workload.standard(self._metric, pooled=len(settings) > 1)
        return (
            replace(whole, share=whole.share * len(settings) / len(self._poolable)) if settings[1:] else whole
        )

    def throughout(self) -> Estimate | None:
        return self._estimate(self._poolable) if self._poolable else None

    def _pooled(self, settings: Sequence[Setting]) -> Comparison:
        if (key := tuple(settings)) not in self._judged:
            self._judged[key] = self._judge(settings)
        return self._judged[key]

    def _judge(self, settings: Sequence[Setting]) -> Comparison:
        assert self._metric
        rows = [each.comparison for each in settings]
        losses = _losses(settings)
        draft = replace(
            rows[0],
            level_side=_together([each.sides[0] for each in settings]),
            baseline_side=_together([each.sides[1] for each in settings]),
            remarks={},
            paired=all(row.paired for row in rows),
            newly_failing=any(row.newly_failing for row in rows),
            flags={name: text for row in rows for name, text in row.flags.items()},
            differences=tuple({found.what: found for row in rows for found in row.differences}.values()),
        )
        return judged(draft, self._metric, self._estimate(settings), self._standard(settings), losses)

    def _is_contradicted(self, settings: Sequence[Setting]) -> bool:
        decided = [each.comparison for each in settings if each.comparison.verdict != "undecided"]
        pooled = self._pooled(settings) if decided else None
        return pooled is not None and any(_contradicts(each, pooled) for each in decided)

    def _effect(self, settings: Sequence[Setting], names: Sequence[str]) -> Effect:
        first = settings[0].comparison
        overall = self._pooled(settings) if len(settings) > 1 else first
        if len(settings) > 1:
            assert overall.ratio and overall.low and overall.high
            pooled = Pooled(
                tuple(_varying(settings)), overall.ratio, overall.low, overall.high, overall.verdict
            )
            for each in settings:
                each.comparison = each.comparison.but(pooled=pooled)
        point = list(first.factors)[len(first.factors) - len(first.at) :]
        factors: Mapping[str, str] = {
            name: level for name, level in first.factors.items() if name in names or name in point
        }
        has_interval = self._metric and settings[0].pair
        return Effect(
            replace(overall, factors=factors),
            tuple(each.comparison for each in settings),
            *_failing(settings),
            self._estimate(settings) if has_interval else None,
            self._standard(settings) if self._metric else None,
        )

    def effects(self, witnesses: int) -> Iterator[Effect]:
        """A setting that has no interval, or is often far slower, is an effect of its own."""
        if witnesses != self._witnesses:
            self._witnesses, self._estimates = witnesses, {}
        if self._poolable:
            margin = self._poolable[0].comparison.margin
            # Where only some settings are pooled, the effect is labelled with what those have in common.
            common = [name for name in _varying(self._settings) if name not in _varying(self._poolable)]
            for settings, names in pooling.pool(
                self._poolable, self._estimate, self._is_contradicted, margin
            ):
                yield self._effect(settings, [*common, *names])
        names, poolable = tuple(_varying(self._settings)), set(self._poolable)
        yield from (self._effect([each], names) for each in self._settings if each not in poolable)


def of_factor(levels: Sequence[LevelSettings]) -> list[Effect]:
    witnesses = pooling.witnesses([found for each in levels if (found := each.throughout())])
    return [effect for each in levels for effect in each.effects(witnesses)]
