"""Find where a configuration's runs began to fail, and where they stopped failing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from shakedown.analysis.failures import Losses
from shakedown.history.steps import Step, between


def share_ok(endings: Sequence[Losses]) -> float:
    tried, not_ok, _ = Losses.total(endings)
    return 1 - not_ok / tried if tried else 1


def find(endings: Sequence[Losses]) -> Iterator[Step]:
    """`endings` has an entry for each campaign."""
    bounds = [0]
    for place in range(1, len(endings)):
        level, now = Losses.total(endings[bounds[-1] : place]), endings[place]
        if now.clearly_exceed(level) or level.clearly_exceed(now):
            bounds.append(place)
    return between([*bounds, len(endings)])
