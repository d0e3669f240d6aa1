"""Whatever befalls a job, no finished result is lost or counted twice, and `resume` finishes the campaign."""

import json
import os
import subprocess
from collections import Counter

import pytest
from bench.cluster import on_node, shell, wait_until
from mishaps import STEP, hurry, kill, kill_node, restart_controller, revive_node, slurm_setting

from shakedown.core.campaign import Campaign

SEED = "k"  # Orders the runs x=1, 2, 3.


@pytest.fixture
def gate(deployed):
    """While this file exists, the run with x=2 doesn't end."""
    path = deployed.directory / "gate"
    path.touch()
    yield path
    path.unlink(missing_ok=True)


@pytest.fixture
def campaign(deployed, gate, request):
    entry = {"name": "step.yml", "parameters": {"gate": str(gate)}}
    name = request.node.name.replace("[", "-").strip("]")[-40:].strip("_-")
    return deployed.plan(
        {"name": name, "workloads": entry, "factors": {"param.x": [1, 2, 3]}, "repeats": 1, "seed": SEED},
        {"step.yml": STEP},
    )


def held(campaign):
    """Wait until a run has been recorded and the next one is at the gate."""

    def waiting():
        attempts = Campaign(campaign).attempts
        return attempts and attempts[-1].running and attempts[-1].running["factors"]["param.x"] == "2"

    wait_until(waiting, "the run at the gate")
    wait_until(lambda: "echo took 1.2" in shell("ps", "-eo", "args", "-ww", node="n2"), "its ranks")
    assert Campaign(campaign).runs, "the seed must put another run first"


def assert_whole(finished):
    assert sorted(run["factors"]["param.x"] for run in finished.runs) == ["1", "2", "3"]
    assert {run["status"] for run in finished.runs} == {"ok"}
    assert len({run["attempt"] for run in finished.runs}) == 1


@pytest.mark.parametrize("state", ["cancelled", "lost"])
def test_a_job_that_is_ended_keeps_its_results_and_resumes(deployed, campaign, gate, cli, state):
    (job,) = deployed.submit(campaign)
    held(campaign)
    if state == "lost":
        assert kill("^/usr/bin/python3 .*/runner.pyz block", "n1")
    else:
        assert job in cli("cancel", campaign).stdout
    before = deployed.finish(campaign).runs
    assert "2" not in [run["factors"]["param.x"] for run in before]
    told = cli("status", campaign, expect=1).stdout
    assert f"b00001 {state}" in told
    assert "Next: shakedown resume" in told
    gate.unlink()
    shell("python3", campaign / "runner.pyz", "resume", campaign)
    finished = deployed.finish(campaign)
    assert_whole(finished)
    assert finished.superseded == before
    assert "Nothing to submit" in cli("resume", campaign).stdout


def test_a_killed_rank_fails_its_run_and_retry_mends_it(deployed, campaign, gate, cli):
    deployed.submit(campaign)
    held(campaign)
    assert kill("^sh -c while .* took 1.2", "n2")
    statuses = {run["factors"]["param.x"]: run["status"] for run in deployed.finish(campaign).runs}
    assert statuses == {"1": "ok", "2": "failed", "3": "ok"}
    gate.unlink()
    cli("resume", "--retry", campaign)
    assert_whole(deployed.finish(campaign))


def test_an_array_submitted_twice_counts_nothing_twice(deployed, campaign, gate):
    deployed.submit(campaign)
    deployed.submit(campaign)
    held(campaign)
    gate.unlink()
    finished = deployed.finish(campaign)
    assert_whole(finished)
    assert len(finished.attempts) == 1


@pytest.mark.extended
def test_a_job_outlives_a_restart_of_slurmctld(deployed, campaign, gate):
    deployed.submit(campaign)
    held(campaign)
    restart_controller()
    gate.unlink()
    finished = deployed.finish(campaign)
    assert_whole(finished)
    assert len(finished.attempts) == 1


