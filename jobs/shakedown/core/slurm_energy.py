"""Slurm's own count of a job's energy."""

from __future__ import annotations

import re
from collections.abc import Mapping

from shakedown.core import slurm
from shakedown.core.errors import InputError
from shakedown.core.model.site import SlurmEnergyDict

_FROM_THE_BMC, _DIRECT = ("ipmi", "xcc"), ("pm_counters", "ibmaem", "rapl")
_BMC_SECONDS = 30  # Slurm's default.
_UNKNOWN = 2**63  # And above.


def described(config: Mapping[str, str]) -> SlurmEnergyDict | None:
    """By `scontrol show config`. None unless `sstat` can tell the energy of nodes or of their CPUs."""
    plugins = [each.rpartition("/")[2] for each in config.get("AcctGatherEnergyType", "").split(",")]
    if config.get("JobAcctGatherType", "none").endswith("none") or plugins[1:]:  # It adds up several.
        return None
    seconds = re.match(r"[1-9]\d*", config.get("EnergyIPMIFrequency", ""))
    if plugins[0] in _FROM_THE_BMC:
        return {"plugin": plugins[0], "period": int(seconds[0]) if seconds else _BMC_SECONDS}
    return {"plugin": plugins[0], "period": 1} if plugins[0] in _DIRECT else None


def source(told: SlurmEnergyDict) -> str:
    return f"slurm/{told['plugin']}"


def joules_of(step: str) -> int | None:
    """Of all the nodes of a running step, given as JOB.STEP. None if some did not answer."""
    try:
        done = slurm.call(
            ["sstat", "--noheader", "--parsable2", "--format=ConsumedEnergyRaw", f"--jobs={step}"], 20
        )
    except InputError:
        return None
    told = done.stdout.strip()
    return int(told) if told.isdigit() and int(told) < _UNKNOWN and "error" not in done.stderr else None
