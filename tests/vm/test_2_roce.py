"""RoCE through UCX, on the kernel's Soft-RoCE."""

import pytest
from guests import LARGE, assert_all_proved, claim

pytestmark = pytest.mark.vm

TWO_RAILS = {"transport": "rc", "kind": "roce", "rails": 2}


def test_roce_is_proved_in_the_hybrid_and_the_bind_model_on_one_rail_and_on_two(cluster):
    factors = {"mpi": ["debian", "module"], "interconnect": ["roce", "two-rails"]}
    study = {
        "name": "roce",
        "workloads": [LARGE],
        "interconnects": {"two-rails": TWO_RAILS},
        "factors": factors,
    }
    campaign = cluster.run(study)
    assert_all_proved(campaign)
    assert len(campaign.runs) == 4
    for run in campaign.runs:
        for node in campaign.unpack(run["detail"])["nodes"].values():
            busy = [port for port in ("rxe0:1", "rxe1:1") if node["devices"][port]["tx_packets"] > 100]
            assert len(busy) == (2 if run["factors"]["interconnect"] == "two-rails" else 1)


def test_a_fall_back_to_tcp_and_an_idle_rail_are_refuted_and_auto_says_what_carried_it(cluster):
    levels = {
        "fallen": {
            "transport": "rc",
            "kind": "roce",
            "env": {"UCX_TLS": "tcp,self", "UCX_NET_DEVICES": "eth1"},
        },
        "idle-rail": TWO_RAILS | {"env": {"UCX_RNDV_THRESH": "inf"}},  # Only a rendezvous is split.
    }
    factors = {"interconnect": [*levels, "auto"]}
    campaign = cluster.run(
        {"name": "lies", "workloads": [LARGE], "interconnects": levels, "factors": factors}
    )
    runs = {run["factors"]["interconnect"]: run for run in campaign.runs}
    assert {level: run["status"] for level, run in runs.items()} == dict.fromkeys(levels, "invalid") | {
        "auto": "ok"
    }
    assert "UCX reports tcp over eth1, not rc over rxe0:1" in runs["fallen"]["reason"]
    assert "was idle" in runs["idle-rail"]["reason"]
    assert "the MPI chose (ob1)" in claim(runs["auto"], "interconnect")["detail"]
