"""Fabrics and MPIs that neither lab has: what they are launched with, and how they are proved and refuted."""

import pytest
from evidence import nodes
from machines import Machine
from sites import configuration, site

from shakedown.core import launchers
from shakedown.core.levels import Unavailable
from shakedown.core.model.site import CRAY, MRAIL
from shakedown.core.proofs import network
from shakedown.core.proofs.ranks import identify_mpi
from shakedown.core.run import launch
from shakedown.core.run.assessment import describe_flags
from shakedown.node import hardware
from shakedown.node.probe import mpi

GB = 1e9


def with_mpi(devices=None, **stack):
    found = site(mpi={"openmpi": {"family": "mpich", **stack}}, **({"devices": devices} if devices else {}))
    del found.mpi["intel"]
    return found


def cray():
    adapters = [{"name": f"cxi{n}", "kind": "slingshot"} for n in (0, 1)]
    interface = {"name": "hsn0", "kind": "ethernet", "gbit_s": 200, "under": ["cxi0"]}
    return with_mpi([*adapters, interface], device=CRAY, transports=["ofi"], launcher="cray_shasta")


def judged(where, level, moved, **evidence):
    claim = network.interconnect(configuration(on=where, interconnect=level), nodes(moved=moved, **evidence))
    return f"{claim['verdict']}: {claim['detail']}"


def ports(*rates, name="mlx5_{}:1", kind="infiniband"):
    return site(
        devices=[{"name": name.format(n), "kind": kind, "gbit_s": rate} for n, rate in enumerate(rates)]
    )


@pytest.mark.parametrize(
    ("where", "level", "lanes"),
    [
        (ports(400), "ib", None),
        (ports(400), "ib-dc", None),
        (ports(200, name="mlx5_bond_{}:1", kind="roce"), "roce", None),
        (ports(200, 200), "ib-2rails", "2"),
        (ports(400, 400), "ib-2rails", "4"),
    ],
)
def test_no_level_has_fewer_lanes_than_ucx_would_open_on_its_ports(where, level, lanes):
    assert configuration(on=where, interconnect=level).env.get("UCX_MAX_RNDV_RAILS") == lanes


@pytest.mark.parametrize(
    ("file", "version", "transports"),
    [
        ("v8.1.22", "8.1.22.12", ["ofi"]),
        ("v8.1.28-program-prefix", "8.1.28.15", ["ofi"]),
        ("v7.7.14", "7.7.14", ["native"]),
    ],
)
def test_cray_mpich_is_known_by_its_version_text(samples, file, version, transports):
    text = (samples / f"more-outputs/tools/cray_mpich/{file}.txt").read_text()
    assert (identify_mpi(text), mpi.mpich_transports(text)) == (("mpich", version), transports)


def test_cray_mpichs_abi_libraries_are_found_from_its_modules_variables(tmp_path, monkeypatch):
    for name in ("lib", "lib-abi-mpich", "pmi"):
        (tmp_path / name).mkdir()
    loaded = {"CRAY_MPICH_DIR": str(tmp_path), "CRAY_LD_LIBRARY_PATH": f"{tmp_path}/lib:{tmp_path}/pmi"}
    monkeypatch.setattr(mpi.modules, "load", lambda _: dict(loaded))
    found = mpi._environment({"modules": ["cray-mpich"], "prefix": "", "mpirun": ""}, {})
    assert found["LD_LIBRARY_PATH"] == f"{tmp_path}/lib-abi-mpich:{tmp_path}/lib:{tmp_path}/pmi"


def test_only_cray_mpich_is_started_by_cray_shasta():
    config, usual = configuration(on=cray(), interconnect="slingshot"), configuration()
    assert launch.command(config, "/c", "/w", {}, {})[:2] == ["srun", "--mpi=cray_shasta"]
    offering = site(slurm={"mpi_plugins": ["cray_shasta", "pmix"]}).as_dict()
    shasta = launchers.LAUNCHERS["cray_shasta"]
    assert shasta.is_offered(offering, config.stack) and not shasta.is_offered(offering, usual.stack)


def test_the_probe_sees_that_slingshots_interface_is_on_its_adapter(tmp_path):
    machine = Machine(tmp_path)
    machine.interface("hsn0", 200_000)
    machine.write("sys/class/cxi/cxi0/device/net/hsn0")
    found = {each["name"]: (each["kind"], each["under"]) for each in hardware.network_devices(tmp_path)}
    assert found == {"hsn0": ("ethernet", ["cxi0"]), "cxi0": ("slingshot", [])}


