"""Each shipped study runs whole on the lab at its smallest size, and its report has its sections."""

import pytest
from report_reader import Report

pytestmark = pytest.mark.extended

LACKING = {"balance": ["ratios"]}  # They need a second system.


def run_whole(deployed, name):
    campaign = deployed.run(deployed.shipped(name, size="smoke", repeats=1))
    assert len(campaign.runs) == campaign.header["runs"]
    assert [(run["workload"], run["reason"]) for run in campaign.runs if run["status"] != "ok"] == []
    report = Report(campaign.directory)
    assert [
        part for part in campaign.header["sections"] if "Nothing to show" in report.text(part)
    ] == LACKING.get(name, [])
    return campaign


@pytest.mark.parametrize("name", ["quick", "smt", "balance", "os", "acceptance"])
def test_a_study_runs_whole(deployed, name):
    run_whole(deployed, name)


@pytest.mark.parametrize("name", ["sweep-interconnect", "lattice-interconnect"])
def test_mpis_share_falls_as_the_network_gets_faster(deployed, name):
    shares = {
        run["factors"]["interconnect"]: each["value"]
        for run in run_whole(deployed, name).runs
        for each in run["measurements"]
        if each["metric"] == "mpi_share" and run["factors"]["nodes"] == "2"
    }
    assert shares["1gbe"] > max(shares["10gbe"], shares["unshaped"])
