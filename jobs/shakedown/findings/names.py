"""What a sentence calls a level, a metric and an amount."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping

from shakedown.analysis import Comparison, selected
from shakedown.analysis.groups import CAMPAIGN, PROFILED
from shakedown.core import formatting
from shakedown.core.units import is_time
from shakedown.findings.subject import is_per_node

_SELF_EXPLAINING = (
    "interconnect",
    "mpi",
    "runtime",
    CAMPAIGN,
    selected.FACTOR,
)  # Their levels need no factor's name.
_ENDINGS = {
    r"_8b$": " for 8 bytes",
    r"(?<=bandwidth)_large$": " for large messages",
    r"_large$": " at the largest size",
    "^cpu_energy": "CPU energy",
    "_delay$": "-delay",
    "_": " ",
}


def level_of(factor: str, name: str) -> str:
    return name if factor in _SELF_EXPLAINING or name.endswith(" GHz") else formatting.level(factor, name)


def level(each: Comparison) -> str:
    return level_of(each.by, each.level)


def is_run_time(each: Comparison) -> bool:
    return each.metric == "time" and each.better == "lower" and (is_time(each.unit) or is_per_node(each))


def measure(each: Comparison) -> str:
    """Such as "cg", for its time, or "pingpong's bandwidth for large messages"."""
    if not each.metric or is_run_time(each):
        return each.workload
    words = each.metric
    for pattern, replacement in _ENDINGS.items():
        words = re.sub(pattern, replacement, words)
    return f"{each.workload}'s {words}" + " per node" * is_per_node(each)


def where(factors: Mapping[str, str]) -> str:
    """Such as " at nodes=4"; empty for an effect that holds throughout."""
    shown = {name: value for name, value in factors.items() if name != PROFILED}
    return f" at {formatting.levels(shown)}" if shown else ""


def quotient(each: Comparison, ratio: float) -> float:
    """The level's value over the baseline's."""
    return ratio if each.better == "higher" else 1 / ratio


def change(each: Comparison, ratio: float) -> str:
    """Such as "31% less time", "12% higher" or "9.2 times as high"."""
    times, is_timed = quotient(each, ratio), is_run_time(each)
    time = "node time" if is_per_node(each) else "time"
    if times >= 1.995:
        multiple = "twice" if (shown := formatting.number(times, 2)) == "2" else f"{shown} times"
        return f"{multiple} as {'high' if not is_timed else 'long' if time == 'time' else f'much {time}'}"
    digits = 2 if times > 0.05 else 3 - math.floor(math.log10(max(20 * times, 1e-9))) - 1
    amount = formatting.share(abs(times - 1), digits)
    if is_timed:
        return f"{amount} {'more' if times > 1 else 'less'} {time}"
    return f"{amount} {'higher' if times > 1 else 'lower'}"


def values(each: Comparison) -> str:
    """Such as "1,059 against 117 MB/s", with as many digits as tell the two apart."""
    sides = each.level_side.typical, each.baseline_side.typical
    digits = 4 if each.ratio and abs(math.log(each.ratio)) < 0.1 else 3
    return f"{' against '.join(formatting.number(value, digits) for value in sides)} {each.unit}".strip()
