"""Debian and Ubuntu root file systems, made by mmdebstrap and cached under a hash of their packages."""

import hashlib
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from shakedown.core.errors import InputError
from shakedown.image.mirror import apt_sources
from shakedown.process import run_logged, succeeds

# Its mounts stay in a namespace of its own, and it dies with us, whatever kills us.
CONTAINED = ["setpriv", "--pdeathsig=KILL", "unshare", "--pid", "--kill-child", "--mount-proc"]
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


def can_bootstrap() -> bool:
    """mmdebstrap needs root, or a user who has subordinate ids in /etc/subuid."""
    if not shutil.which("mmdebstrap"):
        return False
    return os.geteuid() == 0 or succeeds(["mmdebstrap", "--unshare-helper", "true"])


def bootstrap(cache: Path, release: str, packages: Sequence[str]) -> Path:
    """A directory that holds `release` with `packages`."""
    root = location(cache, release, packages)
    if root.exists():
        return root
    if not shutil.which("mmdebstrap"):
        raise InputError("mmdebstrap is missing; install it: apt-get install mmdebstrap")
    # Closed to others, since the set-user-id programs in here get no security updates.
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    partial, log, doing = (
        cache / f"{root.name}.partial",
        cache / f"{root.name}.log",
        f"bootstrapping {release}",
    )
    shutil.rmtree(partial, ignore_errors=True)
    command, sources = (
        ["mmdebstrap", *_LEAN, f"--include={','.join(packages)}", release],
        apt_sources(release),
    )
    if os.geteuid() == 0:
        run_logged([*CONTAINED, *command, str(partial), *sources], log, doing)
        for entry in (partial / "dev").iterdir():  # Whoever uses the root brings its own devices.
            if entry.is_char_device() and not entry.is_symlink():
                entry.unlink()
    else:  # By way of an archive, so that the files are the user's own and not the subordinate ids'.
        packed = cache / f"{root.name}.tar"
        run_logged([*command, "--mode=unshare", str(packed), *sources], log, doing)
        partial.mkdir()
        run_logged(["tar", "-xpf", str(packed), "--exclude=./dev/*"], log, doing, cwd=partial)
        packed.unlink()
    return partial.rename(root)