@pytest.fixture
def urgent_partition():
    shell("scontrol", "create", "PartitionName=urgent", "Nodes=n1,n2", "PriorityTier=10", user="root")
    yield
    wait_until(
        lambda: not on_node("scontrol", "delete", "PartitionName=urgent", user="root").returncode, "its end"
    )


@pytest.mark.parametrize(
    "cause", [pytest.param("requeued", marks=pytest.mark.extended), "preempted", "node failed"]
)
def test_a_job_that_slurm_puts_back_runs_again_with_a_fresh_baseline(
    deployed, campaign, gate, cli, request, cause
):
    (job,) = deployed.submit(campaign)
    held(campaign)
    if cause == "requeued":
        shell("scontrol", "requeue", job)
    elif cause == "preempted":
        request.getfixturevalue("urgent_partition")
        shell("srun", "--partition=urgent", "--nodes=2", "--exclusive", "true")
    else:
        request.addfinalizer(lambda: revive_node("n2"))
        kill_node("n2")
    wait_until(
        lambda: shell("squeue", "--noheader", "--format=%T").strip() == "PENDING", "the job to be put back"
    )
    assert f"to run again ({cause})" in cli("status", campaign).stdout
    before = Campaign(campaign).runs
    assert [run["status"] for run in before] == ["ok"]
    gate.unlink()
    revive_node("n2")
    hurry()
    finished = deployed.finish(campaign)
    assert_whole(finished)
    assert finished.superseded == before


def test_a_run_during_which_the_job_was_suspended_is_invalid(deployed, campaign, gate):
    (job,) = deployed.submit(campaign)
    held(campaign)
    shell("scontrol", "suspend", job, user="root")
    wait_until(lambda: "T" in shell("ps", "-C", "sh", "-o", "state=", node="n2"), "its ranks to stop")
    shell("scontrol", "resume", job, user="root")
    wait_until(lambda: "T" not in shell("ps", "-C", "python3", "-o", "state=", node="n1"), "it to go on")
    gate.unlink()
    runs = deployed.finish(campaign).runs
    assert [run["status"] for run in runs] == ["ok", "invalid", "ok"]
    assert "suspended" in runs[1]["reason"]


@pytest.mark.extended
def test_a_job_that_meets_its_time_limit_is_resumed_with_more(deployed, campaign, gate, cli):
    deployed.submit(campaign, "--time=1")
    assert len(deployed.finish(campaign).runs) == 1
    assert "b00001 out of time" in cli("status", campaign, expect=1).stdout
    cli("resume", campaign)
    minutes = int(shell("squeue", "--noheader", "--format=%l").split(":")[-2])
    assert minutes > Campaign(campaign).header["arrays"][0]["minutes"]
    gate.unlink()
    assert_whole(deployed.finish(campaign))


def test_a_full_disk_is_named_and_loses_no_result(deployed, gate):
    """The small disk is mounted on the job's one node, so all is done there."""
    entry = {"name": "step.yml", "parameters": {"gate": str(gate)}}
    study = {"name": "full-disk", "workloads": entry, "factors": {"param.x": [1, 2, 3], "nodes": 1}}
    campaign = deployed.plan(study | {"repeats": 1, "seed": SEED, "nodelist": "n2"}, {"step.yml": STEP})
    disk, runner = campaign / "records", ("python3", campaign / "runner.pyz")
    shell("mount", "-t", "tmpfs", "-o", "size=256k,mode=777", "small", disk, node="n2", user="root")
    try:
        deployed.submit(campaign)
        wait_until(
            lambda: "echo took 1.2" in shell("ps", "-eo", "args", "-ww", node="n2"), "the run at the gate"
        )
        on_node("cp", "/dev/zero", disk / "filler", node="n2")
        gate.unlink()
        deployed.finish(campaign)
        told = on_node(*runner, "status", campaign, node="n2").stdout
        assert "b00001 disk full" in told
        assert "1 ok" in told or "2 ok" in told
        shell("rm", disk / "filler", node="n2")
        shell(*runner, "resume", campaign, node="n2")
        deployed.finish(campaign)
        shell("cp", "-r", disk, campaign / "kept", node="n2")
    finally:
        shell("umount", "--lazy", disk, node="n2", user="root")
    (campaign / "kept").replace(disk)
    assert_whole(Campaign(campaign))
    assert [attempt.damaged for attempt in Campaign(campaign).attempts] == [[], []]


