"""Levels that the lab can really set: each is applied, and proved."""

import pytest
from bench.cluster import Deployment, checked, shell

from shakedown.core import hostlist, results

SHORT = {"name": "pingpong", "size": "smoke"}


def claims(run):
    return {claim["claim"]: claim for claim in run["proof"]}


def all_proved(campaign):
    assert len(campaign.runs) == campaign.header["runs"]
    for run in campaign.runs:
        assert run["status"] == "ok", f"{run['factors']}: {run['reason']}\n{campaign.output(run)}"
        assert {claim["verdict"] for claim in run["proof"]} == {"proved"}, run["proof"]
    return campaign.runs


def by(runs, factor):
    return {run["factors"][factor]: run for run in runs}


def test_native_and_container_runs_over_ucx_and_the_mpis_own_tcp(deployed):
    factors = {"runtime": ["apptainer", "native"], "interconnect": ["tcp-eth2", "own"]}
    own = {"own": {"transport": "tcp", "devices": "eth3", "via": "native"}}
    workloads = [
        SHORT,
        {"name": "hpcc", "size": "smoke", "factors": {"runtime": "native", "interconnect": "unshaped"}},
    ]
    study = {
        "name": "runtimes",
        "workloads": workloads,
        "factors": factors,
        "interconnects": own,
        "repeats": 1,
    }
    campaign = deployed.run(study)
    for run in all_proved(campaign):
        seen = campaign.unpack(run["detail"])["nodes"]["n1"]["seen"]
        assert seen["container"] == [run["factors"]["runtime"] == "apptainer"]
        assert seen["pml"] == ["ob1" if run["factors"]["interconnect"] == "own" else "ucx"]


def test_libfabric_says_which_provider_it_opened(deployed):
    levels = {"ofi": {"transport": "tcp", "devices": "eth3", "via": "ofi"}}
    study = {"name": "ofi", "workloads": SHORT, "interconnects": levels, "repeats": 1}
    (run,) = all_proved(deployed.run(study | {"factors": {"interconnect": "ofi"}}))
    assert "libfabric opened tcp" in claims(run)["interconnect"]["detail"]


def test_each_node_can_run_from_an_image_of_its_own(deployed):
    site = deployed.site | {"container": deployed.site["container"] | {"mode": "per-node"}}
    where = {
        "name": "where",
        "mpi": False,
        "command": ["sh", "-c", "echo image $APPTAINER_CONTAINER; echo took 1"],
        "metrics": {"time": {"unit": "s", "better": "lower", "pattern": r"took (\S+)"}},
    }
    study = {"name": "per-node", "workloads": [SHORT, "where.yml"], "repeats": 1}
    campaign = deployed.run(study, {"where.yml": where}, site)
    assert [(run["status"], run["provenance"]["mount"]) for run in campaign.runs] == [("ok", "per-node")] * 2
    assert "".join(map(campaign.output, campaign.runs)).count("image /tmp/shakedown.") == 2
    assert f"shakedown.{campaign.runs[0]['job']}." not in shell("ls", "/tmp", node="n2")


def test_tunings_without_root_and_memory_policies_are_read_back(deployed):
    workloads = [
        {**SHORT, "factors": {"tuning": ["no-thp", "malloc-hugepages", "async-progress", "quiet"]}},
        {
            **SHORT,
            "as": "placed",
            "factors": {"layout": ["local-memory", "interleaved", "unbound", "mpi-smt"]},
        },
    ]
    campaign = deployed.run(
        {"name": "tunings", "workloads": workloads, "factors": {"interconnect": "unshaped"}, "repeats": 1}
    )
    details = " ".join(claim["detail"] for run in all_proved(campaign) for claim in run["proof"])
    assert "THP_enabled read 0" in details
    assert "policy was interleave" in details
    assert "kB of huge pages" in details or deployed.site["node"]["thp"] == "never"
    assert "Open MPI has no switch" in " ".join(skip["reason"] for skip in campaign.header["skipped"])


