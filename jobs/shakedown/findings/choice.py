"""Which configuration to use.

A level replaces its baseline only if, beside the other chosen levels, it is established as better somewhere, and is
worse or unreliable nowhere. Of the configurations that pass, the one with the greatest mean gain is chosen. Where a
workload has an energy-delay, that stands for its time and its energy.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from shakedown.analysis import Effect
from shakedown.analysis.groups import CAMPAIGN
from shakedown.core import formatting, results
from shakedown.findings import names
from shakedown.findings.subject import Subject


@dataclass(frozen=True)
class Choice:
    levels: dict[str, str]
    sentence: str


def _helps(each: Effect) -> bool:
    return each.overall.verdict == "better" or each.baseline_fails


def _hurts(each: Effect) -> bool:
    return each.overall.verdict == "worse" or each.level_fails or each.overall.often_slower


def _deciding(effects: Sequence[Effect]) -> list[Effect]:
    weighed = {each.overall.workload for each in effects if _is_energy_delay(each)}
    return [each for each in effects if each.overall.workload not in weighed or _is_energy_delay(each)]


def _is_energy_delay(each: Effect) -> bool:
    return each.overall.metric.removeprefix(results.OF_CPUS) == results.ENERGY_DELAY


def _applying(effects: Iterable[Effect], beside: Mapping[str, str]) -> list[Effect]:
    return [
        each
        for each in effects
        if all(beside.get(name, own) == own for name, own in each.overall.factors.items())
    ]


class _Chooser:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self.baselines = {name: subject.analysis.question.baselines[name] for name in subject.choices}
        self._effects: dict[tuple[str, str], list[Effect]] = {}
        for each in _deciding(subject.effects):
            self._effects.setdefault((each.overall.by, each.overall.level), []).append(each)

    def applying(self, factor: str, level: str, beside: Mapping[str, str]) -> list[Effect]:
        return _applying(self._effects.get((factor, level), ()), beside)

    def _passes(self, levels: Mapping[str, str]) -> bool:
        changed = (
            self.applying(name, level, levels)
            for name, level in levels.items()
            if level != self.baselines[name]
        )
        return all(any(map(_helps, effects)) and not any(map(_hurts, effects)) for effects in changed)

    def _gain(self, levels: Mapping[str, str]) -> tuple[float, int]:
        """Over the baseline, by changing one factor after another. Each workload counts equally."""
        reached, total = dict(self.baselines), 0.0
        for name, level in levels.items():
            logs: dict[str, list[float]] = {}
            for each in self.applying(name, level, reached):
                if each.overall.ratio:
                    logs.setdefault(each.overall.workload, []).append(math.log(each.overall.ratio))
            total += sum(map(fmean, logs.values()))
            reached[name] = level
        return total, sum(levels[name] != baseline for name, baseline in self.baselines.items())

    def best(self) -> dict[str, str]:
        ran = dict.fromkeys(
            tuple(setting.level_side.factors.get(name, baseline) for name, baseline in self.baselines.items())
            for each in self._subject.effects
            for setting in each.settings
        )
        configurations = (dict(zip(self.baselines, levels, strict=True)) for levels in ran)
        return max(filter(self._passes, configurations), key=self._gain, default=self.baselines)

    def others(self, chosen: Mapping[str, str]) -> Iterator[tuple[str, str, list[Effect]]]:
        """The levels that were not chosen, though they are better than the baseline somewhere."""
        for name, level in self._effects:
            if chosen.get(name, level) != level and any(
                map(_helps, effects := self.applying(name, level, chosen))
            ):
                yield name, level, effects


def _reservations(subject: Subject, chooser: _Chooser, chosen: Mapping[str, str]) -> Iterator[str]:
    for name, level, effects in chooser.others(chosen):
        said = names.level(effects[0].overall)
        if chosen[name] != chooser.baselines[name]:
            effects = _applying(_deciding(subject.basis(name).against(name, chosen[name], [level])), chosen)
        if helped := dict.fromkeys(each.overall.workload for each in effects if _helps(each)):
            yield f"{said} is better for {formatting.series(helped, 3)}" + " in part" * any(
                _hurts(each) and each.overall.workload in helped for each in effects
            )
        elif not any(map(_hurts, effects)):
            yield f"{said} may be as good"


def choose(subject: Subject) -> Choice | None:
    """None if there is no choice to make, or no repeats to make it by."""
    if not subject.choices or subject.choices == [CAMPAIGN]:
        return None
    if not any(each.estimate or _helps(each) or _hurts(each) for each in subject.effects):
        return None
    chooser = _Chooser(subject)
    chosen = chooser.best()
    reservations = formatting.series(_reservations(subject, chooser, chosen), 3)
    if chosen != chooser.baselines:
        sentence = f"Use {formatting.levels(chosen)}"
    elif reservations:
        sentence = f"No level is best throughout: keep {formatting.levels(chosen)}"
    else:
        sentence = f"Keep {formatting.levels(chosen)}, since nothing is shown to beat it"
    if any(map(_is_energy_delay, subject.effects)):
        sentence = f"By energy-delay, {sentence[0].lower()}{sentence[1:]}"
    return Choice(chosen, f"{sentence}, though {reservations}." if reservations else f"{sentence}.")
