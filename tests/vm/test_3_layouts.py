"""Ranks and threads on two sockets with hardware threads, under Slurm's cgroups."""

import pytest
from guests import ONE_MPI, TINY_CG, Cluster, assert_all_proved
from report_reader import Report

from shakedown.spec import catalog

pytestmark = pytest.mark.vm


def test_every_shipped_layout_is_proved_on_one_node_and_on_two(cluster):
    layouts = list(catalog.shipped("layouts"))
    factors = {"layout": layouts, "nodes": [1, 2], "interconnect": "tcp"}
    campaign = cluster.run({"name": "layouts", "workloads": [TINY_CG], "factors": factors})
    assert_all_proved(campaign)
    assert len(campaign.runs) == 2 * len(layouts)


@pytest.mark.extended
@pytest.mark.timeout(7200)
def test_the_smt_study_runs_whole(as_found):
    image = {"bundles": ["espresso", "nwchem"], "compression": "zstd"}
    cluster = Cluster("applications", shakedown_image=image, shakedown_mpi=ONE_MPI)
    cluster.deploy("probe", "image")
    study = cluster.shipped("smt", size="smoke", repeats=1, timeout=3000)
    # Six ranks are the most that fit two nodes in all five layouts. With `auto`, NWChem meets the GID that fails.
    study["factors"] |= {"ranks": 6, "interconnect": "tcp"}
    for workload in study["workloads"][-2:]:
        workload["factors"]["nodes"] = 1
    path = cluster.plan(study)
    cluster.submit(path)
    campaign = cluster.finish(path, 6000)
    assert_all_proved(campaign)
    assert {run["workload"] for run in campaign.runs} == set(campaign.header["workloads"])
    assert {run["factors"].get("layout") for run in campaign.runs} >= set(
        campaign.header["factors"]["layout"]
    )
    spilling = {run["factors"]["layout"] for run in campaign.runs if "ranks_per_full_node" in run["shape"]}
    assert spilling == {"mpi", "hybrid-smt"}  # Six ranks, at four a node.
    report = Report(campaign.directory)
    assert [part for part in campaign.header["sections"] if "Nothing to show" in report.text(part)] == []
