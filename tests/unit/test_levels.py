"""What each level comes to on the example cluster: the command line, or the reason for a skip."""

import pytest
from sites import configuration, site

from shakedown.core.levels import Unavailable
from shakedown.core.run import launch

ROCE = [{"name": "mlx5_0:1", "kind": "roce", "gid_index": 3}, {"name": "ens1", "kind": "ethernet"}]


def command(config):
    return launch.command(config, "/scratch/shakedown/campaigns/a", "/tmp/witness", {}, {})


def variables(config):
    words = command(config)
    return dict(word.split("=", 1) for word in words[words.index("env") :] if "=" in word)


@pytest.mark.parametrize(
    ("layout", "nodes", "ranks_per_node", "threads", "hardware_threads", "job_options"),
    [
        ("mpi", 128, 16, 1, 1, ()),
        ("mpi-smt", 64, 32, 1, 2, ()),
        ("mpi-smt-spec", 67, 31, 1, 2, ("--thread-spec=1",)),
        ("hybrid-smt", 128, 16, 2, 2, ()),
        ("hybrid-smt-spec", 137, 15, 2, 2, ("--core-spec=1",)),
    ],
)
def test_the_five_layouts_at_a_fixed_number_of_ranks(
    layout, nodes, ranks_per_node, threads, hardware_threads, job_options
):
    config = configuration(layout=layout, ranks=2048)
    place = config.placement
    assert (place.nodes, place.ranks_per_node, place.threads) == (nodes, ranks_per_node, threads)
    assert config.job_options == job_options
    assert {f"--cpus-per-task={threads}", f"--threads-per-core={hardware_threads}", "--ntasks=2048"} <= set(
        command(config)
    )
    assert variables(config)["OMP_NUM_THREADS"] == str(threads)


def test_one_socket_is_asked_for_by_masks():
    words = command(configuration(layout="socket-1", ranks_per_node=2, threads=2))
    assert "--cpu-bind=mask_cpu:0x300,0xc00" in words


def test_a_rank_in_each_numa_domain_fills_it_with_threads():
    place = configuration(layout="rank-per-numa").placement
    assert (place.ranks_per_node, place.threads) == (2, 8)


