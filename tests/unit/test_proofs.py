"""Proofs on hardware that both labs lack. Its counters come through the real sampler, from a sysfs tree."""

import pytest
from evidence import nodes
from outputs import IMB
from sites import configuration, site

from shakedown.core.levels import Unavailable
from shakedown.core.parsers import parse
from shakedown.core.proofs import binding, network, ranks, settings
from shakedown.core.run import failures
from shakedown.core.run.assessment import Ending, describe_flags, judge
from shakedown.node.runner import rank_reports

GB = 1e9
RC = ["rc_mlx5/mlx5_0:1", "sysv/memory"]
RAILS = [*RC, "rc_mlx5/mlx5_1:1"]


@pytest.mark.parametrize(
    ("level", "lanes", "moved", "verdict", "why"),
    [
        ("ib", RC, {"mlx5_0:1": GB}, "proved", "rc_mlx5/mlx5_0:1"),
        ("ib", [*RC, "ud_mlx5/mlx5_0:1"], {"mlx5_0:1": GB, "eno1": GB}, "proved", "rc_mlx5"),
        ("ib", [], {"mlx5_0:1": GB}, "unknown", "storage and IPoIB share the port"),
        ("ib", [], {"mlx5_0:1": GB, "ib0": 0.99 * GB}, "refuted", "another network"),
        ("ib", [], {"eno1": GB}, "refuted", "another network"),
        ("ib", [], {}, "refuted", "shared memory"),
        ("ib", ["tcp/ib0"], {"mlx5_0:1": GB, "ib0": GB}, "refuted", "UCX reports tcp over ib0"),
        ("ib", ["ud_mlx5/mlx5_0:1"], {"mlx5_0:1": GB}, "refuted", "not rc"),
        ("ib", [*RC, "rc_mlx5/mlx5_1:1"], {"mlx5_0:1": GB}, "refuted", "over mlx5_1:1"),
        ("ib-2rails", RC, {"mlx5_0:1": GB}, "refuted", "not rc over mlx5_0:1 and mlx5_1:1"),
        ("ib-2rails", RAILS, {"mlx5_0:1": GB, "mlx5_1:1": 0.4 * GB}, "proved", "mlx5_1:1 800 MB"),
        ("ib-2rails", RAILS, {"mlx5_0:1": GB, "mlx5_1:1": 1e5}, "refuted", "the rail mlx5_1:1 was idle"),
        ("ib-2rails", [], {"mlx5_1:1": GB}, "refuted", "the rail mlx5_0:1 was idle"),
        ("ib-dc", RC, {"mlx5_0:1": GB}, "refuted", "not dc"),
        ("ipoib", [], {"mlx5_0:1": GB, "ib0": GB}, "proved", "ib0"),
        ("ipoib", [], {"mlx5_0:1": GB}, "refuted", "not by ib0"),
        ("tcp", [], {"mlx5_0:1": GB, "eno1": 1e6}, "refuted", "another network"),
        ("tcp", [], {"mlx5_0:1": GB, "eno1": GB}, "unknown", "busy too"),
    ],
)
def test_the_interconnect_is_judged_by_library_and_counters(level, lanes, moved, verdict, why):
    claim = network.interconnect(configuration(interconnect=level), nodes(lanes=lanes, moved=moved))
    assert (claim["verdict"], why in claim["detail"]) == (verdict, True), claim


def test_a_rail_that_only_small_messages_left_idle_is_not_refuted():
    found = nodes(lanes=RAILS, moved={"mlx5_0:1": GB}, packet_bytes=64)
    claim = network.interconnect(configuration(interconnect="ib-2rails"), found)
    assert claim["verdict"] == "unknown" and "too small to be split" in claim["detail"]


def test_two_rails_are_not_planned_through_libfabric():
    data = site()
    next(iter(data.mpi.values())).transports = ["ofi"]
    with pytest.raises(Unavailable, match="would use only mlx5_0:1"):
        configuration(on=data, interconnect="ib-2rails")


