"""The table of launchers: the ways to start a run's ranks."""

from __future__ import annotations

from shakedown.core.configuration import Configuration
from shakedown.core.launchers.base import Launcher
from shakedown.core.launchers.mpirun import Mpirun
from shakedown.core.launchers.pairs import Pairs
from shakedown.core.launchers.srun import CraySrun, Srun

# The trial run tries them in this order, and gives each MPI the first that works.
LAUNCHERS: dict[str, Launcher] = {
    "cray_shasta": CraySrun("cray_shasta"),
    "pmix": Srun("pmix"),
    "pmi2": Srun("pmi2"),
    "mpirun": Mpirun(),
}
_WITHOUT_MPI, _PAIRS = Srun("none"), Pairs()


def choose(config: Configuration) -> Launcher:
    if config.workload["server"]:
        return _PAIRS
    return LAUNCHERS[config.stack["launcher"]] if config.workload["mpi"] else _WITHOUT_MPI
