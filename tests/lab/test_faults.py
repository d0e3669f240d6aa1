"""Whatever befalls a job, no finished result is lost or counted twice, and `resume` finishes the campaign."""

import json
import os
from collections import Counter

import pytest
from bench.cluster import shell, wait_until

from shakedown.core.campaign import Campaign

STEP = {
    "name": "step",
    "runs_in": "host",
    "mpi": False,
    "command": ["sh", "-c", 'while [ -e "$GATE" ] && [ {x} = 2 ]; do sleep 0.1; done; echo took 1.{x}'],
    "parameters": {"x": 0, "gate": ""},
    "env": {"GATE": "{gate}"},
    "metrics": {"time": {"unit": "s", "better": "lower", "pattern": r"took (\S+)"}},
}


SEED = "d"  # Orders the runs x=1, 2, 3.


def kill(pattern, node):
    (pid,) = shell("pgrep", "--oldest", "--full", pattern, node=node).split()
    shell("kill", "-KILL", pid, node=node)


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


@pytest.mark.parametrize("state", ["interrupted", "lost"])
def test_a_job_that_is_ended_keeps_its_results_and_resumes(deployed, campaign, gate, cli, state):
    (job,) = deployed.submit(campaign)
    held(campaign)
    if state == "lost":
        kill("^/usr/bin/python3 .*/runner.pyz block", "n1")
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
    kill("^sh -c while .* took 1.2", "n2")
    statuses = {run["factors"]["param.x"]: run["status"] for run in deployed.finish(campaign).runs}
    assert statuses == {"1": "ok", "2": "failed", "3": "ok"}
    gate.unlink()
    cli("resume", "--retry", campaign)
    assert_whole(deployed.finish(campaign))


def test_an_array_submitted_twice_and_a_restart_of_slurmctld_count_nothing_twice(deployed, campaign, gate):
    deployed.submit(campaign)
    deployed.submit(campaign)
    held(campaign)
    shell("scontrol", "shutdown", "slurmctld", user="root")
    shell(
        "sh",
        "-c",
        "while pgrep -x slurmctld > /dev/null; do sleep 0.2; done; /usr/sbin/slurmctld",
        user="root",
    )
    gate.unlink()
    finished = deployed.finish(campaign)
    assert_whole(finished)
    assert len(finished.attempts) == 1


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