@pytest.fixture
def with_efa():
    data = site(devices=[{"name": "efa_0:1", "kind": "efa"}, {"name": "eno1", "kind": "ethernet"}])
    next(iter(data.mpi.values())).transports.append("ofi")
    return data


@pytest.mark.parametrize(
    ("told", "moved", "verdict", "why"),
    [
        ("efa;shm", {"efa_0:1": GB}, "proved", "libfabric opened efa"),
        ("efa", {"efa_0:1": GB, "eno1": GB}, "unknown", "busy too"),
        ("efa", {"efa_0:1": 0}, "unknown", "too little"),
        ("", {"efa_0:1": GB}, "unknown", "the library told nothing"),
        ("tcp;ofi_rxm;tcp", {"efa_0:1": GB}, "refuted", "libfabric opened tcp, not efa"),
    ],
)
def test_libfabrics_provider_proves_rdma_only_beside_the_counters(with_efa, told, moved, verdict, why):
    found = nodes(moved=moved, seen={"ofi_providers": [told]})
    claim = network.interconnect(configuration(on=with_efa, interconnect="efa"), found)
    assert (claim["verdict"], why in claim["detail"]) == (verdict, True), claim


def test_efa_beside_a_little_tcp_is_no_fall_back(with_efa):
    config = configuration(on=with_efa)
    assert "tcp-fallback" not in describe_flags(config, nodes(moved={"efa_0:1": GB, "eno1": 0.05 * GB}))
    assert "tcp-fallback" in describe_flags(config, nodes(moved={"efa_0:1": 0, "eno1": GB}))


@pytest.mark.parametrize(
    ("seen", "chose"),
    [
        ({"pml": ["ob1"], "mtl": [""]}, "ob1"),
        ({"pml": ["ucx"], "mtl": [""]}, "rc_mlx5/mlx5_0:1"),
        ({"pml": ["cm"], "mtl": ["ofi"]}, "verbs"),
        ({"pml": ["cm"], "mtl": ["psm2"]}, "psm2"),
    ],
)
def test_auto_names_what_carried_the_messages_and_not_all_that_was_opened(seen, chose):
    found = nodes(lanes=RC, seen={"ofi_providers": ["verbs;ofi_rxm"], **seen})
    assert f"the MPI chose ({chose});" in network.interconnect(configuration(), found)["detail"]


def test_on_a_shared_node_counters_decide_nothing():
    config = configuration(on=site(slurm={"exclusive": False}), interconnect="tcp")
    assert network.interconnect(config, nodes(moved={"eno1": GB}))["verdict"] == "unknown"
    assert network.interconnect(config, nodes(lanes=RC))["verdict"] == "refuted"


def test_a_roce_gid_must_be_on_every_node():
    config = configuration(
        on=site(devices=[{"name": "mlx5_0:1", "kind": "roce", "gid_index": 3}]), interconnect="roce"
    )
    found = nodes(lanes=RC, moved={"mlx5_0:1": GB}, gids={"mlx5_0:1/3": "RoCE v2 IPv4 ens1"})
    assert network.interconnect(config, found)["verdict"] == "proved"
    for gids in ({}, {"mlx5_0:1/3": "RoCE v2 IPv6 ens1"}):
        found["b"]["gids"] = gids
        assert "on b" in network.interconnect(config, found)["detail"]


def test_a_fall_back_to_tcp_and_a_low_memory_lock_limit_are_flagged():
    config = configuration()
    assert describe_flags(config, nodes(moved={"mlx5_0:1": GB}, seen={"memlock_kb": [-1]})) == {}
    assert "tcp-fallback" in describe_flags(config, nodes(moved={"mlx5_0:1": GB, "ib0": GB}))
    assert "only 64 kB" in describe_flags(config, nodes(seen={"memlock_kb": [64]}))["low-memlock"]


