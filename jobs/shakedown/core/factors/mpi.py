"""The factor `mpi`: one of the MPI installations that the inventory names, with the image that fits it."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from shakedown.core.configuration import Configuration
from shakedown.core.factors.base import Factor
from shakedown.core.levels import Unavailable
from shakedown.core.model.evidence import Observed
from shakedown.core.model.plan import Plan
from shakedown.core.model.workload import PlannedWorkload
from shakedown.core.proofs import ranks
from shakedown.core.schema import Claim

OWN_BUNDLE = "own-"  # And a hash: what a workload's `build` puts into an image.


def _lack(config: Configuration, bundle: str) -> str:
    if bundle.startswith(OWN_BUNDLE):
        return (
            "was not built with this version of its source and `build`: "
            "list its file in shakedown_image.workloads, and run the playbook hpc.shakedown.image"
        )
    reason = config.image["lacks"].get(bundle, "add it to shakedown_image.bundles and deploy again")
    return f"has no {bundle}: {reason}"


class MpiFactor(Factor):
    name = "mpi"

    def levels(self, plan: Plan) -> Collection[str]:
        return plan["site"]["mpi"]

    def all_levels(self, plan: Plan) -> list[str]:
        return list(self.levels(plan))

    def default(self, plan: Plan, workload: PlannedWorkload) -> str:
        return next(iter(self.levels(plan)))

    def apply(self, config: Configuration) -> None:
        config.stack = config.site["mpi"][config.levels[self.name]]
        bundle = config.workload["bundle"]
        if config.workload["runs_in"] == "image" and bundle and bundle not in config.image["bundles"]:
            raise Unavailable(f"the image for {config.stack['title']} {_lack(config, bundle)}")

    def prove(self, config: Configuration, observed: Observed) -> Iterable[Claim | None]:
        yield ranks.library(config, observed.nodes)
