"""Small jobs of the deployment's own, which it submits and waits for."""

from __future__ import annotations

import shlex
import tempfile
from collections.abc import Sequence
from pathlib import Path

from shakedown.core import slurm
from shakedown.core.model.settings import SettingsDict


def run_job(settings: SettingsDict, options: Sequence[str], command: Sequence[str], name: str) -> str:
    """Run `command` as a batch job with the site's options, and return what it printed."""
    with tempfile.TemporaryDirectory(prefix=".job.", dir=settings["directory"]) as directory:
        wanted = slurm.job_options(settings["slurm"])
        wanted += [f"--job-name=shakedown-{name}", f"--chdir={directory}", "--output=output", "--no-requeue"]
        job = slurm.submit([*wanted, *options, "--wrap", f"SLURM_EXPORT_ENV=ALL exec {shlex.join(command)}"])
        slurm.wait_for(job, 60 * settings["queue_minutes"])
        output = Path(directory, "output")
        return output.read_text(errors="replace") if output.exists() else f"job {job} left no output"
