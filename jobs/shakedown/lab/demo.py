"""The whole job on the lab, by the commands that a user would type."""

import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

from shakedown.core.campaign import RECORDS, Campaign
from shakedown.core.errors import InputError
from shakedown.lab import control, layout, namespaces
from shakedown.lab.vm import guests
from shakedown.node import queue
from shakedown.paths import ROOT
from shakedown.plan.summary import sbatch_lines
from shakedown.watch import watch

DEPLOYED = layout.SHARED / "shakedown"  # shakedown_dir in inventories/lab.
_BRIEF_ANSIBLE = {
    "ANSIBLE_DISPLAY_SKIPPED_HOSTS": "false",
    "ANSIBLE_CALLBACK_RESULT_FORMAT": "yaml",
    "PYTHONWARNINGS": "ignore",
}


def _say(text: str) -> None:
    print(text, flush=True)


def _demos() -> list[Path]:
    return sorted((DEPLOYED / "campaigns").glob("demo-*"))


def _set_aside_earlier() -> None:
    """So that this demo measures afresh, and the last one's results are kept."""
    for campaign in _demos():
        queue.cancel(campaign, lambda _: None)
        earlier = layout.SHARED / "earlier-demos"
        earlier.mkdir(exist_ok=True)
        kept = campaign.rename(earlier / f"{campaign.name}-{time.strftime('%Y%m%d-%H%M%S')}")
        if any((kept / RECORDS).iterdir()):
            _say(f"The last demo's results are now in {kept}")


def _deploy(grafana: bool) -> None:
    arguments = ["-i", "inventories/lab", "playbooks/site.yml"]
    arguments += [] if grafana else ["-e", "grafana_download=false"]
    _say(f"$ ansible-playbook {shlex.join(arguments)}")
    command = [sys.executable, "-m", "ansible", "playbook", *arguments]
    env = {**os.environ, **_BRIEF_ANSIBLE}
    if subprocess.run(command, cwd=ROOT, env=env, stdin=subprocess.DEVNULL, check=False).returncode:
        raise InputError("the deployment failed, as it says above; the lab is still up (shakedown lab down)")


def _addresses() -> None:
    endpoints = json.loads((DEPLOYED / "monitoring/endpoints.json").read_text())
    ports = (control.state() or {})["ports"]
    _say(f"Prometheus: http://127.0.0.1:{ports['prometheus']}")
    if endpoints["grafana"]:
        password = endpoints["grafana_password_file"]
        _say(f"Grafana: http://127.0.0.1:{ports['grafana']} (as admin; the password is in {password})")
    else:
        _say(endpoints["grafana_note"])


def _shakedown(*arguments: str) -> bool:
    _say(f"$ shakedown {shlex.join(arguments)}")
    return subprocess.run([sys.executable, "-m", "shakedown", *arguments], check=False).returncode == 0


def run(nodes: int, report: Path, grafana: bool) -> bool:
    """Return whether every run was ok."""
    begun = time.monotonic()

    def step(title: str) -> None:
        minutes, seconds = divmod(round(time.monotonic() - begun), 60)
        _say(f"\n== {title}  [{minutes}:{seconds:02}]")

    step("1/5 Lab: a head and compute nodes, with real Slurm")
    control.up(nodes, 1, "bookworm", _say)
    os.environ["PATH"] = f"{layout.COMMANDS}:{os.environ['PATH']}"
    _set_aside_earlier()

    step("2/5 Deploy: probe, build, prove, monitor, plan")
    _deploy(grafana)
    (campaign,) = _demos()

    step("3/5 Run")
    for line in sbatch_lines(Campaign(campaign).header):
        _say(f"$ {line}")
        if subprocess.run(shlex.split(line), check=False).returncode:
            raise InputError("sbatch refused the job, as it says above")

    step("4/5 Watch")
    _addresses()
    _say(f"$ shakedown status --watch {campaign}")
    went_well = watch(campaign, 3)

    step("5/5 Answer")
    went_well &= _shakedown("compare", str(campaign))
    went_well &= _shakedown("report", str(campaign), "--out", str(report))
    if report.exists() and "SUDO_UID" in os.environ:
        os.chown(report, int(os.environ["SUDO_UID"]), int(os.environ["SUDO_GID"]))

    step("Done")
    program = Path(sys.executable).with_name("shakedown")
    _say(f"The lab stays up. Look around: {program} lab shell\nStop it: {program} lab down")
    return went_well
