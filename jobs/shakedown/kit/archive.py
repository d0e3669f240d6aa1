"""The kit as one tar file. What it holds is compressed already."""

import hashlib
import io
import os
import tarfile
import time
from collections.abc import Mapping
from pathlib import Path

from shakedown.core.integrity import sha256

TOP = "shakedown-kit"
SUMS = "SHA256SUMS"


def write(out: Path, texts: Mapping[str, str], files: Mapping[str, Path]) -> None:
    """The checksums go first, so that an archive cut short is refused for what it lacks."""
    sums = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in texts.items()}
    sums |= {name: sha256(path) for name, path in files.items()}
    listing = "".join(f"{digest}  {name}\n" for name, digest in sums.items())
    partial = out.with_name(f".{out.name}.{os.getpid()}")

    def entry(name: str, size: int, executable: bool) -> tarfile.TarInfo:
        info = tarfile.TarInfo(f"{TOP}/{name}")  # With no owner's name or number.
        info.size, info.mtime, info.mode = size, int(time.time()), 0o755 if executable else 0o644
        return info

    try:
        with tarfile.open(partial, "w") as archive:
            for name, text in {SUMS: listing, **texts}.items():
                archive.addfile(entry(name, len(text.encode()), text[:2] == "#!"), io.BytesIO(text.encode()))
            for name, path in files.items():
                with path.open("rb") as file:
                    archive.addfile(entry(name, path.stat().st_size, os.access(path, os.X_OK)), file)
        partial.replace(out)
    finally:
        partial.unlink(missing_ok=True)
