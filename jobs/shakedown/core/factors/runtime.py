"""The factor `runtime`: whether the ranks run in a container or natively."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from shakedown.core.configuration import Configuration
from shakedown.core.factors.base import Factor
from shakedown.core.levels import Unavailable, version_tuple
from shakedown.core.model.evidence import Observed
from shakedown.core.model.plan import Plan
from shakedown.core.model.workload import PlannedWorkload
from shakedown.core.proofs import ranks
from shakedown.core.schema import Claim


class RuntimeFactor(Factor):
    name = "runtime"

    def levels(self, plan: Plan) -> Collection[str]:
        return ("apptainer", "native")

    def default(self, plan: Plan, workload: PlannedWorkload) -> str:
        return "native" if workload["runs_in"] == "host" else "apptainer"

    def apply(self, config: Configuration) -> None:
        level, usual = config.levels[self.name], self.default(config.plan, config.workload)
        config.in_container = level == "apptainer"
        if level == usual:
            return
        if config.workload["runs_in"] != "image":
            raise Unavailable(f"it is not in Shakedown's image, so its only runtime is {usual}")
        needed, present = config.image["glibc_needed"], config.site["node"]["glibc"]
        if version_tuple(needed) > version_tuple(present):
            raise Unavailable(
                f"the image's programs need glibc {needed}, and the nodes have {present}; "
                "they run only in the container"
            )

    def prove(self, config: Configuration, observed: Observed) -> Iterable[Claim | None]:
        yield ranks.runtime(config, observed.nodes)
