"""A saving of energy, said with what it costs in time."""

from __future__ import annotations

from collections.abc import Sequence

from shakedown.analysis import Effect
from shakedown.core import formatting, results
from shakedown.findings import names

MOST = 5  # Sentences.


def _amount(effect: Effect) -> tuple[str, bool]:
    """How far the level's value is from the baseline's, and whether it is the greater."""
    times = names.quotient(effect.overall, effect.overall.ratio or 1)
    return formatting.share(abs(times - 1), 2 if abs(times - 1) >= 0.1 else 1), times > 1


def _cost(time: Effect) -> str:
    amount, is_more = _amount(time)
    if time.overall.verdict == "same":
        return "in the same time"
    about = "about " * (time.overall.verdict == "undecided")
    return f"for {about}{amount} more time" if is_more else f"and {about}{amount} less time"


def _least(effects: Sequence[Effect], metric: str) -> Effect | None:
    """The level with least of it, among those that are shown to have less than the baseline."""
    found = (
        e
        for e in effects
        if e.overall.metric == metric and e.overall.verdict == "better" and not e.level_fails
    )
    return max(found, key=lambda each: each.overall.ratio or 1, default=None)


def _sentence(effects: Sequence[Effect], prefix: str) -> str:
    """Of one workload and one factor. Empty unless a level saves energy."""
    if not (saving := _least(effects, prefix + results.ENERGY)):
        return ""
    own = saving.overall
    times = (
        each
        for each in effects
        if (each.overall.metric, each.overall.level) == ("time", own.level)
        and each.overall.ratio
        and each.overall.factors.items() <= own.factors.items()
    )
    if not (time := next(times, None)):
        return ""
    text = (
        f"For {own.workload}{names.where(own.factors)}, {names.level(own)} uses {_amount(saving)[0]} less "
        f"{'CPU ' * bool(prefix)}energy {_cost(time)}, compared with {own.baseline} ({names.values(own)}); "
    )
    if not (product := _least(effects, prefix + results.ENERGY_DELAY)):
        return text + "no level is shown to lower its energy-delay."
    where = names.where(product.overall.factors)
    return (
        text
        + f"its energy-delay is least with {names.level(product.overall)}{where}, {_amount(product)[0]} lower."
    )


def trade_offs(effects: Sequence[Effect]) -> tuple[list[str], list[Effect]]:
    """Their sentences, and the effects that those leave to be said: gains in time, failures, and other workloads'."""
    groups: dict[tuple[str, str], list[Effect]] = {}
    for each in effects:
        groups.setdefault((each.overall.workload, each.overall.by), []).append(each)
    found = {key: _sentence(own, "") or _sentence(own, results.OF_CPUS) for key, own in groups.items()}
    said = dict([item for item in found.items() if item[1]][:MOST])

    def is_left(each: Effect) -> bool:
        own = each.overall
        is_gain = own.metric not in results.ENERGY_METRICS and own.verdict == "better"
        is_troubled = each.level_fails or each.baseline_fails or own.often_slower or own.ratio is None
        return (own.workload, own.by) not in said or is_gain or is_troubled

    return list(said.values()), list(filter(is_left, effects))