@pytest.mark.parametrize(
    ("factors", "expected"),
    [
        ({"interconnect": "ib"}, {"UCX_TLS": "rc,sm,self", "UCX_NET_DEVICES": "mlx5_0:1"}),
        ({"interconnect": "ib-dc"}, {"UCX_TLS": "dc,sm,self", "OMPI_MCA_pml": "ucx"}),
        ({"interconnect": "ib-2rails"}, {"UCX_NET_DEVICES": "mlx5_0:1,mlx5_1:1", "UCX_MAX_RNDV_RAILS": "2"}),
        (
            {"interconnect": "ipoib"},
            {
                "UCX_TLS": "tcp,sm,self",
                "UCX_NET_DEVICES": "ib0",
                "OMPI_MCA_pml_ucx_tls": "any",
                "OMPI_MCA_pml_ucx_devices": "any",
            },
        ),
        ({"interconnect": "tcp-native"}, {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl_tcp_if_include": "eno1"}),
        ({"interconnect": "ib-mlx5_1-1"}, {"UCX_NET_DEVICES": "mlx5_1:1"}),
        ({"interconnect": "shm"}, {"UCX_TLS": "sm,self"}),
        ({"interconnect": "ib", "mpi": "intel"}, {"FI_PROVIDER": "mlx", "UCX_NET_DEVICES": "mlx5_0:1"}),
        ({"interconnect": "tcp", "mpi": "intel"}, {"FI_PROVIDER": "tcp", "FI_TCP_IFACE": "eno1"}),
        ({"tuning": "async-progress", "mpi": "intel"}, {"I_MPI_ASYNC_PROGRESS": "1"}),
        ({"tuning": "malloc-hugepages"}, {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}),
        ({"env__UCX_TLS": "$(x) y"}, {"UCX_TLS": "$(x) y"}),
    ],
)
def test_a_level_sets_its_variables(factors, expected):
    assert expected.items() <= variables(configuration(**factors)).items()


def test_roce_gets_the_probed_gid():
    assert variables(configuration(on=site(devices=ROCE), interconnect="roce"))["UCX_IB_GID_INDEX"] == "3"


def test_ranks_in_user_namespaces_share_one_or_do_without_cma():
    assert "--sharens" in command(configuration())
    assert "--sharens" not in command(configuration("pingpong"))
    apart = configuration(on=site(container={"shares_namespace": False}), interconnect="ib")
    assert {"UCX_TLS": "rc,posix,sysv,self", "UCX_POSIX_USE_PROC_LINK": "n"}.items() <= variables(
        apart
    ).items()


def test_a_bound_mpi_is_mounted_and_a_native_run_has_no_container():
    bound, native = configuration(), configuration(runtime="native")
    assert "/apps/ucx/1.15.0:/apps/ucx/1.15.0:ro" in command(bound)[command(bound).index("--bind") + 1]
    assert variables(bound)["LD_LIBRARY_PATH"].startswith("/apps/openmpi/4.1.6/lib:")
    assert "exec" not in command(native)
    assert variables(native)["PATH"].startswith(
        "/scratch/shakedown/images/openmpi.programs/opt/shakedown/bin:"
    )


@pytest.mark.parametrize(
    ("workload", "changes", "factors", "reason"),
    [
        ("cg", {"node": {"threads_per_core": 1}}, {"layout": "mpi-smt"}, "one hardware thread per core"),
        (
            "cg",
            {"slurm": {"allows_specialization": False}},
            {"layout": "core-spec"},
            "AllowSpecResourcesUsage",
        ),
        ("cg", {"slurm": {"topology": "topology/none"}}, {"layout": "one-switch"}, "no tree topology"),
        ("cg", {"slurm": {"binds": False}}, {"layout": "socket-1"}, "task/affinity"),
        ("cg", {}, {"ranks_per_node": 17}, "more than a node's 16 CPUs"),
        ("cg", {}, {"interconnect": "shm", "nodes": 2}, "doesn't reach between nodes"),
        ("cg", {}, {"tuning": "async-progress"}, "Open MPI has no switch"),
        ("cg", {}, {"tuning": "malloc-reserved"}, "no reserved huge pages"),
        ("cg", {}, {"tuning": "malloc-hugepages", "runtime": "native"}, "need glibc 2.35"),
        ("cg", {"node": {"governors": []}}, {"tuning": "freq-performance"}, "no CPU frequency control"),
        (
            "cg",
            {"node": {"glibc": "2.28"}},
            {"runtime": "native"},
            "need glibc 2.34, and the nodes have 2.28",
        ),
        (
            "cg",
            {"privileged": {"profiles": {"quiet": "IRQs are managed"}}},
            {"tuning": "quiet"},
            "IRQs are managed",
        ),
        ("cg", {"mpi": {"openmpi": {"ucx_transports": ["tcp"]}}}, {"interconnect": "ib"}, "offers no rc"),
        (
            "cg",
            {"devices": [{**ROCE[0], "trouble": "is down"}]},
            {"interconnect": "roce-mlx5_0-1"},
            "is down",
        ),
        ("pingpong", {}, {"layout": "mpi-smt"}, "this layout asks for another number"),
        ("pingpong", {}, {"nodes": 3}, "2 or more, in multiples of 2"),
        ("hpcc", {}, {"layout": "hybrid-smt"}, "it has no threads"),
        ("hpcc", {"images": {"openmpi": {"bundles": []}}}, {}, "has no hpcc"),
        ("congestion", {"allow_disruptive": False}, {}, "can disturb other users"),
    ],
)
def test_what_cannot_hold_is_skipped_with_the_reason(workload, changes, factors, reason):
    with pytest.raises(Unavailable, match=reason):
        configuration(workload, on=site(**changes), **factors)


def test_a_program_without_mpi_starts_by_srun_even_where_the_mpi_needs_mpirun():
    by_mpirun = site(mpi={"openmpi": {"launcher": "mpirun"}})
    assert command(configuration("stream-reference", by_mpirun, layout="socket-1"))[:2] == [
        "srun",
        "--mpi=none",
    ]
    with pytest.raises(Unavailable, match="it needs srun"):
        configuration("stream", by_mpirun, layout="socket-1")


def test_an_unknown_launcher_is_refused_with_the_nearest():
    with pytest.raises(ValueError, match="unknown launcher 'pmi'; did you mean 'pmi"):
        site(mpi={"openmpi": {"launcher": "pmi"}})
