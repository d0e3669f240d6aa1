"""The factor `tuning`: settings of the operating system and of the process."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from shakedown.core.configuration import Configuration
from shakedown.core.factors.base import Factor
from shakedown.core.levels import Unavailable, require_disruption_allowed, tuning
from shakedown.core.model.evidence import Observed
from shakedown.core.model.plan import Plan
from shakedown.core.model.workload import PlannedWorkload
from shakedown.core.proofs import settings
from shakedown.core.schema import Claim


def _glibc(config: Configuration) -> str:
    """The version that the program would run with. That of somebody else's image is not known."""
    if not config.in_container:
        return config.site["node"]["glibc"]
    return config.image["glibc"] if config.workload["runs_in"] == "image" else ""


def _check_layout(config: Configuration) -> None:
    profile, layout, place = config.tuning["profile"], config.layout, config.placement
    if profile in config.site["privileged"]["smt_off"] and (layout["smt"] or layout["reserve_threads"]):
        raise Unavailable(f"the layout uses hardware threads, and '{profile}' turns them off")
    unbound = place.ranks_per_node * place.threads > 1 and not place.bind
    if unbound and tuning.isolates_cpus(config.tuning, config.site["node"]):
        raise Unavailable(
            "with isolcpus the kernel would leave unbound ranks on one CPU; use a layout that binds"
        )


class TuningFactor(Factor):
    name = "tuning"

    def levels(self, plan: Plan) -> Collection[str]:
        return plan["tunings"]

    def default(self, plan: Plan, workload: PlannedWorkload) -> str:
        return "default"

    def apply(self, config: Configuration) -> None:
        level = config.tuning = config.plan["tunings"][config.levels[self.name]]
        if level["feature"] and config.site["slurm"]["reboots"]:
            require_disruption_allowed(config.site, "reboot nodes")
        config.env |= tuning.environment(level, config.site, config.stack, _glibc(config))
        tuning.require_profile(level, config.site)
        config.features += tuning.features(level, config.site)
        config.step_options += tuning.step_options(level, config.site)
        _check_layout(config)

    def prove(self, config: Configuration, observed: Observed) -> Iterable[Claim | None]:
        yield settings.tuning(config, observed.nodes)
