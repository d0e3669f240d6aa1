"""The machine that a kit is to be installed on."""

import re
import sys
from dataclasses import dataclass
from typing import Literal

from shakedown.core.errors import InputError, suggest
from shakedown.core.levels import version_tuple
from shakedown.spec.site import Site

CONDA_PLATFORMS: dict[str, Literal["linux-64", "linux-aarch64"]] = {
    "x86_64": "linux-64",
    "aarch64": "linux-aarch64",
}
OLDEST_PYTHON = (3, 11)
_OLDEST_GLIBC = (2, 17)
_USUAL_GLIBC = "2.28"  # RHEL 8's, which the wheels of today ask for.


@dataclass(frozen=True)
class Target:
    arch: str
    glibc: str
    python: str
    carries_python: bool
    python_path: str = ""  # Where the probe saw it.

    @property
    def wheel_platforms(self) -> list[str]:
        """pip takes a manylinux tag literally, so each older one must be named too."""
        numbered = [f"manylinux_2_{minor}" for minor in range(version_tuple(self.glibc)[1], 4, -1)]
        return [f"{tag}_{self.arch}" for tag in (*numbered, "manylinux2014")]

    @property
    def markers(self) -> dict[str, str]:
        return {
            "os_name": "posix",
            "sys_platform": "linux",
            "platform_system": "Linux",
            "platform_machine": self.arch,
            "platform_python_implementation": "CPython",
            "implementation_name": "cpython",
            "python_version": self.python,
            "python_full_version": f"{self.python}.0",
        }


def choose(site: Site | None, arch: str, python: str, with_python: bool) -> Target:
    """The site's login node. Where no Python is known to be there, the kit brings one."""
    if site and arch:
        raise InputError("--arch: the site file says what the architecture is; give one or the other")
    machine = site and (site.login or site.node)
    arch, glibc = (machine.arch, machine.glibc) if machine else (arch or "x86_64", _USUAL_GLIBC)
    if arch not in CONDA_PLATFORMS:
        raise InputError(
            f"there are no wheels for the architecture '{arch}'; {suggest(arch, CONDA_PLATFORMS)}"
        )
    if not re.fullmatch(r"2\.\d\d(\.\d+)?", glibc) or version_tuple(glibc) < _OLDEST_GLIBC:
        raise InputError(
            f"the site's glibc is '{glibc}', and wheels need 2.17 or later; use a newer login node"
        )
    if python and not (re.fullmatch(r"3\.\d+", python) and version_tuple(python) >= OLDEST_PYTHON):
        raise InputError(
            f"--python {python}: Shakedown needs 3.11 or later, written so; leave it out, and the kit brings "
            "a Python if the site has none"
        )
    pythons = site.login.pythons if site and site.login else {}
    ours = f"{sys.version_info.major}.{sys.version_info.minor}"
    carries = with_python or not (python or pythons)
    python = python or (ours if carries or ours in pythons else min(pythons, key=version_tuple))
    return Target(arch, glibc, python, carries, "" if carries else pythons.get(python, ""))
