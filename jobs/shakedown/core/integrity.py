"""Is an image still the one that was deployed?"""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from stat import S_ISLNK
from typing import TYPE_CHECKING

from shakedown.core.errors import InputError

if TYPE_CHECKING:
    from shakedown.core.model.site import ImageDict


def sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
    return digest.hexdigest()


def fingerprint(root: Path) -> str:
    """Of an unpacked image: the contents of Shakedown's own programs, and the size and age of the rest.

    Every job does this for thousands of files, so each costs one call to the file system, and no Path.
    """
    digest, own = hashlib.sha256(), str(root / "opt/shakedown")
    for directory, directories, names in os.walk(root):
        directories.sort()
        for name in sorted(names):
            path = f"{directory}/{name}"
            found = os.lstat(path)
            if S_ISLNK(found.st_mode):
                mark = os.readlink(path)
            elif directory in (f"{own}/bin", f"{own}/lib"):
                mark = sha256(Path(path))
            else:
                mark = f"{found.st_size} {int(found.st_mtime)}"
            digest.update(os.fsencode(f"{path.removeprefix(f'{root}/')}\0{mark}\0"))
    return digest.hexdigest()


class ImageGuard:
    """Hashes an image before its first run, and again only if it seems to have been touched."""

    def __init__(self) -> None:
        self._checked: dict[str, object] = {}

    def check(self, image: ImageDict) -> None:
        sif, unpacked = Path(image["path"]), Path(image["unpacked"])
        fix = "delete it and deploy again"
        try:
            watched = [sif, *unpacked.glob("opt/shakedown/[bl]i[nb]/*")]
            marks = [(stat.st_ino, stat.st_size, stat.st_mtime_ns) for stat in map(os.lstat, watched)]
            if self._checked.get(image["path"]) == marks:
                return
            if sha256(sif) != image["sha256"]:
                raise InputError(f"{sif}: is not the image that this campaign was planned for; {fix}")
            if fingerprint(unpacked) != image["fingerprint"]:
                raise InputError(f"{unpacked}: has changed since it was unpacked; {fix}")
        except OSError as error:
            raise InputError(f"{error.filename}: {error.strerror}; deploy again") from None
        self._checked[image["path"]] = marks
