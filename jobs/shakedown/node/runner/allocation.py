"""What a job checks and sets before its first step, since any shell may have submitted it."""

from __future__ import annotations

import os

from shakedown.core.errors import InputError
from shakedown.core.model.site import SiteDict


def find_slurm(site: SiteDict) -> None:
    """A job from cron has a PATH that may lack srun."""
    directories = [os.environ.get("PATH", os.defpath), site["slurm"]["client_env"].get("PATH")]
    os.environ["PATH"] = os.pathsep.join(filter(None, directories))


def require_cluster(site: SiteDict) -> None:
    """Clusters that share a login node share its files too, so a job for one runs on another without complaint."""
    wanted, here = site["slurm"]["cluster"], os.environ.get("SLURM_CLUSTER_NAME")
    if wanted and here and here != wanted:
        raise InputError(
            f"it was planned for the cluster {wanted}, and its job ran on {here}; "
            "`shakedown resume` finds the right one, whatever the shell's SLURM_CONF or SLURM_CLUSTERS"
        )
