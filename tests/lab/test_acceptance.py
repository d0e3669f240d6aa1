"""An acceptance and `diagnose` on six nodes, typed on the head by the ordinary user. Nothing is told of the faults."""

import contextlib
import csv
import io
import json
import os
import re
import subprocess
import time

import pytest
from bench.cluster import Deployment, checked, shell, wait_until
from bench.first_mistakes import in_directory

from shakedown.core.campaign import Campaign
from shakedown.lab import control, faults, namespaces

pytestmark = [pytest.mark.extended, pytest.mark.last, pytest.mark.timeout(3600)]

FOLLOW = "--follow --interval 2"


@pytest.fixture(scope="module")
def six():
    """It leaves the lab down, unless that is to be kept."""
    keeps = os.environ.get("SHAKEDOWN_KEEP_LAB")
    if not keeps:
        control.down()
    namespaces.up(6, 1, "bookworm", print)
    deployment = Deployment("six nodes", shakedown_studies=[])
    if not (keeps and (deployment.directory / "site.json").exists()):
        deployment.wipe()
        checked(deployment.play("probe", "image"))
    shell("sh", "-c", 'rm -rf "$0"/campaigns/*', deployment.directory)
    yield deployment
    if not keeps:
        control.down()


def typed(lab, line, expect=0):
    done = in_directory(lab.directory, f"{{ {line}; }}")
    print(f"$ {line}\n{done.stdout}")
    assert expect is None or done.returncode == expect, done.stdout
    return done.stdout


def sheet(lab, campaign, expect):
    typed(lab, f"shakedown outliers {campaign}", expect)
    text = typed(lab, f"shakedown outliers {campaign} --format csv 2> /dev/null", expect)
    return {row["node"]: row for row in csv.DictReader(io.StringIO(text))}


def verdicts(rows):
    return {node: row["result"] for node, row in rows.items() if row["result"] != "pass"}


@contextlib.contextmanager
def state(node, *names):
    for name in names:
        shell("scontrol", "update", f"NodeName={node}", f"State={name}", "Reason=a new fan", user="root")
    try:
        yield
    finally:
        shell("scontrol", "update", f"NodeName={node}", "State=RESUME", user="root")
        wait_until(
            lambda: shell("sinfo", "-h", "-n", node, "-o", "%t").strip() == "idle", f"{node} to be idle"
        )


def test_a_healthy_lab_passes_and_gives_a_contract_that_it_meets(six):
    typed(six, "shakedown plan acceptance --size smoke --soak 3s --out campaigns/healthy")
    typed(six, f"shakedown submit {FOLLOW} healthy")
    rows = sheet(six, "healthy", 0)
    assert (len(rows), verdicts(rows)) == (6, {})
    assert all(
        850 < float(row["port-tcp tcp_bandwidth (port eth1), median in Mbit/s"]) < 1000
        for row in rows.values()
    )
    campaign = Campaign(six.directory / "campaigns/healthy")
    assert {c["verdict"] for run in campaign.runs if run["workload"] == "port-tcp" for c in run["proof"]} == {
        "proved"
    }
    typed(six, "shakedown contract healthy --margin 95% > contract.yml")
    typed(six, "shakedown report healthy --contract contract.yml")
    assert "<h1>6 pass, 0 fail, 0 untested</h1>" in (campaign.directory / "report.html").read_text()


def test_each_fault_is_named_and_repaired_nodes_join_the_same_verdict(six):
    """The even nodes share a core, so the hog slows only nodes that are tested afresh."""
    with (
        faults.planted("throttle", "n2"),
        faults.planted("down", "n3"),
        faults.planted("hog", "n4"),
        state("n6", "DRAIN"),
    ):
        assert "Untested for now: n6, drained (a new fan)" in typed(
            six, "shakedown plan acceptance --size smoke --out campaigns/faulty"
        )
        typed(six, f"shakedown submit {FOLLOW} faulty", None)
        rows = sheet(six, "faulty", 1)
        typed(six, "shakedown report faulty --out faulty.html")
    assert verdicts(rows) == {"n2": "fail", "n3": "fail", "n4": "fail", "n6": "untested"}
    assert re.findall(r"tcp_bandwidth \(port (\w+)\)", rows["n2"]["remarks"]) == ["eth3"]
    assert re.match(r"another program, sh \(process \d+\)", rows["n4"]["remarks"])
    assert "port eth3 is down, and is up on its like" in rows["n3"]["remarks"]
    assert rows["n6"]["remarks"] == "it is drained (a new fan)"
    assert shell("sinfo", "-h", "-o", "%t").split() == ["idle"]
    typed(six, f"shakedown resume {FOLLOW} faulty --nodelist 'n[2-4]'", None)
    # HPL runs once, and at this size for milliseconds, so a neighbour on the core can make it a suspect.
    for row in sheet(six, "faulty", 0).values():
        assert row["result"] == "pass" or (row["result"], row["remarks"][:8]) == ("suspect", "node-hpl"), row


def test_a_node_that_dies_in_a_run_costs_only_its_own_results(six):
    workloads = [{"name": "soak", "parameters": {"seconds": 5}}]
    study = json.dumps(
        {"name": "dying", "workloads": workloads, "every_node": True, "size": "smoke", "repeats": 2}
    )
    typed(six, f"echo '{study}' > dying.yml; shakedown plan dying.yml --out campaigns/dying")
    line = f'cd "$0" && shakedown submit {FOLLOW} dying'
    with subprocess.Popen(control.ssh_command("head", ["sh", "-c", line, str(six.directory)])) as following:
        wait_until(
            lambda: any(a.running for a in Campaign(six.directory / "campaigns/dying").attempts), "a run"
        )
        with state("n5", "DRAIN", "DOWN"):  # Its slurmd still answers, so it would come back if only down.
            following.wait(400)
            assert verdicts(sheet(six, "dying", 1)) == {"n5": "untested"}


def test_diagnose_names_the_slow_port_of_a_jobs_nodes_within_five_minutes(six):
    job = shell(
        "sbatch", "--parsable", "--wait", "--output=/dev/null", "--nodelist=n[1-4]", "-N4", "--wrap=true"
    ).strip()
    assert "No node, port or link is slow." in typed(six, f"shakedown diagnose --job {job}")
    with faults.planted("throttle", "n2"):
        begun = time.monotonic()
        assert "At fault: node n2 (port eth3)." in typed(six, f"shakedown diagnose --job {job}", 1)
        assert time.monotonic() - begun < 300
        assert "At fault: link n1 to n2 (port eth3)." in typed(six, "shakedown diagnose --nodelist n1,n2", 1)
    assert "doesn't know job 99999" in typed(six, "shakedown diagnose --job 99999", 2)
