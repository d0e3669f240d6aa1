"""Apptainer on the control machine, for building and reading images."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from shakedown.core.errors import InputError
from shakedown.image import conda
from shakedown.process import run_logged


def _lacks_capabilities() -> bool:
    """Root in a virtual machine or container may lack some, and Apptainer then refuses to run a build."""
    status = dict(
        line.split(":\t", 1) for line in Path("/proc/self/status").read_text().splitlines() if ":\t" in line
    )
    every = (2 << int(Path("/proc/sys/kernel/cap_last_cap").read_text())) - 1
    return os.geteuid() == 0 and int(status["CapPrm"], 16) != every


class Builder:
    def __init__(self, cache: Path) -> None:
        self._cache = cache
        found = shutil.which("apptainer") or shutil.which("singularity")
        if not found:
            conda.install(cache / "apptainer", conda.APPTAINER)
        self._program = found or str(cache / "apptainer/bin/apptainer")
        self._env = {
            **os.environ,
            "PATH": f"{os.environ['PATH']}:{Path(self._program).parent}:/usr/sbin:/sbin",
        }

    def build(self, definition: Path, image: Path, compression: str) -> None:
        partial = image.with_suffix(".partial")
        command = [self._program, "build", "--force"]
        if os.geteuid() and self._program.endswith("singularity"):
            command.append("--fakeroot")
        if compression != "gzip":
            command += [
                "--mksquashfs-args",
                f"-comp {compression}" + " -Xcompression-level 3" * (compression == "zstd"),
            ]
        if _lacks_capabilities():
            command = [sys.executable, "-m", "shakedown.image.userns", *command]
        scratch = self._cache / "tmp"
        scratch.mkdir(exist_ok=True)
        env = self._env | {"APPTAINER_TMPDIR": str(scratch), "SINGULARITY_TMPDIR": str(scratch)}
        log = definition.with_name("build.log")
        run_logged(
            [*command, str(partial), definition.name], log, "building the image", env, definition.parent
        )
        partial.rename(image)

    def labels(self, image: Path) -> dict[str, str]:
        """Shakedown's own, without their prefix."""
        done = subprocess.run(
            [self._program, "inspect", "--json", "--labels", image],
            capture_output=True,
            text=True,
            env=self._env,
            check=False,
        )
        if done.returncode:
            raise InputError(
                f"{image}: can't be read as an image ({done.stderr.strip()[-300:]}); check the path"
            )
        labels = json.loads(done.stdout)["data"]["attributes"].get("labels", {})
        prefix = "org.shakedown."
        return {name.removeprefix(prefix): value for name, value in labels.items() if name.startswith(prefix)}