def test_a_ucx_setting_is_a_factor_and_a_misspelt_one_is_invalid(deployed):
    workloads = [
        {**SHORT, "factors": {"env.UCX_RNDV_THRESH": "8192"}},
        {**SHORT, "as": "misspelt", "factors": {"env.UCX_RNDV_TRESH": "8192"}},
    ]
    study = {"name": "ucx", "workloads": workloads, "factors": {"interconnect": "unshaped"}, "repeats": 1}
    runs = {run["workload"]: run for run in deployed.run(study).runs}
    assert claims(runs["pingpong"])["environment"]["verdict"] == "proved"
    assert runs["misspelt"]["status"] == "invalid"
    assert "no setting UCX_RNDV_TRESH" in runs["misspelt"]["reason"]


@pytest.mark.parametrize("shares", [True, False], ids=["one-namespace", "a-namespace-each"])
def test_ranks_of_a_node_share_memory_in_user_namespaces(deployed, shares):
    site = deployed.site
    assert site["container"]["shares_namespace"]
    site["container"]["shares_namespace"] = shares
    study = {
        "name": "shared-memory",
        "workloads": {"name": "allreduce", "parameters": {"seconds": 0.1, "min_bytes": 262144}},
        "factors": {"interconnect": ["shm", "own"], "layout": "oversubscribed", "ranks_per_node": 2},
        "interconnects": {"own": {"transport": "shm", "via": "native"}},
        "repeats": 1,
    }
    runs = by(all_proved(deployed.run(study, site=site)), "interconnect")
    assert ("cma" in runs["shm"]["provenance"]["local_transport"]) == shares
    assert all(
        "oversubscribed" in run["flags"] and ("no-single-copy" not in run["flags"]) == shares
        for run in runs.values()
    )


def test_ranks_are_dealt_in_blocks_in_turn_or_with_a_last_node_part_full(deployed):
    crowded = {"oversubscribe": True, "ranks_per_node": 3}
    study = {
        "name": "placement",
        "workloads": {"name": "barrier", "size": "smoke"},
        "factors": {"layout": ["block", "cyclic"], "ranks": [4, 6], "interconnect": "unshaped"},
        "layouts": {"block": crowded, "cyclic": {**crowded, "placement": "cyclic"}},
        "repeats": 1,
    }
    campaign = deployed.run(study)
    first = {
        (run["factors"]["layout"], run["factors"]["ranks"]): [
            rank["rank"] for rank in campaign.unpack(run["detail"])["nodes"]["n1"]["ranks"]
        ]
        for run in campaign.runs
        if run["status"] == "ok"
    }
    assert first == {
        ("block", "6"): [0, 1, 2],
        ("block", "4"): [0, 1, 2],
        ("cyclic", "6"): [0, 2, 4],
        ("cyclic", "4"): [0, 2],
    }
    spilling = [run for run in campaign.runs if results.nodes_filled(run) != 2]
    assert [(run["factors"]["layout"], results.nodes_filled(run)) for run in spilling] == [("block", 4 / 3)]


def test_proofs_hold_under_mpirun_with_the_hosts_mpi_bound_in(lab):
    mpi = {"host": {"mpirun": "mpirun.openmpi", "model": "bind", "launcher": "mpirun"}}
    bound = Deployment("bound", shakedown_mpi=mpi)
    bound.wipe()
    checked(bound.play("probe", "image"))
    (run,) = all_proved(
        bound.run({"name": "bound", "workloads": SHORT, "factors": {"interconnect": "10gbe"}, "repeats": 1})
    )
    assert " /usr/bin/mpirun.openmpi -n 2 " in run["command"] and "srun" not in run["command"]
    assert "/stacks/" in claims(run)["mpi"]["detail"]


def test_a_launcher_that_the_mpi_cannot_use_is_explained(deployed):
    site = deployed.site
    site["mpi"]["openmpi"]["launcher"] = "pmi2"
    (run,) = deployed.run({"name": "pmi2", "workloads": SHORT, "repeats": 1}, site=site).runs
    assert run["status"] != "ok"
    assert "srun" in run["reason"]


def test_host_lists_expand_as_slurm_expands_them(lab):
    for text in ("nid00[111,169-170,174]", "n[008-011,7],gpu1", "r[0-1]_b[09-10]"):
        assert hostlist.expand(text) == shell("scontrol", "show", "hostnames", text).split()
