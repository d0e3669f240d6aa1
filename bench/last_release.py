"""The last release, taken from the repository's history, and a way to run either version's commands."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from shakedown.paths import ROOT

RELEASE = "90b0080"


def check_out(scratch: Path) -> Path:
    subprocess.run(["git", "archive", f"--output={scratch}/release.tar", RELEASE], cwd=ROOT, check=True)
    shutil.unpack_archive(scratch / "release.tar", scratch / "release")
    return scratch / "release"


def output(source: Path, scratch: Path, arguments: Sequence[str]) -> bytes:
    """Both versions keep their byte code, as an installed package does."""
    env = os.environ | {"PYTHONPATH": str(source / "jobs"), "PYTHONPYCACHEPREFIX": str(scratch / "bytecode")}
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    done = subprocess.run(
        [sys.executable, "-m", "shakedown", *arguments], cwd=source, env=env, capture_output=True
    )
    if done.returncode > 1 or b"Traceback" in done.stderr:  # 1 is also for failed runs, and a red gate.
        raise RuntimeError(done.stderr.decode())
    return done.stdout


def seconds(source: Path, scratch: Path, arguments: Sequence[str]) -> float:
    start = time.perf_counter()
    output(source, scratch, arguments)
    return time.perf_counter() - start
