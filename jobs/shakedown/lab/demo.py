"""The whole job on the lab, by the commands that a user would type."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

from rich.console import Console
from rich.text import Text

from shakedown.core import formatting, terminal
from shakedown.core.campaign import HEADER, RECORDS, Campaign
from shakedown.core.errors import InputError
from shakedown.lab import control, layout, namespaces
from shakedown.lab.vm import guests
from shakedown.monitor.prometheus import Endpoints
from shakedown.monitor.watch import watch
from shakedown.paths import ROOT
from shakedown.plan.summary import sbatch_lines

ANSIBLE_LOG = layout.HOME / "demo-ansible.log"

_BRIEF_ANSIBLE = {
    "ANSIBLE_DISPLAY_SKIPPED_HOSTS": "false",
    "ANSIBLE_CALLBACK_RESULT_FORMAT": "yaml",
    "PYTHONWARNINGS": "ignore",
}


def _on_head(*command: object) -> str:
    words = control.ssh_command("head", list(map(str, command)))
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode:
        raise InputError(f"{command[0]} failed on the lab's head: {done.stderr.strip()[-400:]}")
    return done.stdout


def _demos(deployed: Path) -> list[Path]:
    listing = _on_head("sh", "-c", 'ls -d "$0"/campaigns/demo-* 2> /dev/null || true', deployed)
    return [Path(line) for line in listing.splitlines()]


def _set_aside_earlier(deployed: Path) -> None:
    """Move earlier demos' campaigns away, so that this one measures afresh and their results are kept."""
    for campaign in _demos(deployed):
        kept = deployed.parent / "earlier-demos" / f"{campaign.name}-{time.strftime('%Y%m%d-%H%M%S')}"
        _on_head("python3", campaign / "runner.pyz", "cancel", campaign)
        _on_head("mkdir", "-p", kept.parent)
        _on_head("mv", campaign, kept)
        if _on_head("ls", kept / RECORDS):
            terminal.say(f"The last demo's results are now in {kept}")


def _copy(campaign: Path) -> Path:
    """A virtual machine's campaign, as it now stands, where the host can read it."""
    copies = layout.HOME / "fetched"
    shutil.rmtree(copies / campaign.name, ignore_errors=True)
    copies.mkdir(exist_ok=True)
    return control.fetch(str(campaign), copies)


def _watch_from_the_head(campaign: Path) -> bool:
    """Watch with the campaign's own runner.pyz, as a user would on a login node without Shakedown."""
    status = ["python3", str(campaign / "runner.pyz"), "status", str(campaign)]
    terminal.say(f"$ {shlex.join(status)}")
    _on_head("sh", "-c", 'while [ -n "$(squeue --me --noheader)" ]; do sleep 5; done')
    return (
        subprocess.run(control.ssh_command("head", status), stdin=subprocess.DEVNULL, check=False).returncode
        == 0
    )


def _deploy(grafana: bool) -> None:
    arguments = ["-i", "inventories/lab", "playbooks/site.yml"]
    arguments += [] if grafana else ["-e", "grafana_download=false"]
    terminal.say(f"$ ansible-playbook {shlex.join(arguments)} > {ANSIBLE_LOG}")
    playing = subprocess.Popen(
        [sys.executable, "-m", "ansible", "playbook", *arguments],
        cwd=ROOT,
        env={**os.environ, **_BRIEF_ANSIBLE},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    tasks = 0
    with playing, ANSIBLE_LOG.open("w", buffering=1) as log, Console().status("Starting") as progress:
        for line in playing.stdout or ():
            log.write(line)
            if task := re.match(r"TASK \[(.*)\]", line):
                tasks += 1
                progress.update(Text(f"Task {tasks}: {task[1]}", overflow="ellipsis", no_wrap=True))
    if playing.returncode:
        terminal.say("\nTASK ".join(["...", ANSIBLE_LOG.read_text().rpartition("\nTASK ")[2]]))
        raise InputError(
            f"the deployment failed; {ANSIBLE_LOG} has it all. The lab is still up (shakedown lab down)"
        )
    terminal.say(f"{formatting.count(tasks, 'task')} done.")


def _addresses(deployed: Path) -> None:
    endpoints: Endpoints = json.loads(_on_head("cat", deployed / "monitoring/endpoints.json"))
    ports = control.running()["ports"]
    terminal.say(f"Prometheus: http://127.0.0.1:{ports['prometheus']}")
    if endpoints["grafana"]:
        password = endpoints["grafana_password_file"]
        terminal.say(
            f"Grafana: http://127.0.0.1:{ports['grafana']} (as admin; the password is in {password})"
        )
    else:
        terminal.say(endpoints["grafana_note"])


def _show_proofs(campaign: Campaign) -> bool:
    """Print one run's evidence for each level. Return whether every claim of every run was proved."""
    claims = [(run["factors"], claim) for run in campaign.runs for claim in run.get("proof", ())]
    shown = {
        formatting.level(claim["claim"], factors[claim["claim"]]): claim
        for factors, claim in claims
        if claim["claim"] in factors
    }
    for level, claim in sorted(shown.items()):
        terminal.say(
            terminal.page(
                terminal.paragraph(f"{level} {claim['verdict']}: {claim['detail']}", hanging="    ")
            )
        )
    proved = sum(claim["verdict"] == "proved" for _, claim in claims)
    terminal.say(f"{proved} of {len(claims)} claims were proved, in {len(campaign.runs)} runs.")
    return proved == len(claims) > 0


def _shakedown(*arguments: str) -> bool:
    terminal.say(f"$ shakedown {shlex.join(arguments)}")
    return subprocess.run([sys.executable, "-m", "shakedown", *arguments], check=False).returncode == 0


def run(nodes: int, report: Path, grafana: bool, vm: bool) -> bool:
    """Return whether every run was ok."""
    begun = time.monotonic()

    def step(title: str) -> None:
        minutes, seconds = divmod(round(time.monotonic() - begun), 60)
        terminal.say(f"\n== {title}  [{minutes}:{seconds:02}]")

    step("1/5 Lab: a head and compute nodes, with real Slurm")
    if vm:
        guests.up(terminal.say)
    else:
        namespaces.up(nodes, 1, "bookworm", terminal.say)
    deployed = (layout.VM_SHARED if vm else layout.SHARED) / "shakedown"  # shakedown_dir in inventories/lab.
    os.environ["PATH"] = f"{layout.COMMANDS}:{os.environ['PATH']}"
    _set_aside_earlier(deployed)

    step("2/5 Deploy: probe, build, prove, monitor, plan")
    _deploy(grafana)
    (campaign,) = _demos(deployed)

    step("3/5 Run")
    for line in sbatch_lines(json.loads(_on_head("cat", campaign / HEADER))):
        terminal.say(f"$ {line}")
        if subprocess.run(shlex.split(line), check=False).returncode:
            raise InputError("sbatch refused the job, as it says above")

    step("4/5 Watch")
    _addresses(deployed)
    if vm:
        went_well, campaign = _watch_from_the_head(campaign), _copy(campaign)
    else:
        terminal.say(f"$ shakedown status --watch {campaign}")
        went_well = watch(campaign, 3)

    program = Path(sys.executable).with_name("shakedown")
    terminal.say(f"The lab stays up. Look around: {program} lab shell\nStop it: {program} lab down")

    step("5/5 Answer")
    went_well &= _shakedown("report", str(campaign), "--out", str(report))
    if not vm:
        return _shakedown("findings", str(campaign)) and went_well
    terminal.say(
        "The timings of virtual machines mean nothing. What counts here is that each level was proved:"
    )
    return _show_proofs(Campaign(campaign)) and went_well
