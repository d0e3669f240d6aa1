"""Building small MPI programs, running them under the profiler, and putting a profile in comparable form."""

import functools
import subprocess
from pathlib import Path

from bench import programs

from shakedown import profiles
from shakedown.core import profile

SOURCES = Path(__file__).with_name("profiler")
MPIS = ["openmpi", "mpich"]


@functools.cache
def library(mpi="openmpi", sanitize=False):
    return programs.build("profiler", mpi=mpi, sanitize=sanitize).parents[1] / "lib/libshakedown-profiler.so"


@functools.cache
def witness_library():
    path = library().with_name("libshakedown-witness.so")
    programs.make([str(path)], path.parents[1], f"MPICC={programs.tool('mpicc')}", programs.OPTIMIZED)
    return path


@functools.cache
def compiled(source, mpi="openmpi", *flags):
    fortran = source.endswith(".F90")
    compiler = programs.tool("mpifort" if fortran else "mpicc", mpi)
    strict = ["-fallow-argument-mismatch"] if fortran else ["-Wall", "-Wextra", "-Werror", "-pthread"]
    out = library(mpi).parents[1] / "profiled" / "".join([source.replace(".", "-"), *flags])
    out.parent.mkdir(exist_ok=True)
    done = subprocess.run(
        [compiler, *strict, *flags, SOURCES / source, "-o", out], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return out


def preload(mpi="openmpi", sanitize=False):
    if not sanitize:
        return str(library(mpi))
    runtime = subprocess.check_output(["cc", "-print-file-name=libasan.so"], text=True).strip()
    return f"{runtime}:{library(mpi, True)}"


def launch(directory, program, *arguments, mpi="openmpi", sanitize=False, env=None, **options):
    """The finished process. Its profile is `directory`/profile."""
    settings = {"LD_PRELOAD": preload(mpi, sanitize), "SHAKEDOWN_PROFILE": str(directory / "profile")}
    env = settings | (env or {})
    return programs.launch(program, *arguments, mpi=mpi, env=env, cwd=directory, timeout=120, **options)


def profiled(directory, *arguments, **options):
    done = launch(directory, *arguments, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return profile.read(directory / "profile")


def totals(found, phase=None):
    """{"Send": (calls, messages, bytes)}, leaving out the making and freeing of things."""
    return {
        total.function.removeprefix("MPI_"): (total.calls, total.messages, total.bytes)
        for total in profiles.by_function(found, phase)
        if total.family != "setup"
    }


def matrix(found, phase=None):
    """{(source, target): (messages, bytes)}"""
    cells = profiles.mosaic(found, len(found["ranks"]), phase)
    return {
        (source, target): (count, cells.bytes[source][target])
        for source, row in enumerate(cells.messages)
        for target, count in enumerate(row)
        if count
    }


def sizes(found, function, phase=None):
    """{upper bound: messages}"""
    return {one.up_to: one.messages for one in profiles.size_histogram(found, function, phase)}
