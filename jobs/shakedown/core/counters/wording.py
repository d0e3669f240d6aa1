"""Node counters, as the report and the dashboards write them."""

from __future__ import annotations

from shakedown.core import formatting
from shakedown.core.counters import COUNTERS, Counter


def describe(name: str) -> Counter:
    """A counter from a later release keeps its name."""
    return COUNTERS.get(name) or Counter(name, name, "")


def text(value: float | None, unit: str) -> str:
    if value is None:
        return formatting.ABSENT
    if unit == "B":
        return formatting.size(value)
    if unit == "Hz":
        return f"{formatting.number(value / 1e9, 3)} GHz"
    return f"{formatting.number(value, 3)} {unit}".strip()