@pytest.mark.parametrize(
    ("level", "opened", "moved", "expected"),
    [
        ("slingshot", "cxi", {"cxi0": GB, "cxi1": GB}, "proved: libfabric opened cxi"),
        ("slingshot", "cxi", {"cxi0": 0, "cxi1": GB}, "proved"),
        ("slingshot", "cxi", {"cxi0": (GB, 0), "cxi1": (0, GB)}, "proved"),
        ("slingshot", "tcp;ofi_rxm", {"cxi0": GB, "cxi1": 0, "hsn0": GB}, "refuted: libfabric opened tcp"),
        (
            "slingshot",
            "",
            {"cxi0": GB, "cxi1": 0, "hsn0": GB},
            "refuted: the messages went by another network",
        ),
        ("tcp", "tcp;ofi_rxm", {"cxi0": GB, "cxi1": 0, "hsn0": GB}, "proved"),
        ("tcp", "cxi", {"cxi0": GB, "cxi1": 0, "hsn0": GB}, "refuted: libfabric opened cxi"),
    ],
)
def test_slingshot_is_proved_and_refuted(level, opened, moved, expected):
    assert judged(cray(), level, moved, seen={"ofi_providers": [opened]}, usual=["hsn0"]).startswith(expected)


@pytest.mark.parametrize("evidence", [{"seen": {"ofi_providers": ["cxi"]}}, {"lanes": ["rc_mlx5/mlx5_0:1"]}])
def test_a_fabric_that_was_not_asked_for_refutes_an_mpis_own_tcp(evidence):
    own = with_mpi(transports=["native"])
    assert judged(own, "tcp", {"eno1": GB}).startswith("proved")
    assert judged(own, "tcp", {"eno1": GB}, **evidence).startswith("refuted: the MPI opened")


@pytest.mark.parametrize(
    ("opened", "moved", "verdict"),
    [
        ("psm2", {"hfi1_0:1": GB}, "proved"),
        ("verbs;ofi_rxm", {"hfi1_0:1": GB}, "refuted"),
        ("", {"hfi1_0:1": 0, "eno1": GB}, "refuted"),
    ],
)
def test_omni_path_is_proved_and_refuted(opened, moved, verdict):
    where = with_mpi([{"name": "hfi1_0:1", "kind": "omni-path"}], transports=["ofi"])
    assert judged(where, "omni-path", moved, seen={"ofi_providers": [opened]}, usual=["eno1"]).startswith(
        verdict
    )


def test_efa_is_proved_on_whichever_of_its_devices_the_mpi_chose_and_whatever_a_node_calls_them():
    where = with_mpi([{"name": f"efa_{n}:1", "kind": "efa"} for n in (0, 1)], transports=["ofi"])
    told = {"seen": {"ofi_providers": ["efa"]}, "usual": ["eno1"]}
    assert judged(where, "efa", {"efa_0:1": 0, "efa_1:1": GB}, **told).startswith("proved")
    assert judged(where, "efa", {"efa_5:1": GB, "efa_6:1": GB}, **told).startswith("proved")
    assert "tcp-fallback" not in describe_flags(configuration(on=where), nodes(moved={"efa_1:1": GB}, **told))


def test_mvapich2_runs_ib_by_its_own_verbs_and_has_no_tcp():
    text = "MVAPICH2 Version      :\t2.3.7\nMVAPICH2 Device       :\tch3:mrail\n"
    assert (mpi.mpich_device(text), mpi.mpich_device(text.partition("\n")[0])) == (MRAIL, MRAIL)
    where = with_mpi(device=MRAIL, transports=mpi.mpich_transports(text))
    assert configuration(on=where, interconnect="ib-mlx5_1-1").env["MV2_IBA_HCA"] == "mlx5_1"
    assert judged(where, "ib", {"mlx5_0:1": GB}, seen={"mpi": [text]}).startswith("proved")
    assert judged(where, "ib", {"mlx5_1:1": GB}, seen={"mpi": [text]}).startswith("refuted")
    assert judged(where, "ib", {"mlx5_0:1": GB}).startswith("unknown")
    with pytest.raises(Unavailable, match="built for verbs"):
        configuration(on=where, interconnect="tcp")
