"""Node counters, as the report writes them."""

from collections.abc import Mapping

from shakedown import words
from shakedown.core.counters import COUNTERS, Counter


def describe(name: str, catalog: Mapping[str, Counter] = COUNTERS) -> Counter:
    """A counter from a later release keeps its name."""
    return catalog.get(name) or Counter(name, "")


def text(value: float | None, unit: str) -> str:
    if value is None:
        return words.ABSENT
    if unit == "B":
        return words.size(value)
    if unit == "Hz":
        return f"{words.number(value / 1e9, 3)} GHz"
    return f"{words.number(value, 3)} {unit}".strip()