@pytest.mark.parametrize(
    ("factors", "cpus", "fault"),
    [
        ({}, ["0", "1"], ""),
        ({}, ["0,16", "1,17"], ""),
        ({}, ["0", "0"], "shared a core"),
        ({}, ["0", "16"], "shared a core"),
        ({}, ["0-7", "8-15"], "free to run on CPUs 0-7"),
        ({"layout": "mpi-smt"}, ["0", "16"], ""),
        ({"layout": "mpi-smt"}, ["0", "0"], "shared a CPU"),
        ({"layout": "mpi-smt"}, ["0", "1"], "no core ran more than one"),
        ({"layout": "hybrid-smt"}, ["0,16", "1,17"], ""),
        ({"layout": "hybrid-smt"}, ["0,8", "16,24"], "spread over 2 cores"),
        ({"threads": 2}, ["0", "2"], "had only CPUs 0"),
        ({"layout": "socket-1"}, ["8", "9"], ""),
        ({"layout": "socket-1"}, ["8", "1"], "not all of socket 1"),
        ({"layout": "rank-per-numa", "ranks_per_node": None}, ["0-7", "8-15"], ""),
        (
            {"layout": "rank-per-numa", "ranks_per_node": None, "threads": 1, "ran_on": []},
            ["0", "1"],
            "outside its own",
        ),
        ({"layout": "core-spec"}, ["0", "1"], "Slurm kept 0 CPUs"),
        ({"layout": "unbound"}, ["0-31", "0-31"], ""),
        ({"layout": "unbound"}, ["0", "0"], "crowded"),
        ({"layout": "unbound"}, ["0", "1"], "were to be free"),
    ],
)
def test_binding_is_judged_by_each_ranks_cpus(factors, cpus, fault):
    factors = {name: level for name, level in {"ranks_per_node": 2, **factors}.items() if level}
    claim = binding.cpus(configuration(**factors), nodes(cpus))
    assert (claim["verdict"], fault in claim["detail"]) == ("refuted" if fault else "proved", True), claim


def test_a_program_may_use_fewer_threads_than_it_was_given_but_not_crowd_them():
    config, found = configuration("memory-latency"), nodes(["3"])
    for node in found.values():
        node["ranks"][0]["given_cpus"] = "0-15"
    assert binding.cpus(config, found)["verdict"] == "proved"
    found["b"]["ranks"][0]["threads"] = 16
    assert "had only CPUs 3" in binding.cpus(config, found)["detail"]


def test_reserved_cpus_are_counted_from_what_slurm_usually_gives():
    config = configuration(on=site(node={"slurm_cpus": 16}), layout="core-spec", ranks_per_node=1)
    assert binding.cpus(config, nodes(slurm_cpus=16))["verdict"] == "refuted"
    assert binding.cpus(config, nodes(slurm_cpus=15))["verdict"] == "proved"


def test_reading_an_image_over_infiniband_does_not_refute_tcp():
    found = nodes(moved={"eno1": 4e6, "mlx5_0:1": (2e5, 6e7)})
    assert network.interconnect(configuration(interconnect="tcp-native"), found)["verdict"] == "proved"


def test_block_placement_is_not_taken_for_cyclic():
    found = nodes(["0", "1"])
    assert ranks.hosts(configuration(ranks_per_node=2), found)["verdict"] == "proved"
    assert "not cyclic" in ranks.hosts(configuration(ranks_per_node=2, layout="cyclic"), found)["detail"]


@pytest.mark.parametrize(
    ("told", "verdict"),
    [
        ("Open MPI v4.1.6, package: x", "proved"),
        ("Open MPI v4.1.4, package: Debian", "refuted"),
        ("Other 1.0", "unknown"),
    ],
)
def test_a_bound_run_must_use_the_hosts_mpi_and_not_the_images(told, verdict):
    assert ranks.library(configuration(), nodes(seen={"mpi": [told]}))["verdict"] == verdict


