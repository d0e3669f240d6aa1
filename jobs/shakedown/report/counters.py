"""Node counters, as the report writes them."""

from collections.abc import Mapping

from shakedown.core import formatting
from shakedown.core.counters import COUNTERS, Counter


def describe(name: str, catalog: Mapping[str, Counter] = COUNTERS) -> Counter:
    """A counter from a later release keeps its name."""
    return catalog.get(name) or Counter(name, "")


def text(value: float | None, unit: str) -> str:
    if value is None:
        return formatting.ABSENT
    if unit == "B":
        return formatting.size(value)
    if unit == "Hz":
        return f"{formatting.number(value / 1e9, 3)} GHz"
    return f"{formatting.number(value, 3)} {unit}".strip()
