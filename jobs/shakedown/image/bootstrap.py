"""Debian and Ubuntu root file systems, made by mmdebstrap and kept by what they hold."""

import hashlib
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from shakedown.core.errors import InputError
from shakedown.process import run_logged

# Its mounts stay in a namespace of its own, and it dies with us, whatever kills us.
_CONTAINED = ["setpriv", "--pdeathsig=KILL", "unshare", "--pid", "--kill-child", "--mount-proc"]
_LEAN = [
    "--variant=apt",
    "--dpkgopt=force-unsafe-io",
    "--dpkgopt=path-exclude=/usr/share/man/*",
    "--dpkgopt=path-exclude=/usr/share/locale/*",
    "--dpkgopt=path-exclude=/usr/share/doc/*",
    "--dpkgopt=path-include=/usr/share/doc/*/copyright",
]


def location(cache: Path, release: str, packages: Sequence[str]) -> Path:
    return cache / f"{release}-{hashlib.sha256(' '.join(sorted(packages)).encode()).hexdigest()[:12]}"


def bootstrap(cache: Path, release: str, packages: Sequence[str]) -> Path:
    """A directory that holds `release` with `packages`. Needs root."""
    root = location(cache, release, packages)
    if root.exists():
        return root
    if not shutil.which("mmdebstrap"):
        raise InputError("mmdebstrap is missing; install it: apt-get install mmdebstrap")
    # Closed to others, since the set-user-id programs in here get no security updates.
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    partial = cache / f"{root.name}.partial"
    shutil.rmtree(partial, ignore_errors=True)
    mirrors = os.environ.get("SHAKEDOWN_APT_MIRROR", "").split()
    command = ["mmdebstrap", *_LEAN, f"--include={','.join(packages)}", release, str(partial), *mirrors]
    run_logged([*_CONTAINED, *command], cache / f"{root.name}.log", f"bootstrapping {release}")
    for entry in (partial / "dev").iterdir():  # Whoever uses the root brings its own devices.
        if entry.is_char_device() and not entry.is_symlink():
            entry.unlink()
    return partial.rename(root)
