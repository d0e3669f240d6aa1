"""The unprivileged side of tuning profiles: asking the tuner, through sudo, with nothing but a name."""

from __future__ import annotations

import json
import re
import subprocess
from pathlib import Path

from shakedown.core.errors import suggest
from shakedown.core.model.evidence import TuningState
from shakedown.core.model.site import PrivilegedDict
from shakedown.node import hardware

ACTIVE = Path("/run/shakedown-tune/active.prom")
OFFERED = Path("/etc/shakedown/tuning-profiles.json")


class _Answer(TuningState):
    ok: bool


def offered() -> PrivilegedDict:
    """The tuner's survey of this node, as the role published it."""
    published: PrivilegedDict = json.loads(hardware.read(OFFERED) or "{}")
    return {"program": "", "profiles": {}, "smt_off": [], **published}


def _no_answer(reason: str) -> _Answer:
    return {"ok": False, "reason": reason, "active": "(unknown)", "knobs": {}}


def _ask(tuner: str, *words: str) -> _Answer:
    try:
        done = subprocess.run(
            ["sudo", "-n", tuner, *words],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
    except OSError as error:
        return _no_answer(f"sudo can't be run: {error.strerror}")
    try:
        answer: _Answer = json.loads(done.stdout)
    except ValueError:
        return _no_answer(f"the tuner gave no answer: {done.stderr.strip()[-300:]}")
    return answer


def apply(tuner: str, profile: str) -> str:
    """Why it was refused, or nothing."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}", profile):
        return f"{profile[:80]!r} is not the name of a tuning profile; root takes a name, and never a path or a value"
    installed = offered()["profiles"]
    if installed and profile not in installed:  # sudo would only ask for a password.
        return f"root has installed no tuning profile '{profile}'; {suggest(profile, installed)}"
    answer = _ask(tuner, "apply", profile)
    return "" if answer["ok"] else answer["reason"]


def restore(tuner: str) -> str:
    """Why it failed, or nothing."""
    answer = _ask(tuner, "restore")
    return "" if answer["ok"] else answer["reason"]


def status(tuner: str) -> TuningState:
    """The active profile and its knobs as they read now. `reason` says what no longer holds."""
    if not ACTIVE.exists():
        return {"active": "", "knobs": {}, "reason": ""}
    answer = _ask(tuner, "status")
    return {
        "active": answer["active"],
        "knobs": answer["knobs"],
        "reason": "" if answer["ok"] else answer["reason"],
    }
