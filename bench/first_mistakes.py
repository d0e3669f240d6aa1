"""The mistakes that a first workload has, for `shakedown try` on the lab."""

import json
import subprocess
from pathlib import Path

from bench.cluster import Deployment, on_node, shell

_SOUND = {
    "name": "solver",
    "runs_in": "host",
    "mpi": False,
    "command": "echo Solve time: 1.5 s",
    "metrics": {"time": {"unit": "s", "better": "lower", "pattern": r"time: (\S+) s"}},
}
# What each changes, and what the verdict must say of it.
MISTAKES: dict[str, tuple[dict[str, object], str]] = {
    "a wrong program path": ({"command": "/opt/solver"}, "the program was not found"),
    "a missing input": (
        {"inputs": {"mesh": {"path": "/data/mesh"}}},
        "input mesh can't be copied from /data/mesh",
    ),
    "an unknown module": ({"modules": "solver/9"}, "can't load the modules solver/9"),
    "a wrong pattern": (
        {"metrics": {"time": {"unit": "s", "better": "lower", "pattern": r"Solve took (\S+) s"}}},
        "The nearest lines: line 2: Solve time: 1.5 s",
    ),
    "a crash": ({"command": "python3 -c 'import ctypes; ctypes.string_at(0)'"}, "Segmentation fault"),
}


def in_directory(directory: Path, line: str) -> subprocess.CompletedProcess[str]:
    """Typed on the head, by the ordinary user."""
    return on_node("sh", "-c", f'cd "$0" && {line} 2>&1', directory)


def tried(lab: Deployment, mistake: str) -> subprocess.CompletedProcess[str]:
    text = json.dumps(_SOUND | MISTAKES[mistake][0])
    shell("sh", "-c", 'printf %s "$1" > "$0"', lab.directory / "solver.yml", text)
    return in_directory(lab.directory, "shakedown try solver.yml")


def names_the_cause(done: subprocess.CompletedProcess[str], mistake: str) -> bool:
    """In what it says after the run's own output."""
    return done.returncode == 1 and MISTAKES[mistake][1] in " ".join(done.stdout.partition("\n\n")[2].split())
