"""Every kind of fault, in a seeded order, over one campaign of 200 runs."""

import os
import random
import time
from collections import Counter

import pytest
from bench.cluster import on_node, shell, wait_until
from mishaps import STEP, hurry, kill, kill_node, restart_controller, revive_node

from shakedown.core.campaign import Campaign

pytestmark = [pytest.mark.extended, pytest.mark.timeout(3600)]

# Each execution prints a number of its own, and enters it in a ledger just before it ends.
TICKET = (
    '[ "$SLURM_PROCID" = 0 ] || exec sleep 0.41; sleep 0.4; n=$(od -An -N4 -tu4 /dev/urandom); '
    'echo {x} $n >> "$GATE"; echo took $n'
)


def on_running_job(*command):
    for job in shell("squeue", "--noheader", "--states=RUNNING", "--format=%i").split():
        on_node(*command, job, user="root")


def suspend(campaign):
    jobs = shell("squeue", "--noheader", "--states=RUNNING", "--format=%i").split()
    on_running_job("scontrol", "suspend")
    time.sleep(3)
    on_node("scontrol", "resume", *jobs, user="root")


def lose_node(campaign):
    kill_node("n2")
    revive_node("n2")


def cut_a_record(campaign):
    """As a node that dies while it writes would: the last record of a finished block."""
    path = [attempt.path for attempt in Campaign(campaign).attempts if attempt.end and attempt.runs][-1]
    os.truncate(path, path.read_bytes().rindex(b'"kind":"run"') + 200)


MISHAPS = {
    "killed rank": lambda _: wait_until(lambda: kill("^sleep 0.41", "n2"), "a rank"),
    "hung rank": lambda _: wait_until(lambda: kill("^sleep 0.41", "n2", "STOP"), "a rank"),
    "killed runner": lambda _: kill("^/usr/bin/python3 .*/runner.pyz block", "n1"),
    "cancel": lambda _: on_running_job("scancel"),
    "requeue": lambda _: on_running_job("scontrol", "requeue"),
    "second submission": lambda campaign: shell("sbatch", *campaign.glob("*.sbatch")),
    "suspension": suspend,
    "dead node": lose_node,
    "restart": lambda _: restart_controller(),
    "cut record": cut_a_record,
}


def test_every_run_ends_done_and_none_counts_twice(deployed, cli):
    assert on_node("sacct").returncode, "the drill must do without accounting"
    ledger = deployed.directory / "ledger"
    ledger.write_text("")
    ledger.chmod(0o666)
    entry = {"name": "step.yml", "parameters": {"gate": str(ledger)}}
    study = {"name": "drill", "workloads": entry, "factors": {"param.x": list(range(8))}, "repeats": 25}
    campaign = deployed.plan(
        study | {"seed": "drill", "timeout": 15}, {"step.yml": STEP | {"command": ["sh", "-c", TICKET]}}
    )
    deployed.submit(campaign)

    def executions():
        hurry()
        return len(ledger.read_text().splitlines())

    chance, due = random.Random(1), 10
    for name in chance.sample(sorted(MISHAPS) * 2, 2 * len(MISHAPS)):
        wait_until(lambda due=due: executions() >= due, f"the runs before the {name}", 400)
        MISHAPS[name](campaign)
        due = executions() + chance.randint(2, 7)
    for _ in range(4):
        wait_until(lambda: executions() and not shell("squeue", "--noheader"), "the queue to empty", 900)
        if "Nothing to submit" in cli("resume", "--retry", campaign).stdout:
            break

    finished = Campaign(campaign)
    assert "200 of 200 runs" in cli("status", campaign).stdout
    assert Counter((run["status"], run["factors"]["param.x"]) for run in finished.runs) == {
        ("ok", str(x)): 25 for x in range(8)
    }
    tickets = {f"{run['factors']['param.x']} {run['measurements'][0]['value']:.0f}" for run in finished.runs}
    assert len(tickets) == 200
    assert tickets <= set(ledger.read_text().splitlines())
    assert len({(run["block"], run["attempt"]) for run in finished.runs}) == 25
    assert {run["status"] for run in finished.superseded} >= {"ok", "failed", "timeout", "invalid"}
    assert len(finished.attempts) >= 25 + 10
