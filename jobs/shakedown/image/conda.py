"""Programs from conda-forge, installed without conda: Debian 12 and RHEL 9 don't package Apptainer."""

import asyncio
from pathlib import Path

from shakedown.core.errors import InputError

APPTAINER = "apptainer >=1.4,<1.5"


def install(prefix: Path, *specs: str) -> None:
    """Put packages under `prefix`, unless they are there already."""
    stamp = prefix / "shakedown-specs.txt"
    wanted = "\n".join(specs)
    if stamp.exists() and stamp.read_text() == wanted:
        return
    import rattler

    async def fetch() -> None:
        found = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(found, prefix, show_progress=False)

    try:
        asyncio.run(fetch())
    except Exception as error:  # rattler's errors have no common base class.
        raise InputError(
            f"can't install {', '.join(specs)} from conda-forge into {prefix}: {error}; "
            "check the network and https_proxy"
        ) from error
    stamp.write_text(wanted)
