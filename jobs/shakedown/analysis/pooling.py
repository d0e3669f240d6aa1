"""Over which settings of the other factors a level has one effect.

All of them are pooled, unless Welch's analysis of variance finds that the effect depends on a factor. They are then
split by that factor, and each part is treated in the same way.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Protocol, TypeVar

from shakedown.analysis.distributions import chi_squared_above, f_above
from shakedown.analysis.estimate import Estimate

_INTERACTION = 0.01  # How often an effect that holds throughout is split.
_UNSTEADY, _IN_DOUBT = 0.001, 0.01


class Setting(Protocol):
    @property
    def others(self) -> Mapping[str, str]: ...


Each = TypeVar("Each", bound=Setting)


def _alike(parts: Sequence[Estimate], margin: float) -> float:
    """The probability of such different estimates of one effect. Differences within the margin don't count."""
    values, count = [part.value for part in parts], len(parts)
    if max(values) - min(values) <= math.log1p(margin):
        return 1
    weights = [1 / (part.error**2 + part.doubt**2) for part in parts]
    total = sum(weights)
    mean = sum(weight * value for weight, value in zip(weights, values, strict=True)) / total
    between = sum(weight * (value - mean) ** 2 for weight, value in zip(weights, values, strict=True))
    doubt = sum((1 - weight / total) ** 2 / part.freedom for weight, part in zip(weights, parts, strict=True))
    ratio = between / (count - 1) / (1 + 2 * (count - 2) * doubt / (count**2 - 1))
    return f_above(count - 1, (count**2 - 1) / (3 * doubt), ratio)


def _partitions(settings: Sequence[Each]) -> dict[str, list[list[Each]]]:
    names = dict.fromkeys(name for each in settings for name in each.others)
    found = {}
    for name in names:
        parts: dict[str | None, list[Each]] = {}
        for each in settings:
            parts.setdefault(each.others.get(name), []).append(each)
        if len(parts) > 1:
            found[name] = list(parts.values())
    return found


def pool(
    settings: Sequence[Each],
    estimate: Callable[[Sequence[Each]], Estimate],
    is_contradicted: Callable[[Sequence[Each]], bool],
    margin: float,
    split_by: tuple[str, ...] = (),
) -> Iterator[tuple[Sequence[Each], tuple[str, ...]]]:
    """Each set of settings that has one effect, and the factors that were split to get it.

    A set is split too if its pooled verdict `is_contradicted` by that of one of its settings.
    """
    partitions = _partitions(settings) if len(settings) > 1 else {}
    if partitions:
        tests = {name: _alike(list(map(estimate, parts)), margin) for name, parts in partitions.items()}
        name = min(tests, key=tests.__getitem__)
        probabilities = list(tests.values())
        if all(
            len(parts) < len(settings) for parts in partitions.values()
        ):  # It may take two factors together.
            probabilities.append(_alike([estimate([each]) for each in settings], margin))
        if min(probabilities) * len(probabilities) < _INTERACTION or is_contradicted(settings):
            for part in partitions[name]:
                yield from pool(part, estimate, is_contradicted, margin, (*split_by, name))
            return
    yield settings, split_by


def witnesses(pooled: Sequence[Estimate]) -> int:
    """How many effects of a factor show that it acts alike in every block, by Fisher's method over them all.

    It doesn't if, say, one network is slow on some nodes only, which one workload's few blocks may not show. The
    answer is 0 if it clearly doesn't, and 1 if that is in doubt: each effect is then its own only witness.
    """
    tests = [each.independence for each in pooled if each.independence is not None]
    if len(tests) < 2:
        return 1
    steady = chi_squared_above(2 * len(tests), -2 * sum(math.log(max(p, 1e-300)) for p in tests))
    return 0 if steady < _UNSTEADY else 1 if steady < _IN_DOUBT else len(tests)
