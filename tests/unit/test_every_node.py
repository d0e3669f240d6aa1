"""An acceptance on the nodes that are up: its groups, its cost, and how it goes on past dead and broken nodes."""

import random
import re
from collections import Counter

import pytest
from bench.fleets import Fleet
from hypothesis import given
from hypothesis import strategies as st
from pretend_slurm import Cluster
from sites import site, site_file

from shakedown.core import hostlist
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError
from shakedown.node import campaign_jobs, queue
from shakedown.outliers import formats
from shakedown.outliers.detection import find
from shakedown.plan import costs, every_node, summary
from shakedown.plan.design import design, design_of
from shakedown.plan.write import write
from shakedown.spec import catalog
from shakedown.spec.yamlfile import Document

ACCEPTANCE = catalog.find_study("acceptance")
FEW = [{"name": "stream", "alone": True}, "all-pairs"]
RAILS = [{"name": f"mlx5_{n}:1", "kind": "infiniband", "gbit_s": 400} for n in range(8)]


@pytest.fixture
def cluster(monkeypatch, tmp_path):
    return lambda count, **changes: Cluster(monkeypatch, tmp_path, count, **changes)


def words(cluster, **criteria):
    return {node: word for node, (word, _) in cluster.not_passing(**criteria).items()}


@given(st.integers(1, 300), st.integers(1, 64))
def test_groups_hold_every_node_and_none_twice(count, size):
    nodes, size = list(map(str, range(count))), min(size, count)
    groups = every_node.groups_of(nodes, size)
    assert set().union(*groups) == set(nodes)
    assert {len(set(group)) for group in groups} == {size}
    assert len(groups) == -(-count // size)


@pytest.mark.parametrize(("count", "more"), [(65, []), (1000, []), (1000, RAILS[2:]), (10_000, [])])
def test_it_asks_for_at_most_three_node_hours_a_node(tmp_path, count, more):
    devices = [*site().as_dict()["devices"], *more]
    where = site(slurm={"nodes": count, "max_minutes": 720}, devices=devices)
    header = write(design(ACCEPTANCE, where, {}), tmp_path / "c")[0]
    assert not header["skipped"]
    assert sum(costs.requested(array, where.as_dict()["slurm"]) for array in header["arrays"]) <= 3 * count
    assert max(array["nodes"] for array in header["arrays"]) <= 64


def test_a_node_list_narrows_any_study(cli, tmp_path):
    def planned(study, name):
        (tmp_path / "s.yml").write_text(study)
        said = cli(
            *("plan", tmp_path / "s.yml", "--nodelist", "n[01-16]"),
            *("--site", site_file(tmp_path), "--out", tmp_path / name),
        ).stdout
        return {array["nodes"] for array in Campaign(tmp_path / name).header["arrays"]}, said

    assert planned("{name: s, workloads: [all-pairs]}", "pairs")[0] == {16}
    nodes, said = planned("{name: s, workloads: [cg], factors: {nodes: [2, up to 8]}}", "cg")
    assert (nodes, "the first 8 of the 16 chosen nodes" in said) == ({2, 8}, True)
    assert planned(ACCEPTANCE.read_text(), "acceptance")[0] == {16}
    scripts = (path.read_text() for path in (tmp_path / "acceptance").glob("*.sbatch"))
    assert all("--nodelist=n[01-16]\n" in script for script in scripts)


def test_up_to_stops_at_the_node_list():
    study = {"name": "s", "workloads": "stream", "factors": {"nodes": "up to 999"}, "nodelist": "n[1-32]"}
    assert {each.shape.nodes for each in design_of(Document("s", study), site(), {}).configs} == {32}


def test_nodes_that_are_out_are_untested_and_are_tested_when_they_are_back(cluster):
    slurm = cluster(12, slurm={"nodes": 11, "options": {"constraint": "a"}})
    slurm.features["n012"] = "b"
    slurm.states = {"n002": "IDLE+DRAIN:bad DIMM", "n005": "DOWN+NOT_RESPONDING"}
    slurm.plan(workloads=FEW)
    assert slurm.follow() == 1
    assert slurm.not_passing() == {
        "n002": ("untested", "it is drained (bad DIMM)"),
        "n005": ("untested", "it is down"),
    }
    assert formats.tally(slurm.diagnosis()) == "Nodes: 9 pass, 2 untested."
    del slurm.states["n002"]
    slurm.submit()
    assert {tuple(hosts) for hosts, _ in slurm.run.pending().values()} == {
        ("n002",),
        ("n002", "n003", "n004", "n006"),
    }
    slurm.follow()
    assert words(slurm) == {"n005": "untested"}


def test_a_node_that_dies_costs_only_its_own_results(cluster):
    slurm = cluster(20)
    slurm.plan(workloads=FEW, factors={"nodes": "up to 8"})
    slurm.submit()
    slurm.run.run(most=1)
    slurm.states["n001"] = "DOWN"
    campaign = Campaign(slurm.run.directory)
    assert "shakedown resume" in list(queue.describe(campaign, campaign_jobs.survey(campaign)))[-1]
    slurm.follow()
    assert words(slurm) == {"n001": "untested"}
    campaign = Campaign(slurm.run.directory)
    assert {block.state for block in campaign_jobs.survey(campaign)} == {"done"}
    assert not slurm.diagnosis().cautions


def test_a_node_that_breaks_its_groups_mpi_is_found_by_splitting_the_group(cluster):
    slurm = cluster(16)
    slurm.plan(workloads=FEW).breaks_mpi = {"n007"}
    slurm.follow()
    ((node, (word, why)),) = slurm.not_passing().items()
    assert (node, word) == ("n007", "fail")
    assert "its partners were ok without it" in why
    assert "look at its MPI" not in why


def test_what_fails_everywhere_is_split_once_and_blames_no_node(cluster):
    slurm = cluster(16)
    slurm.plan(workloads=FEW).breaks_mpi = set(slurm.nodes)
    assert slurm.follow() == 2
    assert Counter(words(slurm).values()) == {"untested": 16}


def test_a_repaired_node_is_tested_afresh_into_the_same_verdict(cluster):
    slurm = cluster(12)
    run = slurm.plan(fleet=Fleet(slurm.nodes, slow={"n003": "stream", "n009": "stream"}), workloads=FEW)
    run.ailments = {"n003": lambda health, when: health.update(offline_memory_mb=4096)}
    slurm.follow()
    assert words(slurm) == {"n003": "fail", "n009": "fail"}
    run.ailments, run.fleet.slow = {}, {"n009": "stream"}
    slurm.follow(afresh="n003")
    assert words(slurm) == {"n009": "fail"}
    assert Campaign(run.directory).header["fleet"]["again"]["n003"]["was"].startswith("fail: stream")
    slurm.follow(afresh="n009")
    assert "in 3 of 3 retests" in slurm.not_passing()["n009"][1]
    slurm.states["n001"] = "IDLE+DRAIN"
    for nodelist, told in (("n001", "n001 is drained"), ("x1", "not among this campaign's nodes")):
        with pytest.raises(InputError, match=told):
            slurm.submit(afresh=nodelist)


@pytest.mark.parametrize(("count", "again"), [(3, 3), (12, 4)])
def test_what_a_node_did_to_its_few_partners_is_set_aside_with_its_own(cluster, count, again):
    slurm = cluster(count)
    run = slurm.plan(fleet=Fleet(slurm.nodes, slow={"n002": "all-pairs"}), workloads=["all-pairs"])
    slurm.follow()
    run.fleet.slow = {}
    slurm.follow(afresh="n002")
    assert len(Campaign(run.directory).runs[-1]["hosts"]) == again
    (values,) = (own for metric, own in slurm.diagnosis().values.items() if metric.name == "bandwidth")
    assert len(values) == count and min(map(min, values.values())) > 0.97 * 21_600


@pytest.mark.parametrize("has_topology", [False, True])
def test_the_nodes_of_a_smaller_switch_do_not_fail_for_being_far(cluster, has_topology):
    """18 nodes meet most of the others across a switch, and 32 meet most under their own."""
    slurm = cluster(50)
    slurm.plan(
        fleet=Fleet(slurm.nodes, slow={"n040": "all-pairs"}), workloads=["all-pairs"]
    ).has_topology = has_topology
    slurm.follow()
    far = {} if has_topology else dict.fromkeys(slurm.nodes[32:], "suspect")
    assert words(slurm) == far | {"n040": "fail"}
    assert has_topology or "give --topology" in slurm.not_passing()["n033"][1]


@pytest.mark.parametrize(
    ("count", "tenths"), [(10, 5), (10, 8), (50, 2), (50, 4), (50, 9), (200, 6), (200, 9)]
)
def test_no_share_of_nodes_that_are_slow_on_the_network_passes(cluster, count, tenths):
    slurm, bad = cluster(count), count * tenths // 10
    slow = dict.fromkeys(random.Random(bad).sample(slurm.nodes, bad), "all-pairs")
    slurm.plan(fleet=Fleet(slurm.nodes, bad, slow), workloads=["all-pairs"]).has_topology = True
    slurm.follow()
    found = words(slurm)
    assert slurm.diagnosis().is_bad and found.keys() >= slow.keys()
    assert "fail" not in {found[node] for node in found.keys() - slow.keys()}


def test_a_plan_from_elsewhere_gets_its_nodes_when_it_is_submitted(cluster, tmp_path):
    slurm = cluster(10)
    slurm.site.directory, slurm.states = str(tmp_path / "shared"), {"n004": "DOWN"}
    directory = slurm.plan(workloads=FEW).directory
    assert "Slurm can't be asked" in next(every_node.describe(Campaign(directory).header["fleet"]))
    assert formats.tally(find(Campaign(directory))) == "Nodes: 10 untested."
    (tmp_path / "shared").mkdir()
    slurm.follow()
    assert words(slurm) == {"n004": "untested"}
    assert len(Campaign(directory).runs) == 6


def test_a_node_list_with_a_stranger_is_refused(cluster):
    with pytest.raises(InputError, match=r"^n099: not in the partition"):
        cluster(4).plan(nodelist="n[001,099]")


def test_one_bad_rail_in_eight_is_named_and_told_from_a_fault_of_mpi(cluster):
    slurm = cluster(16, devices=RAILS)
    fleet = Fleet(slurm.nodes, slow={"n004": "all-pairs", "n011": "all-pairs"})
    slurm.plan(fleet=fleet, workloads=["all-pairs", "port-rdma"]).slow_ports = {("n004", "mlx5_5:1"): 0.5}
    slurm.follow()
    found = {each.name: each for each in slurm.diagnosis().findings}
    assert {name: each.kind for name, each in found.items()} == {"n004": "node", "n011": "node"}
    told = {
        name: {r.facts.get("port") or r.facts.get("layer") for r in each.reasons}
        for name, each in found.items()
    }
    assert told == {"n004": {"mlx5_5:1", "fabric", None}, "n011": {"mpi", None}}


def test_a_soak_is_added_once_with_time_for_its_length(tmp_path):
    planned = design(ACCEPTANCE, site(slurm={"nodes": 8}), {"soak": "4h"})
    (soak,) = (each for each in planned.configs if each.workload == "soak")
    assert (soak.repeats, soak.shape.nodes) == (1, 8)
    assert 4 * 3600 < soak.seconds < soak.timeout == 4 * 3600 + 300
    header = write(planned, tmp_path / "c")[0]
    assert re.search(r"soak 3[23]", "\n".join(summary.summarise(header, planned)))
    with pytest.raises(InputError, match="needs a unit of time"):
        design(ACCEPTANCE, site(), {"soak": "4"})


def test_an_application_runs_in_groups_of_its_own_size(cluster):
    slurm = cluster(10)
    slurm.plan(workloads=[{"name": "cg", "size": "smoke", "factors": {"nodes": 4}}], repeats=1)
    groups = [hostlist.fold(hosts) for hosts, _ in slurm.run.pending().values()]
    assert groups == ["n[001-004]", "n[005-008]", "n[001-002,009-010]"]
