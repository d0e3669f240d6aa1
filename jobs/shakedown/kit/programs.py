"""The makers' archives of the monitoring programs, under the names that the playbook keeps them by."""

import http.client
import os
import shutil
import urllib.request
from pathlib import Path

from shakedown.core.errors import InputError
from shakedown.core.integrity import sha256
from shakedown.kit.settings import Release

_RELEASE_ARCHES = {"x86_64": "amd64", "aarch64": "arm64"}
_PATIENCE_SECONDS = 15


class Unobtainable(Exception):
    """A kit can do without a monitoring program, and then says so."""


def fetch(program: str, release: Release, arch: str, cache: Path) -> Path:
    pinned = release.sha256.get(_RELEASE_ARCHES[arch], "").lower()
    if not release.download:
        raise Unobtainable(f"{program}_download is false")
    if not pinned:
        raise Unobtainable(f"{program}_sha256 has no checksum for {_RELEASE_ARCHES[arch]}")
    file = cache / f"{program}-{release.version}.linux-{_RELEASE_ARCHES[arch]}.tar.gz"
    if file.exists() and sha256(file) == pinned:
        return file
    served_as = release.archive.replace("ARCH", _RELEASE_ARCHES[arch]) or file.name
    url, partial = f"{release.release_url}/{served_as}", file.with_name(f".{file.name}.{os.getpid()}")
    try:
        with partial.open("wb") as output:
            try:
                with urllib.request.build_opener().open(url, timeout=_PATIENCE_SECONDS) as answer:
                    shutil.copyfileobj(answer, output)
            except (OSError, ValueError, http.client.HTTPException) as error:
                raise Unobtainable(
                    f"it could not be fetched ({error}); check https_proxy, or --set {program}_release_url=MIRROR"
                ) from None
        if sha256(partial) != pinned:
            raise InputError(
                f"{url}: its checksum is not the one in {program}_sha256; try again, or use another mirror"
            )
        return partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)
