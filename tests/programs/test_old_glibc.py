"""The preloaded libraries in a program on RHEL 8's glibc, which conda-forge has as a sysroot."""

import platform
import subprocess

import pytest
from bench import programs
from programs.profiling import library, witness_library

from shakedown.core.run import failures
from shakedown.image import conda
from shakedown.node.runner import rank_reports

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the sysroot is for x86-64")

# An MPI of MPICH's ABI that does nothing. As libgomp does, it narrows the process's CPUs as it starts.
MPI = """
#define _GNU_SOURCE
#include <sched.h>
#include <string.h>
__attribute__((constructor)) static void narrow(void)
{
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
}
void MPIR_Dup_fn(void) {}
int MPI_Init(int *count, char ***words) { return 0; }
int MPI_Finalize(void) { return 0; }
int PMPI_Comm_rank(int world, int *rank) { return *rank = 0; }
int PMPI_Comm_size(int world, int *size) { return *size = 1, 0; }
"""
PROGRAM = """
int MPI_Init(void *, void *), MPI_Finalize(void);
int main(void) { return MPI_Init(0, 0) || MPI_Finalize(); }
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """run(LIBRARY...) starts a small MPI program on glibc 2.28, with those preloaded."""
    prefix, built = programs.BUILD / "glibc-2.28", tmp_path_factory.mktemp("old")
    conda.install(prefix, "sysroot_linux-64 2.28.*")
    root = prefix / "x86_64-conda-linux-gnu/sysroot"
    old = [
        "cc",
        f"--sysroot={root}",
        f"-B{root}/usr/lib64",
        f"-L{root}/usr/lib64",
        f"-L{root}/lib64",
        "-xc",
        "-",
    ]
    threads = ["-Wl,--no-as-needed", "-lpthread"]
    subprocess.run(
        [*old, "-shared", "-fPIC", *threads, "-o", built / "libmpi.so.12"], input=MPI, text=True, check=True
    )
    linked = [f"-L{built}", "-l:libmpi.so.12", f"-Wl,-rpath-link,{root}/lib64", "-o", built / "program"]
    subprocess.run([*old, *linked], input=PROGRAM, text=True, check=True)

    def start(*preloaded, **env):
        loader = [root / "lib64/ld-linux-x86-64.so.2", "--library-path", f"{root}/lib64:{built}"]
        env["LD_PRELOAD"] = ":".join(map(str, preloaded))
        return subprocess.run([*loader, built / "program"], env=env, capture_output=True, text=True)

    return start


def test_the_witness_and_the_profiler_load_and_the_witness_tells_all(run, tmp_path):
    done = run(library(), witness_library(), SHAKEDOWN_WITNESS=tmp_path, SHAKEDOWN_THP="off")
    assert done.returncode == 0, done.stderr
    told = rank_reports.read_ranks(tmp_path)
    assert (told["seen"]["glibc"], told["seen"]["world"], told["seen"]["thp_enabled"]) == (
        ["2.28"],
        [1],
        ["0"],
    )
    (rank,) = told["ranks"]
    assert rank["finished"] and rank["given_cpus"] != rank["cpus"]


def test_the_loaders_refusal_of_a_library_that_is_too_new_is_recognised(run, tmp_path):
    newer = tmp_path / "libshakedown-witness.so"
    source = '#include <dlfcn.h>\nvoid *find(void) { return dlsym(0, "x"); }'
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", newer], input=source, text=True, check=True)
    done = run(newer)
    assert done.returncode and failures.refused_preloading(done.stderr)
