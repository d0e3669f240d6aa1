"""Shakedown on the lab's head, which can't see the host's Python: for its user, and for the exporter's analysis."""

import hashlib
import importlib.metadata
import shutil
import sys
from pathlib import Path

from shakedown.lab import layout
from shakedown.paths import PACKAGE, ROOT
from shakedown.process import run_logged

DIRECTORY = layout.SHARED / "python"  # node.sh and the lab's inventory name it too.
_ONLY_FOR_DEPLOYING = ("ansible-core", "pip", "py-rattler")
_START = """import runpy, sys
sys.path[:0], sys.pycache_prefix = {paths!r}, {cache!r}
sys.argv = sys.argv[2:]  # After -m.
runpy.run_module(sys.argv[0], run_name="__main__")
"""


def _libraries(version: str) -> Path:
    needs = importlib.metadata.requires("hpc-shakedown") or ()
    wanted = [need for need in needs if ";" not in need and not need.startswith(_ONLY_FOR_DEPLOYING)]
    found = DIRECTORY / f"{version}-{hashlib.sha256(' '.join(wanted).encode()).hexdigest()[:8]}"
    if not found.exists():
        options = ["--only-binary=:all:", "--no-compile", "--upgrade", f"--python-version={version}"]
        command = [sys.executable, "-m", "pip", "install", *options, f"--target={found}.new", *wanted]
        run_logged(command, layout.HOME / "python.log", "fetching Python's libraries for the lab's head")
        Path(f"{found}.new").rename(found)
    return found


def install(root: Path) -> None:
    """`root` is the nodes' file system. The libraries are fetched once, and Shakedown is copied each time."""
    DIRECTORY.mkdir(exist_ok=True)
    libraries, own = (
        _libraries((root / "usr/bin/python3").readlink().name.removeprefix("python")),
        DIRECTORY / "own",
    )
    shutil.rmtree(own, ignore_errors=True)
    shutil.copytree(PACKAGE, own / "jobs/shakedown")
    for name in ("jobs", "containers"):
        shutil.copytree(ROOT / name, own / name, dirs_exist_ok=True)
    # By no variable, since jobs would inherit it.
    (own / "start.py").write_text(
        _START.format(paths=[f"{own}/jobs", str(libraries)], cache=f"{layout.SHARED}/home/.pycache")
    )
    for name, arguments in {"python": "", "shakedown": "-m shakedown "}.items():
        (DIRECTORY / name).write_text(f'#!/bin/sh\nexec python3 -I {own}/start.py {arguments}"$@"\n')
        (DIRECTORY / name).chmod(0o755)
