"""Campaigns whose results decide what else runs, on real Slurm."""

import json
import shutil
import subprocess
import sys

import pytest
from bench.cluster import shell, wait_until

from shakedown.core.campaign import Campaign

FOLLOW = ("submit", "--follow", "--interval", "0.5")


def script(name, text, **more):
    metrics = {"rate": {"unit": "GB/s", "better": "higher", "pattern": r"^rate (\S+)"}}
    told = {"name": name, "runs_in": "host", "mpi": False, "ranks": {"per_node": 1}, "metrics": metrics}
    return told | {"command": ["bash", "-c", text], "sizes": {"quick": {"seconds": 0.1}}} | more


def test_hpl_runs_on_each_node_alone_and_a_retest_overturns_one_slow_run(deployed, cli):
    flaky = script(
        "flaky", '[ $SLURMD_NODENAME = n2 ] && mkdir ../once && echo "rate 5" || echo "rate 10"', alone=True
    )
    workloads = [{"name": "node-hpl", "size": "smoke"}, "flaky.yml"]
    study = {"name": "alone", "workloads": workloads, "repeats": 1, "retest": True}
    directory = deployed.plan(study, {"flaky.yml": flaky})
    assert "No node or link awaits a retest" in cli(*FOLLOW, directory).stdout
    (hpl,) = (run for run in Campaign(directory).runs if run["workload"] == "node-hpl")
    assert [each["at"]["node"] for each in hpl["measurements"] if "at" in each] == ["n1", "n2"]
    assert Campaign(directory).output(hpl).count("CommWorldProcs=1\n") == 2
    assert {claim["verdict"] for claim in hpl["proof"]} == {"proved"}

    judge = ("outliers", directory, "--limit", "rate>=8")
    assert "untested n2" in cli(*judge, expect=1).stdout
    assert "Retest of n2: 3 runs" in cli(*judge, "--retest").stdout
    deployed.finish(directory)
    (finding,) = json.loads(cli(*judge, "--format", "json").stdout)
    (reason,) = finding["reasons"]
    assert (finding["kind"], finding["nodes"]) == ("cleared", ["n2"])
    assert (reason["slow_repeats"], reason["repeats"]) == (1, 4)


@pytest.mark.extended
def test_a_node_that_fails_alone_fails_the_run_and_not_its_neighbour(deployed, cli):
    broken = script("broken", '[ $SLURMD_NODENAME = n1 ] && echo "rate 10"', alone=True)
    campaign = deployed.run(
        {"name": "broken", "workloads": ["broken.yml"], "repeats": 1}, {"broken.yml": broken}
    )
    assert [(run["status"], list(run["alone"])) for run in campaign.runs] == [("failed", ["n2"])]
    sheet = cli("outliers", campaign.directory, "--limit", "rate>=8", "--format", "csv", expect=1).stdout
    assert [line.split(",")[:2] for line in sheet.splitlines()[1:]] == [["n1", "pass"], ["n2", "fail"]]


@pytest.mark.extended
def test_a_search_outlives_its_command_and_its_script_runs(deployed, cli):
    product = script("product", "echo rate $((A * B * 1000 + RANDOM % 10))", runs_in="image")
    factors = {"env.A": [1, 2, 3], "env.B": [1, 2, 4], "nodes": 1}
    study = {"name": "tune", "workloads": ["product.yml"], "factors": factors, "search": True, "repeats": 3}
    directory = deployed.plan(study, {"product.yml": product})
    with subprocess.Popen([sys.executable, "-m", "shakedown", *FOLLOW, directory]) as first:
        wait_until(lambda: len(Campaign(directory).header["arrays"]) > 1, "a second wave")
        first.kill()
    cli(*FOLLOW, directory)
    (found,) = json.loads(cli("search", directory, "--format", "json").stdout)
    assert (found["status"], found["winner"]) == ("confirmed", {"env.A": "3", "env.B": "4", "nodes": "1"})
    assert 11.8 < found["gain"]["ratio"] < 12.1
    (directory / "best.sbatch").write_text(cli("search", directory, "--format", "sbatch").stdout)
    shell("sbatch", "--wait", f"--chdir={directory}", "--output=best.out", directory / "best.sbatch")
    assert "rate 1200" in (directory / "best.out").read_text()


@pytest.mark.extended
def test_a_patrol_runs_retests_and_reports_a_link_far_below_its_nominal_rate(deployed, cli):
    """The lab's ports say 10 Gbit/s, and this one is shaped to 1."""
    study = deployed.shipped(
        "acceptance", size="smoke", repeats=1, workloads=["all-pairs"], factors={"interconnect": "1gbe"}
    )
    into = deployed.directory / "patrol"
    shutil.rmtree(into, ignore_errors=True)
    into.mkdir()
    into.chmod(0o777)
    (into / "study.yml").write_text(json.dumps(study))
    call = (
        "patrol",
        into / "study.yml",
        "--site",
        deployed.directory / "site.json",
        "--into",
        into,
        "--nominal",
        "50%",
    )
    for _ in ("the study", "its retest"):
        assert cli(*call, umask=0).stdout == ""
        (directory,) = into.glob("*Z")
        deployed.finish(directory)
    assert "misses the limit 50% of the nominal 10 Gbit/s of eth1" in cli(*call, expect=1).stdout
    assert "in 4 of 4 repeats, with its 3 retests" in (directory / "sheet.csv").read_text()
    assert (directory / "exclude.txt").read_text() == "\n"  # Two nodes can't tell which end is at fault.
    assert cli(*call).stdout == ""
    assert list(into.glob("*Z")) == [directory]
