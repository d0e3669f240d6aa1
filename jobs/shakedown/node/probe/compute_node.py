"""The probe's part on a compute node."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from shakedown.core import modules
from shakedown.core.errors import InputError
from shakedown.core.levels import Spec
from shakedown.node import hardware, messages, tuner_client
from shakedown.node.probe import mpi


def _container(wanted: Spec) -> dict[str, Any]:
    added = modules.load(wanted["modules"])
    path = ":".join(filter(None, [added.get("PATH"), os.environ.get("PATH")]))
    names = [wanted["program"]] if wanted["program"] else ["apptainer", "singularity"]
    program = next(filter(None, (shutil.which(name, path=path) for name in names)), None)
    if not program:
        raise InputError(
            f"{messages.node_name()} has no {' or '.join(names)} on its PATH; set shakedown_container's `modules` "
            "or `program`, or have Apptainer installed"
        )
    beside = str(Path(program).resolve().parent)  # An install of its own keeps unsquashfs and the like there.
    if beside not in path.split(":"):
        added["PATH"] = ":".join(filter(None, [added.get("PATH"), beside]))
    version = subprocess.run(
        [program, "--version"], capture_output=True, text=True, check=False
    ).stdout.split()
    return {"program": program, "flavour": version[0], "version": version[-1], "env": added}


def main(argv: list[str]) -> int:
    settings = json.loads(argv[0])
    cpus, identity = os.sched_getaffinity(0), hardware.identity()
    try:
        messages.send({
            "node": hardware.describe(cpus) | {"slurm_cpus": identity["slurm_cpus"]},
            "boot_id": identity["boot_id"],
            "cpus": sorted(cpus),
            "devices": hardware.interfaces(hardware.ipv4_addresses()) + hardware.rdma_devices(),
            "container": _container(settings["container"]),
            "mpi": {name: mpi.describe(name, wanted) for name, wanted in settings["mpi"].items()},
            "privileged": tuner_client.offered(),
        })  # fmt: skip
    except InputError as error:
        messages.send({"error": str(error)})
    return 0
