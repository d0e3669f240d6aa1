"""`shakedown bundle`: gather on a connected machine all that a site needs to deploy offline."""

import os
import re
import shlex
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from shakedown import __version__
from shakedown.core import formatting
from shakedown.core.errors import InputError
from shakedown.core.integrity import sha256
from shakedown.core.schema import FORMAT
from shakedown.image import build, conda
from shakedown.image.bundles import source_files
from shakedown.kit import archive, manifest, programs, wheels
from shakedown.kit.settings import KitSettings
from shakedown.kit.target import CONDA_PLATFORMS, Target
from shakedown.process import run_logged
from shakedown.spec.site import Image, Settings, Site
from shakedown.templating import render

FILES = Path(__file__).parent / "files"
Say = Callable[[str], None]


def default_name(site: Site | None, target: Target) -> Path:
    name = re.sub(r"[^\w.-]+", "-", site.name if site else "")[:64]
    return Path(f"shakedown-{__version__}-{name or target.arch}.tar")


def _check_destination(out: Path) -> None:
    if os.path.lexists(out):
        raise InputError(f"{out}: exists, and is kept; remove it, or give --out another name")
    if not (out.parent.is_dir() and os.access(out.parent, os.W_OK)):
        raise InputError(f"--out {out}: {out.parent} is no directory that you can write; make it first")


def _studies(paths: Sequence[Path]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"--add {path}: there is no such file or directory; check the path")
        top = Path(os.path.abspath(path))
        for file in source_files(top) if top.is_dir() else [top]:
            name = f"studies/{file.relative_to(top.parent)}"
            if not name.isprintable() or "\\" in name:
                raise InputError(f"--add {path}: {name!r} can't be listed with a checksum; rename it")
            if found.setdefault(name, file) != file:
                raise InputError(f"--add {path}: {found[name]} has the same name; rename one")
    return found


def _images(site: Site, wanted: KitSettings, ready: Sequence[Path]) -> dict[Path, Image]:
    """The images for the site's MPIs, with their paths in the kit."""
    offered = build.describe(ready, site, wanted.cache) if ready else None
    built = build.fit(site, Settings(directory=site.directory, image=wanted.image), wanted.cache, offered)
    deployed = {image.path: image for image in site.images.values()}
    return {
        Path(file): deployed[path].model_copy(update={"path": f"images/{Path(path).name}"})
        for file, path in built.files.items()
    }


def _python(target: Target, scratch: Path) -> Path:
    """Pack conda-forge's Python, which finds its libraries by relative paths and so runs anywhere."""
    prefix, packed = scratch / "python", scratch / "python.tar.gz"
    conda.install_for(
        prefix, f"python {target.python}.* *cpython*", CONDA_PLATFORMS[target.arch], target.glibc
    )
    run_logged(
        ["tar", "--owner=0", "--group=0", "-czf", packed.name, prefix.name],
        scratch / "log",
        "packing Python",
        cwd=scratch,
    )
    return packed


def write(
    out: Path,
    site: Site | None,
    target: Target,
    wanted: KitSettings,
    ready: Sequence[Path],
    added: Sequence[Path],
    say: Say,
) -> None:
    _check_destination(out)
    if ready and not site:
        raise InputError("--image: an image is checked against a site's MPIs; give --site too")
    files, images, contents = _studies(added), {}, manifest.Manifest(format=FORMAT, version=__version__)
    wanted.cache.mkdir(parents=True, exist_ok=True)
    if site:
        say(
            f"Images for {formatting.series(site.mpi, 12)}"
            + ("" if ready else " (a few minutes each, the first time)")
        )
        images = _images(site, wanted, ready)
        files |= {image.path: file for file, image in images.items()}
        contents.images = list({image.path: image for image in images.values()}.values())
        for program, release in wanted.releases.items():
            try:
                file = programs.fetch(program, release, target.arch, wanted.cache)
                files[f"programs/{file.name}"] = file
                contents.programs.append(file.name)
                say(f"Monitoring: {file.name}")
            except programs.Unobtainable as reason:
                contents.left_out[program] = str(reason)
                say(f"Monitoring: {program} is left out, since {reason}")
    with tempfile.TemporaryDirectory(prefix="kit.", dir=wanted.cache) as directory:
        scratch, log = Path(directory), wanted.cache / "wheels.log"
        say(f"Wheels for Python {target.python} on {target.arch} with glibc {target.glibc}")
        wheels.download(wheels.own(scratch, log), target, log)
        files |= {f"wheels/{wheel.name}": wheel for wheel in sorted(scratch.glob("*.whl"))}
        if target.carries_python:
            say(f"Python {target.python} itself, from conda-forge")
            files["python.tar.gz"] = _python(target, scratch)
        archive.write(
            out, texts(target, contents, [name for name in files if name.startswith("studies/")]), files
        )
    say(f"Wrote {out} ({formatting.size(out.stat().st_size)}), whose SHA-256 is {sha256(out)}")
    say(f"On the login node: tar -xf {shlex.quote(out.name)} && sh {archive.TOP}/install.sh")


def texts(target: Target, contents: manifest.Manifest, studies: Sequence[str]) -> dict[str, str]:
    """The installer, and what it and its user read."""
    needs = {"arch": target.arch, "glibc": target.glibc, "version": target.python, "seen": target.python_path}
    return {
        "install.sh": (FILES / "install.sh").read_text(),
        "target.sh": "".join(f"{name}={shlex.quote(value)}\n" for name, value in needs.items()),
        "README.md": render(FILES / "README.md.j2", target=target, held=contents, studies=studies),
        manifest.NAME: contents.model_dump_json(indent=1) + "\n",
    }
