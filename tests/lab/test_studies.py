"""Each shipped study runs whole on the lab at its smallest size, and its report has its sections.

`acceptance` needs more nodes, and has a file of its own.
"""

import pytest
from bench.cluster import measurement
from report_reader import Report

from shakedown.findings import findings

pytestmark = [pytest.mark.extended, pytest.mark.timeout(3600)]

LACKING = {"balance": ["ratios"]}  # They need a second system.


def run_whole(deployed, name, **changes):
    campaign = deployed.run(deployed.shipped(name, size="smoke", repeats=1, **changes))
    assert len(campaign.runs) == campaign.header["runs"]
    assert [(run["workload"], run["reason"]) for run in campaign.runs if run["status"] != "ok"] == []
    report = Report(campaign.directory)
    assert [
        part for part in campaign.header["sections"] if "Nothing to show" in report.text(part)
    ] == LACKING.get(name, [])
    return campaign


@pytest.mark.parametrize("name", ["quick", "smt", "balance", "os"])
def test_a_study_runs_whole_with_every_one_of_its_applications(with_applications, name):
    campaign = run_whole(with_applications, name)
    applications = {key for key, each in campaign.header["workloads"].items() if each["kind"] != "micro"}
    assert {run["workload"] for run in campaign.runs} >= applications


def profiled_on_two_nodes(campaign, metric):
    runs = (run for run in campaign.runs if run.get("profiled") and run["factors"]["nodes"] == "2")
    return {run["factors"]["interconnect"]: measurement(run, metric)["value"] for run in runs}


def test_mpis_share_of_lattice_falls_as_the_network_gets_faster(deployed):
    shares = profiled_on_two_nodes(run_whole(deployed, "lattice-interconnect"), "mpi_share")
    assert shares["1gbe"] > 1.1 * max(shares["10gbe"], shares["unshaped"])


def test_sweeps_time_in_mpi_falls_as_the_network_gets_faster(deployed):
    """Its share falls by less than runs scatter, since the shaping's interrupts lengthen its computing too."""
    # The study's own 512 cells a rank: on a larger block, a 1 Gbit/s link keeps up with one core.
    smaller = {"size": "study", "parameters": {"solves": 3}}
    _, one_node = deployed.shipped("sweep-interconnect")["workloads"]
    campaign = run_whole(
        deployed, "sweep-interconnect", workloads=[{"name": "sweep"} | smaller, one_node | smaller]
    )
    shares, times = (profiled_on_two_nodes(campaign, metric) for metric in ("mpi_share", "time"))
    assert shares["1gbe"] * times["1gbe"] > 1.1 * shares["unshaped"] * times["unshaped"]


def test_the_applications_study_gives_one_figure(with_applications):
    assert findings(run_whole(with_applications, "applications")).sentences[0].startswith("The mix makes ")


def test_the_storage_study_and_an_acceptance_use_the_file_system_that_is_named(deployed):
    named = {"memory": {"directory": "/dev/shm", "type": "tmpfs"}}
    assert len(run_whole(deployed, "storage", filesystems=named).runs) == 3
    own = [
        each | {"size": "smoke"}
        for each in deployed.shipped("acceptance")["workloads"]
        if "storage" in each["name"]
    ]
    (run,) = run_whole(deployed, "acceptance", filesystems=named, workloads=own, nodelist="n[1-2]").runs
    assert {m["at"]["node"] for m in run["measurements"] if m["metric"] == "write_bandwidth_by_node"} == {
        "n1",
        "n2",
    }


def test_the_energy_study_gives_times_where_there_is_no_meter_and_says_so(deployed):
    campaign = deployed.run(deployed.shipped("energy", size="smoke", repeats=1))
    assert {(run["status"], run["flags"]["no-energy"]) for run in campaign.runs} == {
        ("ok", "No energy from any meter: none can be read.")
    }
    assert {skip["reason"] for skip in campaign.header["skipped"]} == {
        "the nodes have no CPU frequency control"
    }
