"""ansible-playbook, sbatch, live counters, a verdict."""

import json
import os
import re
import time

import pytest
from bench.cluster import checked, prometheus, prometheus_url, shell, wait_until
from dashboard_check import browsing, empty, tour

from shakedown.core import results
from shakedown.core.integrity import sha256
from shakedown.findings import findings

DEVICES = {"1gbe": "eth1", "10gbe": "eth2", "unshaped": "eth3"}
RUNS = (3 + 2 + 6) * 6 + 1 + 12  # The last are the profiled runs.


def value(run, metric):
    (found,) = [
        each["value"] for each in run["measurements"] if each["metric"] == metric and "at" not in each
    ]
    return found


def runs_of(campaign, workload, **factors):
    found = [
        r for r in campaign.runs if r["workload"] == workload and factors.items() <= r["factors"].items()
    ]
    assert found
    return found


@pytest.fixture(scope="module")
def demo(deployed):
    campaign = max((deployed.directory / "campaigns").glob("demo-*"), key=os.path.getctime)
    deployed.submit(campaign)
    return deployed.finish(campaign)


def test_a_second_deployment_changes_nothing_and_prints_the_sbatch_line(deployed):
    output = checked(deployed.play("site"))
    assert re.findall(r"^(\w+) +: ok=\d+ +changed=(\d+)", output, re.M) == [
        ("head", "0"),
        ("n1", "0"),
        ("n2", "0"),
    ]
    assert re.search(r"sbatch '.*/campaigns/demo-\w+/.*\.sbatch'", output)


def test_the_image_matches_the_hosts_mpi_and_is_named_by_its_content(deployed):
    site = deployed.site
    stack, (image,) = site["mpi"]["openmpi"], site["images"].values()
    assert (stack["model"], stack["launcher"]) == ("hybrid", "pmix")
    assert (image["mpi_version"], image["ucx_version"]) == (stack["version"], stack["ucx"])
    (file,) = (deployed.directory / "images").glob("*.sif")
    assert file.name == f"{sha256(file)}.sif"
    labels = shell("apptainer", "inspect", file)
    assert "org.shakedown.abi: libmpi.so.40" in labels
    assert re.search(r"org.shakedown.programs: .*cg,.*hpcc,.*pingpong,.*stream", labels)


def test_every_run_is_recorded_checked_and_proved(demo):
    assert len(demo.runs) == len(list(demo.planned())) == RUNS
    for run in demo.runs:
        assert run["status"] == "ok", run["reason"] + demo.output(run)
        assert run["check"]["passed"]
        verdicts = {claim["claim"]: claim["verdict"] for claim in run["proof"]}
        assert {"world-size", "hosts", "binding", "interconnect", "tuning", "mpi"} <= verdicts.keys()
        assert set(verdicts.values()) == {"proved"}, run["proof"]
        assert re.search(r"srun --mpi=pmix .*apptainer .*exec", run["command"])
        assert "lab" in run["flags"]
        assert "oversubscribed" not in run["flags"]
        assert run["provenance"]["mpi"].startswith("Open MPI v4.1")
        nodes = demo.unpack(run["detail"])["nodes"]
        assert list(nodes) == run["hosts"] == ["n1", "n2"]
        assert all(node["seen"]["pml"] == ["ucx"] for node in nodes.values())
        assert all(node["counters"]["context_switches"] > 0 for node in nodes.values())
        assert nodes["n1"]["ranks"][0]["cpus"] != nodes["n2"]["ranks"][0]["cpus"]
    assert value(runs_of(demo, "hpcc")[0], "hpl") > 0


def test_large_messages_keep_to_the_line_rate_and_go_faster_without_one(demo):
    slow = [value(run, "bandwidth_large") for run in runs_of(demo, "pingpong", interconnect="1gbe")]
    fast = [value(run, "bandwidth_large") for run in runs_of(demo, "pingpong", interconnect="unshaped")]
    assert max(slow) <= 125
    assert max(fast) > 2 * 125


def test_only_the_chosen_device_carried_the_bytes(demo):
    for run in runs_of(demo, "pingpong"):
        chosen = DEVICES[run["factors"]["interconnect"]]
        for node in demo.unpack(run["detail"])["nodes"].values():
            sent = {name: device["tx_bytes"] for name, device in node["devices"].items()}
            assert sent[chosen] > 2e6
            assert all(sent[other] < 2000 for other in DEVICES.values() if other != chosen), sent
            assert sent["eth0"] < sent[chosen] / 5


