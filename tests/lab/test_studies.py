"""Each shipped study runs whole on the lab at its smallest size, and its report has its sections."""

import pytest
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


@pytest.mark.parametrize("name", ["quick", "smt", "balance", "os", "acceptance"])
def test_a_study_runs_whole_with_every_one_of_its_applications(with_applications, name):
    campaign = run_whole(with_applications, name)
    applications = {key for key, each in campaign.header["workloads"].items() if each["kind"] != "micro"}
    assert {run["workload"] for run in campaign.runs} >= applications


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        # The study's own 512 cells a rank: on a larger block, a 1 Gbit/s link keeps up with one core.
        (
            "sweep-interconnect",
            {"workloads": {"name": "sweep", "size": "study", "parameters": {"solves": 3}}},
        ),
        ("lattice-interconnect", {}),
    ],
)
def test_mpis_share_falls_as_the_network_gets_faster(deployed, name, changes):
    shares = {
        run["factors"]["interconnect"]: each["value"]
        for run in run_whole(deployed, name, **changes).runs
        for each in run["measurements"]
        if each["metric"] == "mpi_share" and run["factors"]["nodes"] == "2"
    }
    assert shares["1gbe"] > 1.1 * max(shares["10gbe"], shares["unshaped"])
