"""Other MPIs, runtimes and releases. Each builds or downloads something, so they are all `extended`."""

import os
import subprocess
import sys

import pytest
from bench.cluster import Deployment, checked

from shakedown.image import conda
from shakedown.lab import control, layout, namespaces

pytestmark = pytest.mark.extended

APPS = layout.SHARED / "apps"
SMOKE = [{"name": name, "size": "smoke"} for name in ("pingpong", "cg")]


def module(name, prefix, **variables):
    """A module file, by its full path."""
    lines = ["#%Module", f"prepend-path PATH {prefix}/bin", f"prepend-path LD_LIBRARY_PATH {prefix}/lib"]
    path = APPS / "modulefiles" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([*lines, *(f"setenv {key} {value}" for key, value in variables.items()), ""]))
    return str(path)


def deploy(name, **variables):
    deployment = Deployment(name, **variables)
    deployment.wipe()
    checked(deployment.play("probe", "image"))
    return deployment


def run_ok(deployment, name, workloads=SMOKE, files=None, **factors):
    study = {
        "name": name,
        "workloads": workloads,
        "factors": {"interconnect": "10gbe", **factors},
        "repeats": 1,
    }
    campaign = deployment.run(study, files)
    assert len(campaign.runs) == campaign.header["runs"]
    for run in campaign.runs:
        assert run["status"] == "ok", f"{run['factors']}: {run['reason']}\n{campaign.output(run)}"
        assert {claim["verdict"] for claim in run["proof"]} == {"proved"}, run["proof"]
    return campaign.runs


@pytest.fixture(scope="module")
def stacks(lab):
    intel, forge = APPS / "intel", APPS / "openmpi"
    if not intel.exists():
        pip = [
            sys.executable,
            "-m",
            "pip",
            "install",
            "--quiet",
            "--no-deps",
            "--prefix",
            intel,
            "impi-rt==2021.19.3",
        ]
        subprocess.run(pip, check=True)
    conda.install(forge, "openmpi 5.0.*", "ucx")
    mpi = {
        "mpich": {"mpirun": "mpirun.mpich"},
        "intel": {"modules": [module("intel/2021", intel, I_MPI_ROOT=intel)]},
        "forge": {"modules": [module("openmpi/5.0", forge)]},
    }
    return deploy("stacks", shakedown_mpi=mpi)


def test_mpich_is_hybrid_and_a_modules_mpi_is_bound_into_the_image_of_its_abi(stacks):
    mpi, images = stacks.site["mpi"], stacks.site["images"]
    assert {name: stack["model"] for name, stack in mpi.items()} == {
        "mpich": "hybrid",
        "intel": "bind",
        "forge": "bind",
    }
    assert mpi["mpich"]["image"] == mpi["intel"]["image"] != mpi["forge"]["image"]
    assert len(images) == 2
    assert mpi["forge"]["ucx"] != images[mpi["forge"]["image"]]["ucx_version"]
    assert mpi["mpich"]["launcher"] == "pmi2"
    assert "world of one" in mpi["mpich"]["rejected"]["pmix"]


def test_mpi_is_a_factor_in_the_container_and_natively(stacks):
    runs = run_ok(stacks, "mpis", mpi="all", runtime=["apptainer", "native"])
    names = {"mpich": "MPICH Version: 4.0", "intel": "Intel(R) MPI Library 2021", "forge": "Open MPI v5.0"}
    assert len(runs) == 12
    assert all(run["provenance"]["mpi"].startswith(names[run["factors"]["mpi"]]) for run in runs)


def test_open_mpi_5_runs_over_tcp_through_libfabric(stacks):
    level = {"transport": "tcp", "devices": "eth2", "via": "ofi"}
    study = {"name": "ofi", "workloads": SMOKE, "interconnects": {"ofi": level}, "repeats": 1}
    campaign = stacks.run(study | {"factors": {"mpi": "forge", "interconnect": "ofi"}})
    assert [(run["status"], run["reason"]) for run in campaign.runs] == [("ok", "")] * 2
    assert all("libfabric opened tcp" in str(run["proof"]) for run in campaign.runs)


