"""Programs from conda-forge, installed without conda: Debian 12 and RHEL 9 don't package Apptainer."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from shakedown.core.errors import InputError

if TYPE_CHECKING:
    from rattler import VirtualPackage
    from rattler.platform import PlatformLiteral

APPTAINER = "apptainer >=1.4,<1.5"


def _fetch(
    prefix: Path,
    specs: Sequence[str],
    host: Sequence["VirtualPackage"],
    platforms: "Sequence[PlatformLiteral] | None" = None,
    runs_at: str | None = None,
) -> None:
    import rattler

    channel = os.environ.get("SHAKEDOWN_CONDA_MIRROR") or "conda-forge"

    async def fetch() -> None:
        found = await rattler.solve([channel], specs, platforms=platforms, virtual_packages=host)
        await rattler.install(found, prefix, show_progress=False, alternative_target_prefix=runs_at)

    try:
        asyncio.run(fetch())
    except Exception as error:  # rattler's errors have no common base class.
        raise InputError(
            f"can't install {', '.join(specs)} from {channel} into {prefix}: {error}; "
            "check the network, https_proxy and SHAKEDOWN_CONDA_MIRROR"
        ) from error


def install(prefix: Path, *specs: str, runs_at: str | None = None) -> None:
    """Put packages under `prefix`, unless they are there already. `runs_at` is its path where they will run."""
    stamp = prefix / "shakedown-specs.txt"
    wanted = "\n".join(specs)
    if stamp.exists() and stamp.read_text() == wanted:
        return
    import rattler

    _fetch(prefix, specs, rattler.VirtualPackage.detect(), runs_at=runs_at)
    stamp.write_text(wanted)


def install_for(prefix: Path, spec: str, platform: "PlatformLiteral", glibc: str) -> None:
    """Install a package for another Linux machine, which has this platform and glibc."""
    import rattler

    overrides = rattler.VirtualPackageOverrides(libc=rattler.Override.string(glibc))
    _fetch(prefix, [spec], rattler.VirtualPackage.detect(overrides), [platform, "noarch"])
