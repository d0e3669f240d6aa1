"""Long commands on the control machine, with their output kept in a log."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from shakedown.core.errors import InputError


def log_tail(log: Path, lines: int = 20) -> str:
    return "\n".join("  " + line for line in log.read_text(errors="replace").splitlines()[-lines:])


def succeeds(command: Sequence[str]) -> bool:
    try:
        return (
            subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False).returncode
            == 0
        )
    except OSError:
        return False


def run_logged(
    command: Sequence[str],
    log: Path,
    doing: str,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
) -> None:
    with log.open("wb") as output:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=env, cwd=cwd, check=False
        )
    if done.returncode:
        raise InputError(f"{doing} failed. The end of {log}:\n{log_tail(log)}")