A_DAY_BEHIND = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <time.h>
__attribute__((constructor)) static void only_this_process(void) { unsetenv("LD_PRELOAD"); }
int clock_gettime(clockid_t clock, struct timespec *now) {
    int error = ((int (*)(clockid_t, struct timespec *))dlsym(RTLD_NEXT, "clock_gettime"))(clock, now);
    now->tv_sec -= clock == CLOCK_REALTIME ? 86400 : 0;
    return error;
}
"""


def test_a_node_whose_clock_is_wrong_is_named_and_its_newer_attempt_counts(deployed, campaign, gate, cli):
    """The nodes share the host's clock, so the runner and its collector on n1 are given a false one."""
    deployed.submit(campaign)
    held(campaign)
    cli("cancel", campaign)
    deployed.finish(campaign)
    gate.unlink()
    shim = deployed.directory.parent / "behind.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-xc", "-", "-o", shim], input=A_DAY_BEHIND, text=True, check=True
    )
    wrapper = f'#!/bin/bash\nLD_PRELOAD={shim} exec -a /usr/bin/python3 /usr/bin/python3.true "$@"\n'
    swap = 'cd /usr/bin && mv python3 python3.true && printf %s "$0" > python3 && chmod 755 python3'
    shell("sh", "-c", swap, wrapper, node="n1", user="root")
    try:
        cli("resume", campaign)
        finished = deployed.finish(campaign)
    finally:
        shell("mv", "/usr/bin/python3.true", "/usr/bin/python3", node="n1", user="root")
    assert_whole(finished)
    assert finished.runs[0]["started"] < finished.superseded[0]["started"]
    told = cli("status", campaign).stdout
    assert "n1's clock is -86," in told
    assert "n2's" not in told


def test_a_study_that_changes_in_mid_campaign_changes_no_label(deployed, campaign, gate, cli):
    sources = deployed.directory / "studies" / campaign.name
    deployed.submit(campaign)
    held(campaign)
    for path in (sources / "step.yml", campaign / "study.yml", campaign / "plan.json"):
        path.write_text(path.read_text().replace("took 1.", "took 7.") + "\n")
    gate.unlink()
    finished = deployed.finish(campaign)
    assert [run["measurements"][0]["value"] for run in finished.runs] == [1.1, 1.2, 1.3]
    assert "study.yml has been edited" in cli("status", campaign).stdout
    again = cli("plan", sources / "study.yml", "--site", sources / "site.json", "--out", campaign, expect=2)
    assert "whose results are kept" in again.stderr
    os.truncate(finished.attempts[0].path, 0)
    deployed.submit(campaign)
    assert deployed.finish(campaign).runs == []
    assert "plan.json: has changed since" in cli("status", campaign, expect=1).stdout


AT_MOST_TWO_JOBS = """
function slurm_job_submit(job, partitions, uid)
    local held = 0
    for _, other in pairs(slurm.jobs) do
        if other.job_state < 3 then held = held + 1 end
    end
    local asked = string.match(job.array_inx or "0", "^[^%%]*")
    if held >= 2 or not string.match(asked, "^%d+$") then return slurm.ESLURM_ACCOUNTING_POLICY or 2050 end
    return slurm.SUCCESS
end
function slurm_job_modify() return slurm.SUCCESS end
"""


