"""Jobs that a plain squeue doesn't show, or that will not run; and a controller that stops answering."""

import json
import subprocess
import sys

import pytest
from bench.cluster import on_node, shell, wait_until
from mishaps import STEP

from shakedown.core.campaign import Campaign
from shakedown.spec.site import Settings

NARROWING = [
    "SQUEUE_PARTITION=lab",
    "SQUEUE_STATES=SUSPENDED",
    "SCANCEL_STATE=SUSPENDED",
    "SBATCH_PARTITION=lab",
]


def planned(deployed, name, repeats=1, **slurm):
    site = deployed.site
    site["slurm"] |= slurm
    study = {"name": name, "workloads": "step.yml", "factors": {"param.x": 1}, "repeats": repeats}
    return deployed.plan(study, {"step.yml": STEP}, site)


def ask(action, campaign, *variables):
    """On the head, where the shell's variables reach Slurm's commands."""
    return on_node("env", *variables, "python3", campaign / "runner.pyz", action, campaign)


def queued():
    return shell(
        "squeue", "--all", "--array", "--noheader", "--states=PENDING,RUNNING", "--format=%P"
    ).split()


def occupy():
    return shell(
        "sbatch", "--parsable", "-N2", "--exclusive", "-o", "/dev/null", "--wrap", "sleep 300"
    ).strip()


@pytest.fixture
def hidden(deployed):
    shell("scontrol", "create", "PartitionName=unseen", "Nodes=n1,n2", "Hidden=YES", user="root")
    yield "unseen"
    shell("sh", "-c", 'scancel --me; while [ -n "$(squeue --all --noheader)" ]; do sleep 0.2; done')
    shell("scontrol", "delete", "PartitionName=unseen", user="root")


def test_in_a_hidden_partition_each_block_is_queued_once_and_cancel_ends_them(deployed, hidden):
    campaign = planned(deployed, "hidden", 3, partition=hidden)
    settings = Settings(directory=str(campaign), slurm={"partition": hidden}).as_dict()
    shell("sh", "-c", 'printf %s "$0" | python3 "$1/runner.pyz" probe', json.dumps(settings), campaign)
    assert json.loads((campaign / "probe.json").read_text())["slurm"]["nodes"] == 2

    occupy()
    shell("env", "SBATCH_JOB_NAME=mine", "sbatch", "--array=0", *campaign.glob("*.sbatch"))
    assert "Submitted 2 blocks" in ask("submit", campaign, *NARROWING).stdout
    assert hidden not in shell("squeue")
    assert "Nothing to submit" in ask("submit", campaign, *NARROWING).stdout
    assert queued().count(hidden) == 3
    assert "Cancelled jobs" in ask("cancel", campaign, *NARROWING).stdout
    assert hidden not in queued()


def test_a_held_job_ends_the_watch_and_its_fix_works(deployed, cli):
    campaign = planned(deployed, "held")
    deployed.submit(campaign, "--hold")
    told = cli("status", "--watch", campaign, expect=1).stdout
    assert "b00001 held: Slurm holds its job (JobHeldUser)" in told and "Next: release" in told
    shell(*told.split("`")[1].split())
    assert "1 ok" in cli("status", "--watch", "--interval=0.5", campaign).stdout


def test_a_job_that_fails_at_launch_is_said_to_and_the_cause_is_named(deployed):
    campaign = planned(deployed, "unwritable")
    shell("chmod", "a-w", campaign / "slurm")
    refused = ask("submit", campaign)
    assert refused.returncode == 2 and "slurm: you can't write there" in refused.stderr
    deployed.submit(campaign)
    deployed.finish(campaign)
    told = ask("status", campaign)
    assert told.returncode == 1
    assert "b00001 failed to start: its job ended as FAILED and left no output" in told.stdout


def test_a_job_on_another_cluster_than_it_was_planned_for_runs_nothing(deployed, cli):
    campaign = planned(deployed, "elsewhere", cluster="north")
    deployed.submit(campaign)
    assert deployed.finish(campaign).runs == []
    assert "planned for the cluster north, and its job ran on lab" in cli("status", campaign, expect=1).stdout


@pytest.mark.extended
def test_follow_outlasts_a_controller_that_stops_answering(deployed):
    campaign, occupier = planned(deployed, "silent"), occupy()
    command = [sys.executable, "-m", "shakedown", "submit", "--follow", "--interval=0.5", campaign]
    controller = shell("cat", "/run/slurmctld.pid").strip()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as following:
        wait_until(lambda: len(queued()) == 2, "the job")
        shell("sh", "-c", f"kill -STOP {controller}", user="root")
        try:
            assert any("unknown: squeue got no answer" in line for line in following.stdout)
        finally:
            shell("sh", "-c", f"kill -CONT {controller}", user="root")
        assert following.poll() is None
        shell("scancel", occupier)
        following.communicate(timeout=200)
    assert following.returncode == 0 and len(Campaign(campaign).runs) == 1
