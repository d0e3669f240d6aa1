"""Build the C programs on demand and run them on this machine, for the tests and the bench alike."""

import fcntl
import os
import re
import shutil
import subprocess
import zlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from shakedown.core.parsers import native
from shakedown.core.parsers.base import Parsed
from shakedown.core.results import find

ROOT = Path(__file__).resolve().parents[1]
SOURCE = ROOT / "containers" / "src"
# Objects are built for this processor, and those of two vector widths crash when they are linked together.
_FEATURES = re.findall(r"^(?:flags|Features).*", Path("/proc/cpuinfo").read_text(), re.MULTILINE)[:1]
BUILD = ROOT / "build" / "programs" / f"{zlib.crc32(str(_FEATURES).encode()):08x}"
OPTIMIZED = "CFLAGS=-O3 -g1"  # Line numbers alone: tracking variables makes a build far slower.

Mpi = Literal["openmpi", "mpich"]

LOCAL_ONLY = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_osc": "^ucx",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "UCX_TLS": "self,sm",
    # MPI libraries leak by design, and a preloaded shim comes before the sanitizer's runtime.
    "ASAN_OPTIONS": "detect_leaks=0:verify_asan_link_order=0",
}
SHARING_CORES = {"OMPI_MCA_mpi_yield_when_idle": "1", "OMP_WAIT_POLICY": "passive"}
OWNING_CORES = {"OMPI_MCA_mpi_yield_when_idle": "0", "OMP_PROC_BIND": "close", "OMP_PLACES": "cores"}


def tool(name: str, mpi: Mpi = "openmpi") -> str:
    """Debian's name for one MPI's `mpicc` or `mpirun`, or else the plain one."""
    return f"{name}.{mpi}" if shutil.which(f"{name}.{mpi}") else name


def make(targets: Sequence[str], directory: Path, *settings: str, source: Path = SOURCE) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    command = ["make", "--no-print-directory", "-C", str(source), f"BUILD={directory}", *settings, *targets]
    with (directory / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "MAKEFLAGS": ""})
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr}")


def build(name: str, *, sanitize: bool = False, mpi: Mpi = "openmpi") -> Path:
    directory = BUILD / (f"{mpi}-sanitized" if sanitize else mpi)
    settings = ["SANITIZE=1", "CFLAGS=-O1 -g1"] if sanitize else [OPTIMIZED]
    make([name], directory, f"MPICC={tool('mpicc', mpi)}", *settings)
    return directory / "bin" / name


def _what_others_build(name: str) -> Callable[[str, list[str]], list[str]]:
    def ignored(directory: str, entries: list[str]) -> list[str]:
        if Path(directory).name == "proxies":
            return [entry for entry in entries if entry != name]
        return [entry for entry in entries if entry in ("bin", "lib", "lock") or entry.endswith(".d")]

    return ignored


def altered_source(file: str, old: str, new: str, scratch: Path) -> Path:
    """A copy of the source, with `old` replaced in `file` (relative to containers/src)."""
    text = (SOURCE / file).read_text()
    if text.count(old) != 1:
        raise ValueError(f"{file} holds {old!r} {text.count(old)} times; name text that it holds once")
    source = shutil.copytree(SOURCE, scratch / "src", ignore=shutil.ignore_patterns("build"))
    (source / file).write_text(text.replace(old, new))
    return source


def build_altered(name: str, file: str, old: str, new: str, scratch: Path) -> Path:
    source, directory = altered_source(file, old, new, scratch), scratch / "build"
    if file.endswith(".c"):  # Then every other object of the true build still holds.
        shutil.copytree(build(name).parents[1], directory, ignore=_what_others_build(name))
    (source / file).touch()  # Now, so that it is newer than any object.
    make([name], directory, f"MPICC={tool('mpicc')}", "CPPFLAGS=-w", OPTIMIZED, source=source)
    return directory / "bin" / name


def launch(
    program: Path | str,
    *arguments: object,
    ranks: int = 1,
    threads: int = 1,
    mpi: Mpi = "openmpi",
    timed: bool = False,
    env: Mapping[str, str] | None = None,
    timeout: float = 300,
    cwd: Path | None = None,
) -> subprocess.CompletedProcess[str]:
    """Run under mpirun; `env` reaches only the ranks.

    A `timed` run binds each thread to a core and spins as it waits. Others yield, so any number fit.
    """
    if mpi == "mpich":
        placing = ["-bind-to", f"core:{threads}" if timed else "none"]
    elif timed:
        placing = ["--map-by", f"slot:PE={threads}", "--bind-to", "core"]
    else:
        placing = ["--oversubscribe", "--bind-to", "none"]
    command = [tool("mpirun", mpi), *placing, "-n", str(ranks)]
    if env:
        command += ["env", *(f"{name}={value}" for name, value in env.items())]
    command += [str(program), *map(str, arguments)]
    waiting = OWNING_CORES if timed else SHARING_CORES
    environment = {**os.environ, **LOCAL_ONLY, **waiting, "OMP_NUM_THREADS": str(threads)}
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, text=True, env=environment, cwd=cwd
    ) as process:
        try:
            output, errors = process.communicate(timeout=timeout)
        finally:
            process.terminate()  # Unlike a kill, this lets mpirun end its ranks.
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


def parsed(done: subprocess.CompletedProcess[str], expect: int = 0) -> Parsed:
    """The one result of a launch, which must have ended with the status `expect`."""
    results = native.parse(done.stdout)
    if done.returncode != expect or len(results) != 1 or (results[0].status == "ok") != (expect == 0):
        outcome = f"exit status {done.returncode} (expected {expect}), {[one.status for one in results]}"
        raise RuntimeError(f"{' '.join(done.args)}: {outcome}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}")
    return results[0]


def parsed_text(output: str) -> Parsed:
    """The same, of a program that was started in another way."""
    return parsed(subprocess.CompletedProcess(["the program"], 0, output, ""))


def value(result: Parsed, metric: str, **at: float | str) -> float:
    """A headline figure, or with `at` one point of a curve."""
    if found := find(result.measurements, metric, at):
        return found["value"]
    raise KeyError(f"{result.workload} has no {metric} at {at}")


def timed_seconds(
    program: Path, *arguments: object, ranks: int = 1, env: Mapping[str, str] | None = None
) -> float:
    """A proxy's own `time`, on cores of its own. It must pass its check."""
    return value(parsed(launch(program, *arguments, ranks=ranks, env=env, timed=True)), "time")
