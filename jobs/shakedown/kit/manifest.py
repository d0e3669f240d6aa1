"""shakedown-kit.json: what a kit holds. Installed from one, Shakedown deploys its images and builds none."""

import sys
from pathlib import Path

from shakedown.core import records
from shakedown.core.errors import InputError
from shakedown.core.integrity import sha256
from shakedown.spec import yamlfile
from shakedown.spec.site import Image
from shakedown.spec.yamlfile import Model

NAME = "shakedown-kit.json"


class Manifest(Model):
    format: int
    version: str
    images: list[Image] = []  # Their paths start in the kit.
    programs: list[str] = []
    left_out: dict[str, str] = {}  # Monitoring programs, and why.


def installed() -> Path | None:
    """The kit that this Python was set up in, by its install.sh."""
    kit = Path(sys.prefix).parent
    return kit if (kit / NAME).exists() else None


def images(kit: Path) -> dict[Path, Image]:
    document = yamlfile.read(kit / NAME)
    manifest = document.validate(Manifest)
    records.require_format(manifest.format, kit / NAME)
    for image in manifest.images:
        if not (kit / image.path).is_file() or sha256(kit / image.path) != image.sha256:
            raise InputError(f"{kit / image.path}: is missing or damaged; unpack the kit's archive again")
    return {kit / image.path: image for image in manifest.images}
