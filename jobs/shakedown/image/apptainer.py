"""Apptainer on the control machine, for building and reading images."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from shakedown.core.errors import InputError
from shakedown.image import conda
from shakedown.process import run_logged, succeeds

_PROGRAMS = ("apptainer", "singularity")
_SQUASH_OPTION = "--mksquashfs-args"
_BUILD_BYTES = 4 << 30
_SHARED_FILE_SYSTEMS = re.compile(
    "nfs|lustre|gpfs|fhgfs|panfs|ceph|smb|cifs|afs|fuse|UNKNOWN"
)  # As stat names them.


def _lacks_capabilities() -> bool:
    """Root in a virtual machine or container may lack capabilities, and Apptainer then refuses to run a build."""
    status = dict(
        line.split(":\t", 1) for line in Path("/proc/self/status").read_text().splitlines() if ":\t" in line
    )
    every = (2 << int(Path("/proc/sys/kernel/cap_last_cap").read_text())) - 1
    return os.geteuid() == 0 and int(status["CapPrm"], 16) != every


def _suits_a_build(directory: str) -> bool:
    if not os.access(directory, os.W_OK) or shutil.disk_usage(directory).free < _BUILD_BYTES:
        return False
    asked = ["stat", "--file-system", "--format=%T", directory]
    kind = subprocess.run(asked, capture_output=True, text=True, check=False).stdout
    return not _SHARED_FILE_SYSTEMS.match(kind)


def scratch_directory(cache: Path, env: Mapping[str, str]) -> str:
    """Where a build unpacks its roots: where the user says, or else on a local disk. NFS, Lustre and the like
    refuse the owners and attributes that a build gives its files."""
    if chosen := env.get("APPTAINER_TMPDIR") or env.get("SINGULARITY_TMPDIR"):
        return chosen
    (cache / "tmp").mkdir(exist_ok=True)
    candidates = [str(cache / "tmp"), *filter(None, [env.get("TMPDIR")]), "/var/tmp", "/tmp"]
    return next(filter(_suits_a_build, candidates), candidates[0])


class Builder:
    def __init__(self, cache: Path, probed: str) -> None:
        """`probed` is the path of the cluster's Apptainer, which works on a login node without its module."""
        self._cache = cache
        paths = [*_PROGRAMS, *([probed] if Path(probed).name in _PROGRAMS else [])]
        found = next(filter(None, map(shutil.which, paths)), None)
        if not found:
            conda.install(cache / "apptainer", conda.APPTAINER)
        self._program = found or str(cache / "apptainer/bin/apptainer")
        self._env = {
            **os.environ,
            "PATH": f"{os.environ['PATH']}:{Path(self._program).parent}:/usr/sbin:/sbin",
        }

    def _as_user(self, brings_fakeroot: bool) -> list[str]:
        if "apptainer" not in Path(self._program).resolve().name:
            return ["--fakeroot"]
        # The host's fakeroot fails in a base with an older glibc.
        has_namespaces = succeeds(["unshare", "--map-root-user", "true"])
        return ["--ignore-fakeroot-command"] if brings_fakeroot and has_namespaces else []

    def _squashing(self, compression: str, quickly: bool) -> list[str]:
        """gzip's usual level, 9, would be most of a quick build. Not every runtime lets it be changed."""
        if compression == "gzip":
            asked = [self._program, "build", "--help"]
            if not quickly or _SQUASH_OPTION not in self._ask(asked).stdout:
                return []
        level = {"gzip": 1, "zstd": 3}.get(compression)
        return [_SQUASH_OPTION, f"-comp {compression}" + (f" -Xcompression-level {level}" if level else "")]

    def _ask(self, command: Sequence[str]) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, capture_output=True, text=True, env=self._env, check=False)

    def build(
        self,
        definition: Path,
        image: Path,
        compression: str,
        apt_sources: Sequence[str],
        brings_fakeroot: bool,
        quickly: bool = False,
    ) -> None:
        partial = image.with_suffix(".partial")
        command = [self._program, "build", "--force"]
        if os.geteuid():
            command += self._as_user(brings_fakeroot)
        if apt_sources:  # Mounted for the build, so that the definition stays the same everywhere.
            mirror = definition.with_name("sources.list.d")
            mirror.mkdir(exist_ok=True)
            (mirror / "mirror.list").write_text("\n".join(apt_sources) + "\n")
            command += ["--bind", f"{mirror}:/etc/apt/sources.list.d"]
        command += self._squashing(compression, quickly)
        if _lacks_capabilities():
            command = [sys.executable, "-m", "shakedown.image.userns", *command]
        scratch = scratch_directory(self._cache, self._env)
        env = self._env | {"APPTAINER_TMPDIR": scratch, "SINGULARITY_TMPDIR": scratch}
        log = definition.with_name("build.log")
        run_logged(
            [*command, str(partial), definition.name], log, "building the image", env, definition.parent
        )
        partial.rename(image)

    def labels(self, image: Path) -> dict[str, str]:
        """The labels that Shakedown gave the image, without their prefix."""
        done = self._ask([self._program, "inspect", "--json", "--labels", str(image)])
        if done.returncode:
            raise InputError(
                f"{image}: can't be read as an image ({done.stderr.strip()[-300:]}); check the path"
            )
        labels = json.loads(done.stdout)["data"]["attributes"].get("labels", {})
        prefix = "org.shakedown."
        return {name.removeprefix(prefix): value for name, value in labels.items() if name.startswith(prefix)}
