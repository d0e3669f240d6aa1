"""The login node, as far as an offline install must fit it."""

from __future__ import annotations

import os
import re
import subprocess
from functools import cache
from pathlib import Path

from shakedown.core.model.site import LoginDict

# One in a virtual environment doesn't count: it may be an earlier kit's, and go with it.
_ASK = "import sys, venv; assert sys.prefix == sys.base_prefix; print(*sys.version_info[:2], sep='.')"


def _pythons() -> dict[str, str]:
    """Those that can run the control side, by version. The system's come first, since they need no module."""
    found: dict[str, str] = {}
    for directory in dict.fromkeys(["/usr/bin", *filter(os.path.isabs, os.get_exec_path())]):
        try:
            names = sorted(os.listdir(directory))
        except OSError:
            continue
        for name in names:
            match = re.fullmatch(r"python(3\.(\d+))", name)
            if match and int(match[2]) >= 11 and match[1] not in found:
                path = str(Path(directory, name))
                if _version_of(path) == match[1]:
                    found[match[1]] = path
    return found


@cache
def _version_of(python: str) -> str:
    try:
        done = subprocess.run([python, "-I", "-c", _ASK], capture_output=True, timeout=30, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.decode(errors="replace").strip()


def survey() -> LoginDict:
    glibc = (os.confstr("CS_GNU_LIBC_VERSION") or "").removeprefix("glibc ")
    return {"arch": os.uname().machine, "glibc": glibc, "pythons": _pythons()}
