"""The site's mix of applications, in words."""

from __future__ import annotations

from shakedown.analysis.mix import NAME, UNIT, Figure, Mix
from shakedown.core import formatting
from shakedown.findings import names

_MOST = 3  # Sentences.


def _setting(each: Figure) -> dict[str, str]:
    """Its levels of the factors that it does not compare."""
    return {factor: level for factor, level in each.factors.items() if factor != each.by}


def sentence(each: Figure) -> str:
    if each.value is None:
        lacking = formatting.series(each.lacking)
        return f"The mix has no figure{names.where(each.factors)}: it lacks a time of {lacking}."
    write = formatting.ratio if each.by else formatting.number
    interval = (
        "on single runs" if each.low is None else f"95% interval {write(each.low)} to {write(each.high)}"
    )
    if not each.by:
        return f"The mix makes {write(each.value)} {UNIT}{names.where(_setting(each))} ({interval})."
    level = names.level_of(each.by, each.factors[each.by])
    return (
        f"The mix runs {write(each.value)} times as fast per node with {level} as with {each.baseline}"
        f"{names.where(_setting(each))} ({interval})."
    )


def summary(mix: Mix) -> list[str]:
    """The baseline's figure, and the best ratios to it."""
    ranked = sorted(mix.ratios, key=lambda each: -(each.value or 0)) if mix.figures[0].value else []
    return list(map(sentence, [mix.figures[0], *ranked][:_MOST]))


def as_object(each: Figure) -> dict[str, object]:
    own: dict[str, object] = {"value": each.value, "unit": UNIT}
    if each.by:
        own = {"by": each.by, "level": each.factors[each.by], "baseline": each.baseline, "ratio": each.value}
    return {
        "workload": NAME,
        "factors": _setting(each),
        **own,
        "low": each.low,
        "high": each.high,
        "text": sentence(each),
    }