@pytest.mark.parametrize(
    ("tuning", "evidence_", "verdict"),
    [
        ("freq-performance", {"seen": {"governor": ["performance"]}}, "proved"),
        ("freq-performance", {"seen": {"governor": ["performance", "powersave"]}}, "refuted"),
        ("freq-performance", {}, "unknown"),
        ("malloc-hugepages", {"seen": {"malloc_huge_kb": [0, 2048]}}, "refuted"),
        ("no-thp", {"seen": {"thp_enabled": ["1"]}}, "refuted"),
        ("tickless", {"cmdline": "ro nohz_full=1-31 isolcpus=1-31"}, "proved"),
        ("tickless", {}, "refuted"),
        ("quiet", {}, "refuted"),
        ("default", {"profile": {"active": "quiet", "knobs": {}, "reason": ""}}, "refuted"),
    ],
)
def test_a_tuning_is_judged_by_what_was_read_back(tuning, evidence_, verdict):
    assert settings.tuning(configuration(tuning=tuning), nodes(**evidence_))["verdict"] == verdict


def test_the_default_level_is_refuted_on_a_node_still_booted_as_another():
    both = {"factors": {"tuning": ["default", "tickless"]}}
    config = configuration(study=both, tuning="default")
    assert settings.tuning(config, nodes())["verdict"] == "proved"
    assert (
        "another level's nohz_full" in settings.tuning(config, nodes(cmdline="ro nohz_full=1-31"))["detail"]
    )


def test_ucx_logs_old_and_new_give_their_lanes(tmp_path):
    (tmp_path / "ucx.1.log").write_text(
        "ucp_worker.c:1783 UCX  INFO  ep_cfg[1]: tag(rc_mlx5/mlx5_0:1 rc_mlx5/mlx5_1:1); rma(tcp/ib0.8001);\n"
        "ucp_worker.c:1888 UCX  INFO    ucp_context_0 intra-node cfg#2 tag(sysv/memory cma/memory ud/x:1)\n"
        "ucp_context.c:2137 UCX  INFO  Version 1.18.0 (loaded from /usr/lib/libucp.so.0)\n"
    )
    lanes = rank_reports.read_ucx(tmp_path)["ucx_lanes"]
    assert lanes == ["cma/memory", "rc_mlx5/mlx5_0:1", "rc_mlx5/mlx5_1:1", "sysv/memory", "tcp/ib0.8001"]


@pytest.mark.parametrize(
    ("output", "cure"),
    [
        ("cg: /lib/libc.so.6: version `GLIBC_2.38' not found (required by libucs.so.0)", "newer glibc"),
        ("cma_ep.c:88 process_vm_readv(pid=12 length=8) returned -1: Operation not permitted", "--sharens"),
        ("A requested component was not found\nFramework: psec\nComponent: munge", "PMIX_MCA_psec=^munge"),
        ("PMIX ERROR: OUT-OF-RESOURCE in file dstore_segment.c at line 207", "PMIX_MCA_gds=hash"),
        ("OPAL ERROR: Unreachable in file ext3x_client.c at line 112", "srun plugin"),
        ("UCX  ERROR ibv_create_cq(cqe=4096) failed: Cannot allocate memory", "ulimit -l unlimited"),
        ("ud_ep.c:263 Fatal: UD endpoint 0x1 to <no debug data>: unhandled timeout error", "gid_index"),
        (
            "UCX  ERROR connect(fd=31, dest_addr=172.17.0.1:45817) failed: Connection refused",
            "virtual bridge",
        ),
        ("UCX  WARN  network device 'mlx5_0:1' is not available, please use one or more of", "ucx_info -d"),
    ],
)
def test_a_known_failure_is_explained_with_its_cure(output, cure):
    assert cure in failures.diagnose(f"starting\n{output}\n")
    assert failures.diagnose("residual 1e-3\nSegmentation fault\n") == ""


@pytest.mark.parametrize(("printed", "is_whole"), [(IMB, True), (IMB[: len(IMB) // 2], False)])
def test_a_run_that_times_out_after_its_results_is_said_to_hang_and_still_does_not_count(printed, is_whole):
    parsed = parse("imb", printed)[-1]
    status, reason = judge(configuration(), Ending(137, True, 90, printed), parsed, [])
    assert (status, "may have hung in MPI_Finalize" in reason) == ("timeout", is_whole)
