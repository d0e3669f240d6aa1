"""Shakedown's own wheel, and those that it needs on the target."""

import base64
import csv
import email
import hashlib
import importlib.metadata
import io
import sys
import zipfile
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

from shakedown.kit.target import Target
from shakedown.paths import ROOT
from shakedown.process import run_logged

_PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
_OF_THE_INSTALL = {"RECORD", "INSTALLER", "REQUESTED", "direct_url.json", "uv_cache.json", "uv_build.json"}


def repack(distribution: importlib.metadata.Distribution, into: Path) -> Path:
    """The wheel that it was installed from, made again of the installed files."""
    stem = f"{distribution.name.replace('-', '_')}-{distribution.version}"
    path, record = into / f"{stem}-py3-none-any.whl", io.StringIO()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as wheel:
        for file in distribution.files or ():
            is_bookkeeping = file.parent.suffix == ".dist-info" and file.name in _OF_THE_INSTALL
            if not (is_bookkeeping or ".." in file.parts or file.suffix == ".pyc"):
                wheel.write(file.locate(), str(file))
                content = file.read_binary()
                digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
                csv.writer(record).writerow([file, f"sha256={digest}", len(content)])
        wheel.writestr(f"{stem}.dist-info/RECORD", f"{record.getvalue()}{stem}.dist-info/RECORD,,\r\n")
    return path


def own(into: Path, log: Path) -> Path:
    """Build a wheel of the code that is running, whether it is a checkout or installed."""
    if not (ROOT / "pyproject.toml").exists():
        return repack(importlib.metadata.distribution("hpc-shakedown"), into)
    run_logged([*_PIP, "wheel", "--no-deps", f"--wheel-dir={into}", str(ROOT)], log, "building the wheel")
    return next(into.glob("hpc_shakedown-*.whl"))


def _requirements(wheel: Path) -> list[Requirement]:
    with zipfile.ZipFile(wheel) as archive:
        name = next(name for name in archive.namelist() if name.partition(".dist-info/")[2] == "METADATA")
        metadata = email.message_from_string(archive.read(name).decode())
    return [Requirement(line) for line in metadata.get_all("Requires-Dist", [])]


def _unmet(directory: Path, target: Target) -> set[str]:
    wheels = list(directory.glob("*.whl"))
    held = [parse_wheel_filename(wheel.name)[:2] for wheel in wheels]
    return {
        f"{need.name}{need.specifier}"
        for wheel in wheels
        for need in _requirements(wheel)
        if not need.marker or need.marker.evaluate(target.markers | {"extra": ""})
        if not any(
            name == canonicalize_name(need.name) and version in need.specifier for name, version in held
        )
    }


def download(wheel: Path, target: Target, log: Path) -> None:
    """Put beside `wheel` all that it needs, through pip's own index, mirror and proxy settings.

    pip picks files for the target, but reads conditions such as `python_version < "3.12"` for the Python that
    it runs on. So what the target alone needs is asked for by name.
    """
    command = [*_PIP, "download", "--only-binary=:all:", f"--dest={wheel.parent}", "--implementation=cp"]
    command += [f"--python-version={target.python}", *(f"--platform={tag}" for tag in target.wheel_platforms)]
    doing = f"fetching wheels for Python {target.python} on {target.arch} with glibc {target.glibc}"
    named: set[str] = set()
    while True:
        run_logged([*command, str(wheel), *sorted(named)], log, doing)
        unmet = _unmet(wheel.parent, target)
        if unmet <= named:
            return
        named |= unmet
