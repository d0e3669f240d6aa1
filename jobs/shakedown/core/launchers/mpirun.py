"""The MPI's own mpirun, for a site where srun can't start it."""

from __future__ import annotations

from shakedown.core.configuration import Configuration
from shakedown.core.launchers.base import Launcher
from shakedown.core.levels import Unavailable
from shakedown.core.model.site import SiteDict, StackDict


class Mpirun(Launcher):
    def is_offered(self, site: SiteDict, stack: StackDict) -> bool:
        return bool(stack["mpirun"])

    def check(self, config: Configuration) -> None:
        if config.step_options or config.placement.masks or config.workload["alone"]:
            raise Unavailable(f"it needs srun, and {config.stack['title']} starts only by mpirun here")

    def environment(self, config: Configuration) -> dict[str, str]:
        return config.stack["env"]

    def command(self, config: Configuration) -> list[str]:
        place, stack = config.placement, config.stack
        unit = "hwthread" if place.threads_per_core > 1 else "core"
        words = [stack["mpirun"], "-n", str(place.ranks)]
        if stack["family"] == "openmpi":
            width = f":PE={place.threads}" if place.bind else ""
            words += ["--map-by", f"ppr:{place.ranks_per_node}:node{width}", "--oversubscribe"]
            words += ["--rank-by", "node" if place.cyclic else "slot"]
            words += ["--bind-to", unit if place.bind else "none"]
            return words + (["--use-hwthread-cpus"] if unit == "hwthread" else [])
        words += ["-ppn", "1" if place.cyclic else str(place.ranks_per_node)]
        if stack["family"] == "mpich":
            return [*words, "-bind-to", f"{unit}:{place.threads}" if place.bind else "none"]
        cpus = place.threads * config.site["node"]["threads_per_core"] // place.threads_per_core
        pinning = {
            "JOB_RESPECT_PROCESS_PLACEMENT": 0,
            "PIN": int(place.bind),
            "PIN_DOMAIN": f"{cpus}:compact",
        }
        return words + [
            word for key, value in pinning.items() for word in ("-genv", f"I_MPI_{key}", str(value))
        ]
