"""The factor `size`: one of the problem sizes that a workload names."""

from __future__ import annotations

from collections.abc import Collection

from shakedown.core.configuration import Configuration
from shakedown.core.factors.base import Factor
from shakedown.core.levels import Unavailable
from shakedown.core.model.plan import Plan
from shakedown.core.model.workload import PlannedWorkload


def usual_size(sizes: Collection[str]) -> str:
    """For a study that names none."""
    return "quick" if "quick" in sizes else next(iter(sizes))


class SizeFactor(Factor):
    name = "size"
    sets_problem = True

    def levels(self, plan: Plan) -> Collection[str]:
        return {size for workload in plan["workloads"].values() for size in workload["sizes"]}

    def default(self, plan: Plan, workload: PlannedWorkload) -> str:
        return workload["size"]

    def apply(self, config: Configuration) -> None:
        level, sizes = config.levels[self.name], config.workload["sizes"]
        if level not in sizes:
            raise Unavailable(f"it has no size '{level}', only {', '.join(sizes)}")
        config.size = sizes[level]
