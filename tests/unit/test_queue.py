"""A controller that falls silent at the worst moments, and states that the labs can't easily give."""

import subprocess
import time

import pytest
from local_cluster import deployed_site

from shakedown.core import slurm, slurm_queue
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError
from shakedown.core.slurm_queue import Job, Queue
from shakedown.monitor.watch import watch
from shakedown.node import campaign_jobs, queue
from shakedown.plan.design import design
from shakedown.plan.write import write

SILENT = slurm.NoAnswer("squeue got no answer")


def line(number, state, reason="None", name="job"):
    now = time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(time.time() + 5))
    return "\x1f".join([number, state, reason, name, "(null)", now]) + "\n"


@pytest.fixture
def answers(monkeypatch):
    """What each command says, call by call; the last answer stays. `asked` has the calls."""
    said = {"asked": []}

    def call(command, *_):
        said["asked"].append(command)
        left = said.get(command[0], [""])
        answer = left.pop(0) if len(left) > 1 else left[0]
        if isinstance(answer, Exception):
            raise answer
        return subprocess.CompletedProcess(command, 0, answer)

    monkeypatch.setattr(slurm, "call", call)
    monkeypatch.setattr(Queue, "has", lambda *_: True)
    monkeypatch.setattr(time, "sleep", lambda _: None)
    return said


@pytest.fixture
def campaign(tmp_path):
    (tmp_path / "s.yml").write_text("{name: s, workloads: cg, repeats: 1}")
    return Campaign(write(design(tmp_path / "s.yml", deployed_site(tmp_path), {}), tmp_path / "c")[1])


def programs(answers):
    return [command[0] for command in answers["asked"]]


def test_a_failed_look_is_no_news_and_cancels_nothing(answers):
    answers["squeue"] = [
        line("7", "CONFIGURING"),
        SILENT,
        SILENT,
        line("7", "RUNNING"),
        line("7", "COMPLETED"),
    ]
    assert Queue({}).wait_for(Job("7", "PENDING"), 60) == "COMPLETED"
    assert programs(answers) == ["squeue"] * 5


@pytest.mark.parametrize("reason", ["launch failed requeued held", "BadConstraints", "InvalidAccount"])
def test_a_job_that_will_not_start_is_not_waited_for(answers, reason):
    answers["squeue"] = [line("7", "PENDING", reason)]
    with pytest.raises(InputError, match=reason):
        Queue({"clusters": "north"}).wait_for(Job("7", "PENDING", cluster="north"), 60)
    assert answers["asked"][-1] == ["scancel", "--clusters=north", "7"]


@pytest.mark.parametrize(("arrived", "calls"), [(True, 1), (False, 2)])
def test_a_submission_whose_answer_was_lost_is_made_once(answers, arrived, calls):
    earlier = line("5_0", "RUNNING")
    answers |= {
        "squeue": [earlier, earlier + line("8_0", "PENDING") * arrived],
        "sbatch": [SILENT, "a plugin's line\n8\n"],
    }
    assert Queue({}).submit("job", []).id == "8"
    assert programs(answers).count("sbatch") == calls


def test_a_watch_outlasts_a_silence_but_never_ends_well_with_work_undone(answers, campaign, capsys):
    name = campaign.header["arrays"][0]["job_name"]
    answers["squeue"] = [line("7_0", "PENDING", "Priority", name), SILENT, SILENT, ""]
    assert not watch(campaign.directory, 1)
    assert programs(answers).count("squeue") == 4


def test_a_controller_that_stays_silent_is_given_up_and_named(answers, campaign, capsys, monkeypatch):
    monkeypatch.setattr(slurm_queue, "PATIENCE_SECONDS", 0.05)
    answers["squeue"] = [SILENT]
    assert not watch(campaign.directory, 1)
    assert "b00001 unknown: squeue got no answer" in capsys.readouterr().out
    with pytest.raises(slurm.NoAnswer):
        queue.submit(campaign.directory, print)
    assert "sbatch" not in programs(answers)


def test_a_launch_that_failed_long_ago_is_found_in_the_accounts(answers, campaign):
    name, now = campaign.header["arrays"][0]["job_name"], line("", "").split("\x1f")[-1].strip()
    answers["sacct"] = [f"6_0|FAILED|2001-01-01T00:00:00|{name}\n", f"7_0|FAILED|{now}|{name}\n"]
    assert [block.state for block in campaign_jobs.survey(campaign)] == [
        "new"
    ]  # That was an earlier campaign's job.
    (campaign.directory / "slurm/7_0.out").write_text("line 9: /opt/python3: No such file or directory\n")
    (block,) = campaign_jobs.survey(campaign)
    assert block.state == "failed to start" and "/opt/python3: No such file" in block.reason


@pytest.mark.parametrize(
    ("state", "reason", "held"),
    [
        ("PENDING", "launch failed requeued held", True),
        ("PENDING", "user env retrieval failed requeued held", True),
        ("PENDING", "JobHeldAdmin", True),
        ("SPECIAL_EXIT", "None", True),
        ("PENDING", "Nodes required for job are DOWN, DRAINED or reserved", False),
        ("CONFIGURING", "None", False),
    ],
)
def test_a_held_job_is_told_from_one_that_waits(state, reason, held):
    assert Job("1", state, reason).is_held == held
