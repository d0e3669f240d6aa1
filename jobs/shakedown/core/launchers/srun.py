"""Slurm's srun, with one of its MPI plugins."""

from __future__ import annotations

from shakedown.core.configuration import Configuration
from shakedown.core.launchers.base import Launcher
from shakedown.core.levels.layout import Placement
from shakedown.core.model.site import CRAY, SiteDict, StackDict


def _placement(place: Placement, smt_exists: bool, binds: bool) -> list[str]:
    words = [f"--nodes={place.nodes}", f"--ntasks={place.ranks}"]
    distribution = "cyclic:block" if place.cyclic else "block:block"
    if place.ranks == place.nodes * place.ranks_per_node:
        words.append(f"--ntasks-per-node={place.ranks_per_node}")
    elif not place.cyclic:  # Full nodes and a last one with the rest, where Slurm would even them out.
        distribution = f"plane={place.ranks_per_node}"
    # Runs never do overlap, but a step need not wait for slurmctld to clear the last one away.
    words += ["--overlap", "--kill-on-bad-exit=1", f"--distribution={distribution}"]
    if place.oversubscribed:
        return [*words, "--overcommit", "--cpu-bind=none"]
    if place.masks:  # Without --cpus-per-task the step has all of the node, as masks need.
        return [*words, "--cpu-bind=mask_cpu:" + ",".join(map(hex, place.masks))]
    if not place.bind:
        return [*words, *(["--cpu-bind=none"] if binds else [])]
    words += [f"--cpus-per-task={place.threads}", "--cpu-bind=threads"]
    return [*words, *([f"--threads-per-core={place.threads_per_core}"] if smt_exists else [])]


class Srun(Launcher):
    def __init__(self, plugin: str) -> None:
        self._plugin = plugin

    def is_offered(self, site: SiteDict, stack: StackDict) -> bool:
        return self._plugin in site["slurm"]["mpi_plugins"]

    def check(self, config: Configuration) -> None:
        """It can do all that a level may ask."""

    def command(self, config: Configuration) -> list[str]:
        smt_exists, binds = config.site["node"]["threads_per_core"] > 1, config.site["slurm"]["binds"]
        placement = _placement(config.placement, smt_exists, binds)
        return ["srun", f"--mpi={self._plugin}", *placement, *config.step_options]


class CraySrun(Srun):
    """Most builds of Slurm have this plugin, and only Cray MPICH speaks to it."""

    def is_offered(self, site: SiteDict, stack: StackDict) -> bool:
        return stack["device"] == CRAY and super().is_offered(site, stack)
