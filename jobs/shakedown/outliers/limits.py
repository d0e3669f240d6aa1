"""The site's own thresholds, such as stream:triad>=180 GB/s."""

from __future__ import annotations

import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from shakedown.core import results
from shakedown.core.errors import InputError, suggest
from shakedown.core.units import in_base
from shakedown.outliers.measurements import NodeMetric
from shakedown.outliers.sitefile import statements

_LIMIT = re.compile(
    r"([^<>=]+)(>=|<=)\s*((?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,2})?)\s*([^\d\s.,]\S*|1/s)?"
)


@dataclass(frozen=True)
class Limit:
    place: str
    text: str
    name: str  # METRIC or WORKLOAD:METRIC.
    better: str
    bound: float
    unit: str  # Empty for the metric's own.

    def allows(self, value: float, unit: str) -> bool:
        bound = self.bound * in_base(self.unit)[1] / in_base(unit)[1] if self.unit else self.bound
        return math.isclose(value, bound) or (value > bound) == (self.better == "higher")

    def select(self, metrics: Collection[NodeMetric]) -> list[NodeMetric]:
        """A limit that could check nothing, or might check the wrong thing, is refused."""
        names = {metric: f"{metric.workload}:{metric.name}" for metric in metrics}
        chosen = [metric for metric, name in names.items() if self.name in (name, metric.name)]
        where = f"{self.place}: {self.text}"
        if not chosen:
            raise InputError(
                f"{where}: no node or link has that metric; {suggest(self.name, names.values())}"
            )
        if len(meant := sorted({names[metric] for metric in chosen})) > 1:
            raise InputError(f"{where}: several workloads have that metric; write {' or '.join(meant)}")
        for metric in chosen:
            if metric.better != self.better:
                sign = ">=" if metric.better == "higher" else "<="
                raise InputError(f"{where}: {metric.better} is better for {metric.name}; write {sign}")
            if in_base(self.unit or chosen[0].unit)[0] != in_base(metric.unit)[0]:
                raise InputError(
                    f"{where}: {metric} is in {metric.unit}; give the limit in a multiple of that"
                )
        return chosen


def parse(text: str, place: str = "--limit") -> Limit:
    text = " ".join(text.replace("\N{GREATER-THAN OR EQUAL TO}", ">=").replace("\u2264", "<=").split())
    if not (match := _LIMIT.fullmatch(text)):
        raise InputError(
            f"{place}: '{text[:80]}' is no limit; write it like 'stream:triad>=180.5 GB/s' or 'latency<=2', "
            "in quotes on a command line"
        )
    name = ":".join(part.strip() for part in match[1].split(":")).removesuffix(results.BY_NODE)
    return Limit(
        place, text, name, "higher" if match[2] == ">=" else "lower", float(match[3]), match[4] or ""
    )


def read(path: Path) -> list[Limit]:
    if limits := [parse(text, place) for place, text in statements(path)]:
        return limits
    raise InputError(f"{path}: has no limits; write one a line, like stream:triad>=180 GB/s")
