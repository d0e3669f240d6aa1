"""Two nodes on this machine, with a stand-in for srun, on which a campaign's own job scripts run."""

import os
import subprocess
import sys
from pathlib import Path

from sites import site

from shakedown.core.integrity import fingerprint, sha256

STAND_INS = Path(__file__).with_name("stand_ins")


def deployed_site(directory):
    """The example site, with its directory and a placeholder for its images here."""
    sif, unpacked = directory / "image.sif", directory / "unpacked"
    sif.write_text("an image")
    unpacked.mkdir()
    where = site(directory=str(directory), python=sys.executable, privileged={"program": ""})
    for image in where.images.values():
        image.path, image.sha256 = str(sif), sha256(sif)
        image.unpacked, image.fingerprint = str(unpacked), fingerprint(unpacked)
    return where


def start_task(script, *options, job, task=0):
    env = {
        "PATH": f"{STAND_INS}:{Path(sys.executable).parent}:{os.defpath}",
        "SLURM_JOB_NODELIST": "a,b",
        "SLURM_JOB_ID": str(job),
        "SLURM_ARRAY_JOB_ID": str(job),
        "SLURM_ARRAY_TASK_ID": str(task),
    }
    with (script.parent / f"slurm/{job}_{task}.out").open("w") as output:
        command = ["bash", script, *options]
        return subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
