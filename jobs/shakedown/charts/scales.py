"""From values to positions along an axis, and where its ticks go."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise

from shakedown.core import formatting


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    ticks: list[tuple[float, str]]
    logarithmic: bool = False

    def onto(self, start: float, end: float) -> Callable[[float], float]:
        """Values beyond the scale land on its ends."""
        bend: Callable[[float], float] = math.log if self.logarithmic else float
        origin, span = bend(self.low), (bend(self.high) - bend(self.low)) or 1
        return lambda value: (
            start + (bend(min(max(value, self.low), self.high)) - origin) / span * (end - start)
        )


def linear(values: Iterable[float], most: int = 6, whole: bool = False) -> Scale:
    """Always includes zero, so that a length can be trusted."""
    known = [0.0, *(min(max(value, -1e300), 1e300) for value in values if math.isfinite(value))]
    low, high = min(known), max(known)
    if high - low < 1e-300:
        high = low + 1
    rough = max((high - low) / most, 1 if whole else 0)
    decade = 10.0 ** math.floor(math.log10(rough))
    step = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= rough * (1 - 1e-9))
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    ticks = [(index * step, formatting.compact(index * step)) for index in range(first, last + 1)]
    return Scale(first * step, last * step, ticks)


def _extent(values: Iterable[float]) -> tuple[float, float]:
    known = [min(max(value, 1e-150), 1e150) for value in values if math.isfinite(value) and value > 0] or [1]
    return min(known), max(known)


def _round_numbers(low: float, high: float, most: int) -> list[float]:
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for leads in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
        ticks = [tick for decade in decades for lead in leads if low <= (tick := lead * 10.0**decade) <= high]
        if len(ticks) <= most:
            return ticks
    stride = math.ceil(len(ticks) / most)
    return [tick for tick in ticks if round(math.log10(tick)) % stride == 0]


def logarithmic(values: Iterable[float], most: int = 7) -> Scale:
    low, high = _extent(values)
    pad = max((high / low) ** 0.06, 1.25)
    low, high = low / pad, high * pad
    return Scale(
        low, high, [(tick, formatting.compact(tick)) for tick in _round_numbers(low, high, most)], True
    )


def ratios(values: Iterable[float], most: int = 8) -> Scale:
    """Logarithmic, so that half as good and twice as good lie equally far from 1."""
    low, high = _extent([1, *values])
    pad = max((high / low) ** 0.06, 1.005)
    low, high = low / pad, high * pad
    if high / low > 3:
        ticks = _round_numbers(low, high, most)
    else:
        step = next(step for step in (0.01, 0.02, 0.05, 0.1, 0.2, 0.25, 0.5) if (high - low) / step <= most)
        ticks = [1 + index * step for index in range(math.ceil((low - 1) / step), int((high - 1) / step) + 1)]
    return Scale(low, high, [(tick, formatting.number(tick) + formatting.TIMES) for tick in ticks], True)


def counts(values: Iterable[float], as_bytes: bool = False, most: int = 7) -> Scale:
    """For message sizes, ranks and nodes, which tend to double. A few values are their own ticks.

    A logarithmic axis has no place for zero, so it gets one at the far left.
    """
    known = sorted(set(values))
    low, high = _extent(known)
    pad = max((high / low) ** 0.04, 1.05)
    ticks = [value for value in known if value > 0]
    if len(ticks) > most or any(b / a < (high / low) ** 0.12 for a, b in pairwise(ticks)):
        powers = range(math.ceil(math.log2(low)), math.floor(math.log2(high)) + 1)
        stride = max(1, math.ceil(len(powers) / most))
        ticks = [2.0**power for power in powers[::stride]] if len(powers) > 1 else [low, high]
    start = low / pad
    if known[0] == 0:
        start, ticks = low / pad**2, [0, *ticks]
    label = formatting.size if as_bytes else formatting.compact
    return Scale(start, high * pad, [(tick, label(tick)) for tick in ticks], True)
