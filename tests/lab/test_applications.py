"""An image with the real applications, and each of them from it on two nodes."""

import pytest

pytestmark = [pytest.mark.extended, pytest.mark.timeout(3600)]

WORKLOADS = ["lammps", "lammps-weak", "espresso", "espresso-weak", "nwchem", "amg"]


@pytest.fixture(scope="module")
def campaign(with_applications):
    deployment = with_applications
    factors = {"nodes": [2], "runtime": ["apptainer", "native"]}
    study = {
        "name": "applications",
        "workloads": WORKLOADS,
        "size": "smoke",
        "factors": factors,
        "repeats": 1,
        "timeout": 600,
    }
    planned = deployment.plan(study)
    deployment.submit(planned)
    return deployment.finish(planned, seconds=1800)


@pytest.mark.parametrize("runtime", ["apptainer", "native"])
@pytest.mark.parametrize("workload", WORKLOADS)
def test_it_gives_its_reference_answer_across_two_nodes(campaign, workload, runtime):
    (run,) = [r for r in campaign.runs if (r["workload"], r["factors"]["runtime"]) == (workload, runtime)]
    assert run["status"] == "ok", run["reason"] + campaign.output(run)
    assert run["check"]["passed"]
    assert run["phases"]
    proved = {claim["claim"] for claim in run["proof"] if claim["verdict"] == "proved"}
    assert proved >= {"world-size", "hosts", "mpi"}, run["proof"]