@pytest.mark.extended
def test_submit_feeds_the_queue_under_a_submit_limit(deployed, cli):
    """The lab has no accounting, so a plugin refuses jobs with the error that MaxSubmitJobs gives."""
    study = {"name": "limit", "workloads": "step.yml", "factors": {"param.x": [1, 3]}, "repeats": 5}
    campaign = deployed.plan(study, {"step.yml": STEP})
    with slurm_setting("JobSubmitPlugins=lua", {"job_submit.lua": AT_MOST_TWO_JOBS}):
        assert "job submit limit" in on_node("sbatch", *campaign.glob("*.sbatch")).stderr
        said = cli("submit", campaign).stdout
    assert "The queue is full" in said
    finished = deployed.finish(campaign)
    assert [run["status"] for run in finished.runs] == ["ok"] * 10
    assert len(finished.attempts) == 5


def test_without_exporters_a_job_relays_its_nodes_counters_while_it_runs(deployed, campaign, gate):
    endpoints = deployed.directory / "monitoring/endpoints.json"
    usual = endpoints.read_text()
    try:
        endpoints.write_text(json.dumps(json.loads(usual) | {"relay": True}))
        deployed.submit(campaign)
        (live,) = wait_until(lambda: list(campaign.glob("live/*.json")), "relayed counters")
    finally:
        endpoints.write_text(usual)
    for snapshot in (nodes := json.loads(live.read_text())["nodes"]).values():
        assert ["node_network_transmit_bytes_total", {"device": "eth1"}] in [
            s[:2] for s in snapshot["series"]
        ]
    assert list(nodes) == ["n1", "n2"]
    gate.unlink()
    assert_whole(deployed.finish(campaign))
    assert not live.exists()


def test_a_record_cut_short_is_run_again(deployed, campaign, gate, cli):
    gate.unlink()
    deployed.submit(campaign)
    path = deployed.finish(campaign).attempts[0].path
    os.truncate(path, path.read_bytes().rindex(b'"kind":"run"') + 200)
    assert len(Campaign(campaign).runs) == 2
    cli("resume", campaign)
    assert_whole(deployed.finish(campaign))


def test_an_image_that_changes_in_mid_campaign_stops_the_block(deployed, campaign, gate, cli):
    (image,) = deployed.site["images"].values()
    size = os.path.getsize(image["path"])
    deployed.submit(campaign)
    held(campaign)
    try:
        os.truncate(image["path"], size + 1)
        gate.unlink()
        assert len(deployed.finish(campaign).runs) == 2
    finally:
        os.truncate(image["path"], size)
    assert "is not the image that this campaign was planned for" in cli("status", campaign, expect=1).stdout


@pytest.mark.extended
def test_a_study_of_automatic_repeats_stops_what_is_decided(deployed, cli):
    noisy = {
        **STEP,
        "command": ["sh", "-c", "echo took $(( {x} * 1000 + $(od -An -N1 -tu1 /dev/urandom) * {noise} ))"],
        "env": {},
    }
    noisy |= {"parameters": {"x": 1, "noise": 0}, "nodes": {"max": 1}, "sizes": {"quick": {"seconds": 0.01}}}
    workloads = [
        {"name": "step.yml", "as": "clear", "factors": {"param.x": [1, 2]}},
        {
            "name": "step.yml",
            "as": "unclear",
            "parameters": {"noise": 4},
            "factors": {"env.UNUSED": ["a", "b"]},
        },
    ]
    campaign = deployed.plan(
        {"name": "auto", "workloads": workloads, "repeats": "auto", "budget": 1}, {"step.yml": noisy}
    )
    header = json.loads((campaign / "campaign.json").read_text())
    header["adaptive"]["most"] = 10
    (campaign / "campaign.json").write_text(json.dumps(header))
    assert "Wave 2: 10 more runs" in cli("submit", "--follow", "--interval", "0.5", campaign).stdout
    assert Counter(run["workload"] for run in Campaign(campaign).runs) == {"clear": 10, "unclear": 20}
