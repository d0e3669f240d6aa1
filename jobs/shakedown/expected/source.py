"""What a source of expected values can be asked."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from shakedown.core.units import in_base
from shakedown.expected.conditions import Conditions, Result

TOLERANCE = 0.05


class Entry(NamedTuple):
    value: float  # Never zero.
    unit: str
    tolerance: float  # A fraction of the value, either way.
    source: str


class Source(Protocol):
    def entry_for(self, conditions: Conditions, metric: str, unit: str) -> Entry | None:
        """The value that describes this result, in a unit that converts to its own."""

    def cautions(self, results: Sequence[Result]) -> Iterator[str]:
        """What it could not set beside a campaign's results, and why."""


def converts(unit: str, other: str) -> bool:
    """A pure number's unit is written 1, or not at all."""
    return in_base(unit or "1")[0] == in_base(other or "1")[0]