def test_hpcc_runs_on_the_mpich_abi_and_a_progress_thread_is_proved(stacks):
    run_ok(stacks, "hpcc", {"name": "hpcc", "size": "smoke"}, mpi=["mpich", "intel"])
    tiny = {"name": "pingpong", "parameters": {"seconds": 1, "min_bytes": 1048576, "max_bytes": 1048576}}
    assert len(run_ok(stacks, "progress", tiny, mpi="intel", tuning="async-progress", layout="unbound")) == 1
    # With the thread, MPICH 4.0 may hang in MPI_Finalize once its ranks have met over UCX's TCP.
    cg = {"name": "cg", "size": "smoke"}
    assert len(run_ok(stacks, "progress-1", cg, mpi="mpich", tuning="async-progress", nodes=1)) == 1


def test_an_image_built_elsewhere_is_used_if_it_fits_and_else_refused(stacks):
    images = {image["family"]: image["path"] for image in stacks.site["images"].values()}
    mpi = {"own": {"mpirun": "mpirun.mpich", "launcher": "mpirun", "image": images["mpich"]}}
    run_ok(deploy("supplied", shakedown_mpi=mpi), "supplied")
    mpi["own"]["image"] = images["openmpi"]
    refused = Deployment("supplied", shakedown_mpi=mpi).play("probe", "image")
    assert refused.returncode
    assert (
        "the host has MPICH 4.0.2 with UCX 1.13.1, and the image is built for the openmpi ABI"
        in refused.stdout
    )


def test_singularity_ce_runs_the_image(lab):
    conda.install(APPS / "singularity", "singularityce")
    settings = APPS / "singularity/etc/singularity/singularity.conf"
    if "\nunsquashfs path" not in settings.read_text():  # This build doesn't know where its own is.
        settings.write_text(f"{settings.read_text()}\nunsquashfs path = {APPS}/singularity/bin/unsquashfs\n")
    deployment = deploy(
        "singularity",
        shakedown_container={"program": str(APPS / "singularity/bin/singularity")},
        shakedown_image={"compression": "gzip"},
    )
    assert deployment.site["container"]["flavour"] == "singularity-ce"
    run_ok(deployment, "singularity")


def test_a_users_source_is_built_into_the_image_and_proved_like_ours(lab, tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/ring.c").write_text("""
        #include <mpi.h>
        #include <stdio.h>
        static double data[1 << 17];
        int main(void) {
            int rank;
            MPI_Init(NULL, NULL);
            MPI_Comm_rank(MPI_COMM_WORLD, &rank);
            data[7] = rank + 1;
            double start = MPI_Wtime();
            MPI_Allreduce(MPI_IN_PLACE, data, 1 << 17, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
            if (!rank) printf("sum %g took %g\\n", data[7], MPI_Wtime() - start);
            return MPI_Finalize();
        }
    """)
    own = tmp_path / "ring.yml"
    own.write_text("""\
name: ring
command: ring
build: {source: src, commands: ['$MPICC $ARCH -O2 ring.c -o $PREFIX/bin/ring']}
metrics: {time: {unit: s, better: lower, pattern: 'took (\\S+)'}}
check: {pattern: 'sum (\\S+)', value: 3, tolerance: 0}
""")
    deployment = deploy("own", shakedown_image={"workloads": [str(own)], "compression": "zstd"})
    (run,) = run_ok(deployment, "own", str(own))
    assert run["check"]["passed"]


@pytest.mark.last
def test_open_mpi_5_on_debian_13_with_slurm_24(lab):
    control.down()
    try:
        namespaces.up(2, 1, "trixie", print)
        deployment = deploy("trixie")
        stack = deployment.site["mpi"]["openmpi"]
        assert (stack["model"], stack["version"][:3], stack["ucx"][:4]) == ("hybrid", "5.0", "1.18")
        assert deployment.site["slurm"]["version"].startswith("24.11")
        run_ok(deployment, "trixie", runtime=["apptainer", "native"])
    finally:
        control.down()
        if os.environ.get("SHAKEDOWN_KEEP_LAB"):
            namespaces.up(2, 1, "bookworm", print)
