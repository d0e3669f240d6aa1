"""The tuner's command line. sudo lets users say `apply NAME`, `status` and `restore`; the rest is root's."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from shakedown.tuner import boot, journal, tuning_profiles
from shakedown.tuner.host import CONFIG, Host, Refusal, unsafe
from shakedown.tuner.journal import Journal
from shakedown.tuner.slurm import Slurm

USAGE = "say `apply NAME`, `status` or `restore`; root may also say reset, epilog, inspect, survey or feature"


def _act(host: Host, words: list[str], env: Mapping[str, str]) -> None:
    caller = int(env.get("SUDO_UID", 0))  # sudo sets it, whatever the caller had.
    if len(words) == 2 and words[0] == "apply":
        tuning_profiles.apply(host, words[1], caller)
    elif words == ["restore"]:
        tuning_profiles.restore(host, caller)
    elif words == ["reset"]:
        tuning_profiles.restore(host, 0)
    elif words == ["epilog"]:
        tuning_profiles.after_job(host, env.get("SLURM_JOB_ID", ""))
    elif words != ["status"]:
        raise Refusal(USAGE)


def answer(host: Host, words: list[str], env: Mapping[str, str]) -> dict[str, Any]:
    """Do as asked, and say how the node then stands."""
    reason, active = "", ""
    knobs: dict[str, str] = {}
    # Taken before Slurm is asked, so a job's epilog can't slip in between the answer and the first change.
    with journal.locked(host):
        try:
            _act(host, words, env)
        except (Refusal, OSError) as error:
            reason = str(error)
        try:
            if found := Journal.load(host):
                active, (knobs, fault) = found.profile, tuning_profiles.read_back(host, found)
                if words[:1] in (["apply"], ["status"]):
                    reason = reason or fault or ("" if found.complete else f"'{active}' is only half applied")
        except Refusal as error:
            active, reason = "(unknown)", reason or str(error)
    if reason and words == ["epilog"]:
        with contextlib.suppress(
            Refusal
        ):  # Failing drains the node too, but with Slurm's bare "Epilog error".
            Slurm(host).drain(f"shakedown-tune: {reason}")
    return {"ok": not reason, "reason": reason, "active": active, "knobs": knobs}


def offer(host: Host) -> dict[str, Any]:
    """What the role publishes for the probe."""
    installed = host.config.profiles.items()
    return {
        "program": f"{host.config.directory}/tune",
        "profiles": tuning_profiles.survey(host),
        "smt_off": [name for name, each in installed if each["settings"].get("smt") == "off"],
    }


def _inspect(host: Host) -> dict[str, Any]:
    trusted = [CONFIG, sys.executable, os.__file__, *host.glob(f"{host.config.directory}/*")]
    fault = next(filter(None, (unsafe(Path(name)) for name in trusted)), "")
    if fault:
        raise Refusal(f"{fault}, and root would run what it holds; change it, tuning_dir or tuning_python")
    return {"ok": True, "node": Slurm(host).name}


def _feature(host: Host, words: list[str]) -> None:
    if words == ["--reset"]:
        boot.reset(host)
    elif words:
        boot.activate(host, " ".join(words))
    else:
        sys.stdout.writelines(f"{name}\n" for name in boot.active(host))


def main() -> None:
    words = sys.argv[1:]
    os.umask(0o022)
    # A job's end must not cut a change short. SIGKILL can, and the journal is there for that.
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP):
        signal.signal(number, signal.SIG_IGN)
    try:
        if os.geteuid() != 0:
            raise Refusal("the tuner must run as root; call it with sudo -n")
        host = Host.installed()
        if words[:1] == ["feature"]:
            _feature(host, words[1:])
            return
        if words == ["survey"]:
            said = offer(host)
        else:
            said = _inspect(host) if words == ["inspect"] else answer(host, words, os.environ)
    except Exception as error:  # Callers are promised an answer.
        reason = str(error) if isinstance(error, (Refusal, OSError)) else f"the tuner failed: {error!r}"
        said = {"ok": False, "reason": reason, "active": "(unknown)", "knobs": {}}
    print(json.dumps(said))
    sys.exit(0 if said.get("ok", True) else 1)
