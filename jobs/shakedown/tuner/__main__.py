"""The tuner's command line. sudo allows users `apply NAME`, `status` and `restore`; the rest is for root."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TypedDict

from shakedown.tuner import boot, journal, tuning_profiles
from shakedown.tuner.host import CONFIG, Host, TunerRefusal, why_unsafe
from shakedown.tuner.journal import Journal
from shakedown.tuner.slurm import SlurmClient

USAGE = "say `apply NAME`, `status` or `restore`; root may also say reset, epilog, inspect, survey or feature"


class Answer(TypedDict):
    """The reply to every command but `survey`, `inspect` and `feature`, and to any command that fails."""

    ok: bool
    reason: str
    active: str  # The tuning profile that is applied now.
    knobs: dict[str, str]  # Its settings, as read back.


class Offer(TypedDict):
    program: str
    profiles: dict[str, str]  # Each tuning profile, and why it can't work on this node. Empty if it can.
    smt_off: list[str]


def _run_command(host: Host, arguments: list[str], env: Mapping[str, str]) -> None:
    caller = int(env.get("SUDO_UID", 0))  # sudo sets it, whatever the caller had.
    if len(arguments) == 2 and arguments[0] == "apply":
        tuning_profiles.apply(host, arguments[1], caller)
    elif arguments == ["restore"]:
        tuning_profiles.restore(host, caller)
    elif arguments == ["reset"]:
        tuning_profiles.restore(host, 0)
    elif arguments == ["epilog"]:
        tuning_profiles.after_job(host, env.get("SLURM_JOB_ID", ""))
    elif arguments != ["status"]:
        raise TunerRefusal(USAGE)


def answer(host: Host, arguments: list[str], env: Mapping[str, str]) -> Answer:
    """Run the command, and report the node's state afterwards."""
    reason, active = "", ""
    knobs: dict[str, str] = {}
    # Lock before asking Slurm, so that a job's epilog can't run between Slurm's answer and the first change.
    with journal.locked(host):
        try:
            _run_command(host, arguments, env)
        except (TunerRefusal, OSError) as error:
            reason = str(error)
        try:
            if found := Journal.load(host):
                active, (knobs, fault) = found.profile, tuning_profiles.read_back(host, found)
                if arguments[:1] in (["apply"], ["status"]):
                    reason = reason or fault or ("" if found.complete else f"'{active}' is only half applied")
        except TunerRefusal as error:
            active, reason = "(unknown)", reason or str(error)
    if reason and arguments == ["epilog"]:
        # If this fails, the epilog's exit status still drains the node, but with Slurm's bare "Epilog error".
        with contextlib.suppress(TunerRefusal):
            SlurmClient(host).drain(f"shakedown-tune: {reason}")
    return {"ok": not reason, "reason": reason, "active": active, "knobs": knobs}


def offer(host: Host) -> Offer:
    """The tuning profiles that this node offers. The Ansible role publishes this for the probe."""
    installed = host.config.profiles.items()
    return {
        "program": f"{host.config.directory}/tune",
        "profiles": tuning_profiles.survey(host),
        "smt_off": [name for name, each in installed if each["settings"].get("smt") == "off"],
    }


def _inspect(host: Host) -> dict[str, object]:
    trusted = [CONFIG, sys.executable, os.__file__, *host.glob(f"{host.config.directory}/*")]
    fault = next(filter(None, (why_unsafe(Path(name)) for name in trusted)), "")
    if fault:
        raise TunerRefusal(
            f"{fault}, and root would run what it holds; change it, tuning_dir or tuning_python"
        )
    return {"ok": True, "node": SlurmClient(host).name}


def _feature(host: Host, arguments: list[str]) -> None:
    if arguments == ["--reset"]:
        boot.reset(host)
    elif arguments:
        boot.activate(host, " ".join(arguments))
    else:
        sys.stdout.writelines(f"{name}\n" for name in boot.active(host))


def main() -> None:
    arguments = sys.argv[1:]
    reply: Mapping[str, object]
    os.umask(0o022)
    # A job's end must not cut a change short. SIGKILL can, and the journal is there for that.
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP):
        signal.signal(number, signal.SIG_IGN)
    try:
        if os.geteuid() != 0:
            raise TunerRefusal("the tuner must run as root; call it with sudo -n")
        host = Host.installed()
        if arguments[:1] == ["feature"]:
            _feature(host, arguments[1:])
            return
        if arguments == ["survey"]:
            reply = offer(host)
        else:
            reply = _inspect(host) if arguments == ["inspect"] else answer(host, arguments, os.environ)
    except Exception as error:  # Callers are promised an answer.
        reason = str(error) if isinstance(error, (TunerRefusal, OSError)) else f"the tuner failed: {error!r}"
        reply = {"ok": False, "reason": reason, "active": "(unknown)", "knobs": {}}
    print(json.dumps(reply))
    sys.exit(0 if reply.get("ok", True) else 1)