def test_the_answer_is_a_verdict_and_a_report(demo, cli, tmp_path):
    found = json.loads(cli("compare", demo.directory, "--by", "interconnect", "--format", "json").stdout)
    gains = [each for each in found if each["metric"] == "bandwidth_large"]
    assert len(gains) == 2
    assert all(each["low"] <= each["ratio"] <= each["high"] and each["ratio"] > 2 for each in gains)
    assert {each["verdict"] for each in gains} == {"better"}
    effects = json.loads(cli("findings", demo.directory, "--format", "json").stdout)
    faster = {
        (e["level"], e["verdict"])
        for e in effects
        if (e["metric"], e["by"]) == ("bandwidth_large", "interconnect")
    }
    assert faster == {("10gbe", "better"), ("unshaped", "better")}
    said = cli("findings", demo.directory).stdout
    assert re.match(
        r"- pingpong's bandwidth for large messages is [\d.]+ times as high with (10gbe|unshaped) ", said
    )
    assert re.search(r"^Use interconnect=(10gbe|unshaped)", said, re.M)
    assert re.search(r"- cg takes \d+% less time [^-]* of it in MPI_", " ".join(said.split()))
    assert len(said.splitlines()) <= 24
    cli("report", demo.directory, "--out", tmp_path / "report.html")
    assert "<svg" in (tmp_path / "report.html").read_text()
    assert f"{RUNS} of {RUNS} runs" in cli("status", "--watch", demo.directory).stdout


def test_a_records_command_can_be_pasted(demo):
    (run,) = (run for run in runs_of(demo, "hpcc") if not run.get("profiled"))
    script = run["command"] + " && grep Success= hpccoutf.txt"
    assert "Success=1" in shell("salloc", "--nodes=2", "--exclusive", "--mem=0", "bash", "-c", script)


def test_prometheus_holds_a_long_runs_bytes_under_its_name(deployed):
    workload = {"name": "pingpong", "parameters": {"seconds": 20, "min_bytes": 1048576, "max_bytes": 1048576}}
    campaign = deployed.run(
        {"name": "long", "workloads": [workload], "factors": {"interconnect": "1gbe"}, "repeats": 1}
    )
    (run,) = campaign.runs
    assert run["seconds"] > 15
    recorded = campaign.unpack(run["detail"])["nodes"]["n1"]["devices"]["eth1"]["tx_bytes"]
    mine = f'campaign="{campaign.header["id"]}"'
    wait_until(lambda: prometheus(f"shakedown_run_info{{{mine}}}"), "the result to be scraped")
    on_node = f'shakedown_node_run{{{mine},run="{run["run"]}",node="n1"}}'
    (series,) = prometheus(f"{on_node}[10m]")
    first, last = series["values"][0][0], series["values"][-1][0]
    assert last - first == pytest.approx(run["seconds"], abs=5)
    wait_until(lambda: time.time() > last + 4, "the scrapes after the run")
    counter = 'node_network_transmit_bytes_total{node="n1",device="eth1"}'
    before, after = (float(prometheus(counter, at)[0]["value"][1]) for at in (first - 3, last + 3))
    assert after - before == pytest.approx(recorded, rel=0.1)


def test_the_dashboards_show_the_real_campaign(demo):
    mine, found = f'campaign="{demo.header["id"]}"', findings(demo)
    wait_until(lambda: not prometheus(f'shakedown_finding{{{mine},place="00"}}'), "the last analysis")
    run = max(filter(results.is_timed, demo.runs), key=lambda run: run["seconds"])
    with browsing(prometheus_url()) as browser:
        seen = tour(browser, demo.header["id"], run["run"])
    home = seen["Campaign"]
    assert (home["Progress"].figure, int(home["Runs recorded"].figure)) == ("100%", len(demo.runs))
    assert sum(len(starts.values) for starts, _, _ in home["What ran where"].frames) == len(demo.runs)
    assert seen["Compare"]["Findings"].columns["Findings"].texts == found.sentences
    assert {(each["claim"], each["verdict"]) for each in run["proof"]} <= set(
        seen["Run"]["Proof"].rows("Claim", "Verdict")
    )
    assert not {"Run/Sent", "Run/CPU in use", "Fabric/Busiest ports", "History/By campaign"} & empty(seen)
