"""What the lab can't easily stage for a patrol: nodes out of service, and weeks passing."""

import subprocess

import pytest
from bench.fleets import Fleet
from pretend import run_blocks
from sites import site

from shakedown.adaptive.patrol import FINDINGS, Patrol
from shakedown.core import slurm
from shakedown.core.campaign import Campaign
from shakedown.outliers.detection import find

STATES = ["IDLE", "ALLOCATED", "MIXED+PLANNED", "IDLE+POWERED_DOWN", "IDLE+COMPLETING"]
STATES += ["IDLE*", "IDLE+DRAIN", "ALLOCATED+DRAIN", "DOWN+NOT_RESPONDING", "IDLE+RESERVED"]
WEEK, START = 604800, 1.7e9


@pytest.fixture
def patrol(tmp_path, monkeypatch):
    def call(command, *_):
        entry = "NodeName=n{} AvailableFeatures={} State={} Partitions=" + site().slurm.partition + "\n"
        nodes = [
            *(entry.format(n, "a", state) for n, state in enumerate(STATES)),
            entry.format(10, "b", "IDLE"),
        ]
        answers = {"scontrol": "".join(nodes), "sbatch": "1\n"}
        return subprocess.CompletedProcess(command, 0, answers.get(command[0], ""))

    monkeypatch.setattr(slurm, "call", call)
    (tmp_path / "s.yml").write_text("{name: s, workloads: stream, factors: {nodes: up to 99}, retest: true}")
    where = site(slurm={"nodes": 10, "options": {"constraint": "a"}})
    return Patrol(tmp_path / "s.yml", where, tmp_path, WEEK, find, print)


def test_it_runs_on_the_nodes_that_are_up_speaks_once_and_waits_for_the_next_week(patrol, capsys):
    assert patrol.step(START)
    (first,) = patrol.directory.glob("*Z")
    assert Campaign(first).header["arrays"][0]["nodes"] == 5
    fleet = Fleet([f"n{n}" for n in range(5)])
    run_blocks(first, lambda run: fleet.run("stream", fleet.nodes))
    assert patrol.step(START + 3600)
    assert capsys.readouterr().out == (first / FINDINGS).read_text()
    assert "Not tested: 5 nodes, down" in (first / FINDINGS).read_text()
    for now, campaigns in ((START + 7200, 1), (START + WEEK - 5, 2)):
        assert patrol.step(now)
        assert (len(list(patrol.directory.glob("*Z"))), capsys.readouterr().out) == (campaigns, "")


def test_a_campaign_that_never_ran_is_reported_when_the_next_is_due(patrol, capsys):
    assert patrol.step(START)
    assert patrol.step(START + 3600)
    assert not patrol.step(START + WEEK)
    assert "did not finish" in capsys.readouterr().out
