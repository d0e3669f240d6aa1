"""The everyday commands beside those of the last release, which is taken from the repository's history."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.harness import Row, interleave
from bench.synthetic import write_sized
from shakedown.paths import ROOT

RELEASE = "90b0080"
SITE = "inventories/example/site.json"


def _seconds(source: Path, scratch: Path, arguments: list[str]) -> float:
    """Both sides have their byte code, as an installed package does."""
    shutil.rmtree(scratch / "plans", ignore_errors=True)
    env = os.environ | {"PYTHONPATH": str(source / "jobs"), "PYTHONPYCACHEPREFIX": str(scratch / "bytecode")}
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", "shakedown", *arguments], cwd=source, env=env, capture_output=True
    )
    if done.returncode > 1 or done.stderr:  # 1 means that some runs failed.
        raise RuntimeError(done.stderr.decode())
    return time.perf_counter() - start


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as directory:
        scratch, release = Path(directory), Path(directory, "release")
        subprocess.run(["git", "archive", f"--output={scratch}/release.tar", RELEASE], cwd=ROOT, check=True)
        shutil.unpack_archive(scratch / "release.tar", release)
        shutil.unpack_archive(ROOT / "tests/released/format-1.tar.gz", scratch)
        small, large = str(scratch / "lossy"), str(write_sized(scratch / "large", 10_000))
        plan = ["--site", SITE, "--out", f"{scratch}/plans/campaign"]
        commands = {
            "--help": ["--help"],
            "plan quick": ["plan", "quick", *plan],
            "plan smt": ["plan", "smt", *plan],
            "status, 6 runs": ["status", small],
            "status, 10,000 runs": ["status", large],
            "compare, 12 runs": ["compare", str(scratch / "healthy"), small],
            "compare, 10,000 runs": ["compare", large, "--by", "interconnect"],
        }
        for name, arguments in commands.items():
            ours, theirs = (partial(_seconds, source, scratch, arguments) for source in (ROOT, release))
            ours(), theirs()  # Compiles them.
            yield interleave(f"{name}: time", "s", ours, RELEASE, theirs, "at most", 1)
