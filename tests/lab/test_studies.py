"""Each shipped study runs whole on the lab at its smallest size, and its report has its sections.

`acceptance` needs more nodes, and has a file of its own.
"""

import pytest
from bench.cluster import measurement
from report_reader import Report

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
    sweep = {"name": "sweep", "size": "study", "parameters": {"solves": 3}}
    campaign = run_whole(deployed, "sweep-interconnect", workloads=sweep)
    shares, times = (profiled_on_two_nodes(campaign, metric) for metric in ("mpi_share", "time"))
    assert shares["1gbe"] * times["1gbe"] > 1.1 * shares["unshaped"] * times["unshaped"]
