"""Our micro-benchmarks beside NetPIPE, the Intel MPI Benchmarks and likwid-bench, on the same MPI and cores.

Both sides measure the same hardware, so a tie is the aim: "no worse, within the noise" allows 2%.
Rates are means over a run, since that is what the peers print.
"""

import contextlib
import ctypes
import functools
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from bench import programs
from bench.cluster import fresh_lab
from bench.duet import local_duet
from bench.harness import Measure, Row, against_limit, interleave, judging, until_decided
from shakedown.core.parsers.base import Parsed
from shakedown.spec import catalog

ALLOWANCE = 0.02
AT_MOST, AT_LEAST = 1 + ALLOWANCE, 1 - ALLOWANCE
SECONDS_A_ROW = 60
TURN = 0.005

INTEL_RELEASE = "2021.19.3"
INTEL = programs.ROOT / "build" / f"impi-rt-{INTEL_RELEASE}"

LARGE_POWERS = range(18, 23)  # The peak lies between 256 KiB and 4 MiB.
SMALL = ("--seconds", "0.5", "--min-bytes", "8", "--max-bytes", "8")
LARGE = (
    "--seconds",
    "1",
    "--min-bytes",
    str(2 ** LARGE_POWERS[0]),
    "--max-bytes",
    str(2 ** LARGE_POWERS[-1]),
)


def output(*command: object, env: dict[str, str] | None = None) -> str:
    return subprocess.check_output(list(map(str, command)), text=True, env=env, stderr=subprocess.STDOUT)


def peak_bandwidth(result: Parsed) -> float:
    return max(programs.value(result, "bandwidth", bytes=2**power) for power in LARGE_POWERS)


def netpipe(smallest: int, largest: int) -> dict[int, float]:
    """MB/s by size. Its seconds have too few digits, so this takes its rate, which is in 2^20 bits."""
    with tempfile.TemporaryDirectory() as directory:
        table = Path(directory, "np.out")
        arguments = "-p", 0, "-l", smallest, "-u", largest, "-o", table
        programs.launch("NPopenmpi", *arguments, ranks=2, timed=True).check_returncode()
        lines = [line.split() for line in table.read_text().splitlines()]
    return {int(size): float(rate) * 2**20 / 8e6 for size, rate, _ in lines}


def netpipe_rows() -> Iterator[Row]:
    pingpong = programs.build("pingpong")

    def ours(arguments: tuple[str, ...]) -> Parsed:
        return programs.parsed(programs.launch(pingpong, *arguments, ranks=2, timed=True))

    def their_peak() -> float:
        rates = netpipe(2 ** LARGE_POWERS[0], 2 ** LARGE_POWERS[-1])
        return max(rates.values())

    yield interleave(
        "8-byte latency, Open MPI",
        "us",
        lambda: programs.value(ours(SMALL), "latency_8b"),
        "NetPIPE",
        lambda: 8 / netpipe(8, 8)[8],
        "at most",
        AT_MOST,
        SECONDS_A_ROW,
    )
    yield interleave(
        "peak ping-pong bandwidth, Open MPI",
        "MB/s",
        lambda: peak_bandwidth(ours(LARGE)),
        "NetPIPE",
        their_peak,
        "at least",
        AT_LEAST,
        SECONDS_A_ROW,
    )


@functools.cache
def intel_environment() -> dict[str, str]:
    """Intel's MPI, installed on first use. It has MPICH's ABI, so an MPICH build of ours runs on it."""
    alias = INTEL / "lib" / "libmpich.so.12"
    if not alias.exists():
        uv = shutil.which("uv", path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]))
        pip = (
            [uv, "pip", "install", "--python", sys.executable]
            if uv
            else [sys.executable, "-m", "pip", "install"]
        )
        output(*pip, "--no-deps", "--prefix", INTEL, f"impi-rt=={INTEL_RELEASE}")
        alias.symlink_to("libmpi.so.12")
    return os.environ | {
        "I_MPI_ROOT": str(INTEL),
        "I_MPI_FABRICS": "shm",
        "I_MPI_PIN_DOMAIN": "core",
        "I_MPI_HYDRA_IFACE": "lo",
        "LD_LIBRARY_PATH": str(INTEL / "lib"),
        "PATH": os.pathsep.join([str(INTEL / "bin"), *os.get_exec_path()]),
    }


def imb_rate(text: str) -> float:
    """In MB/s, at its last size."""
    heading, *lines = text[text.rindex("#bytes") :].splitlines()
    column = heading.split().index("Mbytes/sec")
    return [float(words[column]) for words in map(str.split, lines) if words and words[0].isdigit()][-1]


def imb_row(what: str, name: str, theirs: str, power: int, iterations: int, in_turns: bool = True) -> Row:
    """At messages of 2^power bytes."""
    launcher = INTEL / "bin" / "mpiexec.hydra", "-launcher", "fork", "-hosts", "localhost", "-n", 2
    size = 2**power
    commands = (
        [programs.build(name, mpi="mpich"), "--seconds", 0.15, "--min-bytes", size, "--max-bytes", size],
        [
            INTEL / "bin/IMB-MPI1",
            theirs,
            "-msglog",
            f"{power}:{power}",
            "-iter",
            iterations,
            "-iter_policy",
            "off",
        ],
    )

    def pair(ours_first: bool) -> tuple[float, float]:
        order = 1 if ours_first else -1
        if in_turns:
            texts = local_duet(launcher, commands[::order], intel_environment(), TURN)
        else:
            texts = [output(*launcher, *command, env=intel_environment()) for command in commands[::order]]
        mine, other = texts[::order]
        return programs.value(programs.parsed_text(mine), "bandwidth", bytes=size), imb_rate(other)

    return until_decided(
        pair, judging(f"{what}, Intel MPI", "MB/s", f"IMB {theirs}", "at least", AT_LEAST), 120
    )


def imb_rows() -> Iterator[Row]:
    yield imb_row("8-byte ping-pong", "pingpong", "PingPong", 3, 200_000)
    yield imb_row("1 MiB ping-pong", "pingpong", "PingPong", 20, 1000)
    # Being stopped costs Uniband far more than the time for which it is stopped.
    yield imb_row("1 MiB streaming", "bandwidth", "Uniband", 20, 30, in_turns=False)


@contextlib.contextmanager
def small_pages() -> Iterator[None]:
    """For the programs that are started meanwhile."""
    prctl, thp_disable = ctypes.CDLL(None).prctl, 41
    if prctl(thp_disable, *map(ctypes.c_ulong, (1, 0, 0, 0))):
        raise RuntimeError("this kernel can't turn huge pages off for a process")
    try:
        yield
    finally:
        prctl(thp_disable, *map(ctypes.c_ulong, (0, 0, 0, 0)))


def node_run(name: str, *arguments: object) -> Parsed:
    """On every core: started without a launcher or OMP_NUM_THREADS, it takes them all."""
    environment = {key: text for key, text in os.environ.items() if not key.startswith("OMP_")}
    command = programs.build(name), "--curve=false", "--rate=mean", *arguments
    return programs.parsed_text(output(*command, env=environment | programs.LOCAL_ONLY))


def likwid(kernel: str, kilobytes: int, cores: int, iterations: int, figure: str) -> float:
    """In GB/s or Gflop/s, with one thread on each core."""
    siblings = re.search(r"Threads per core:\s+(\d+)", output("likwid-topology"))
    group = f"N:{kilobytes}kB:{cores}:1:{siblings[1] if siblings else 1}"
    text = output("likwid-bench", "-t", kernel, "-W", group, "-i", iterations)
    return float(text.split(f"{figure}/s:")[1].split()[0]) / 1000


def likwid_kernels(family: str, simd: str) -> list[str]:
    """Its double-precision kernels of one family that this processor can run."""
    lacking = {"avx512": "_sp", "avx2": "_sp|avx512"}.get(simd, "_sp|avx|fma|sve")
    names = re.findall(rf"^({family}\w*) - ", output("likwid-bench", "-a"), re.MULTILINE)
    return [name for name in names if not re.search(lacking, name)]


def fastest(peers: Mapping[str, Measure]) -> str:
    """By the better of two tries. In likwid 5.2.2, the scalar kernel stream_mem crashes."""
    rates = {}
    for kernel, measure in peers.items():
        try:
            rates[kernel] = max(measure(), measure())
        except subprocess.CalledProcessError:
            print(f"bench: likwid-bench's {kernel} does not run here, and is left out", file=sys.stderr)
    return max(rates, key=rates.__getitem__)


def likwid_rows() -> Iterator[Row]:
    first = node_run("stream", "--seconds", 0.1)
    cores, simd = first.threads or 1, first.parameters["simd"]
    kilobytes = 3 * int(first.parameters["array-bytes"]) // 1000
    for title, unit, name, metric, family, setting in (
        ("triad", "GB/s", "stream", "triad", "stream", (kilobytes, cores, 20, "MByte")),
        ("peak flops", "Gflop/s", "peak-flops", "peak", "peakflops", (16 * cores, cores, 100_000, "MFlops")),
    ):
        peers = {
            kernel: functools.partial(likwid, kernel, *setting) for kernel in likwid_kernels(family, simd)
        }
        best = fastest(peers)

        def ours(name: str = name, metric: str = metric) -> float:
            return programs.value(node_run(name, "--seconds", 1), metric)

        yield interleave(
            f"{title}, all cores",
            unit,
            ours,
            f"likwid {best}",
            peers[best],
            "at least",
            AT_LEAST,
            SECONDS_A_ROW,
        )
    like = {"avx512": "stream_avx512_fma", "avx2": "stream_avx_fma"}.get(simd, "stream")
    with small_pages():
        row = interleave(
            "triad, ordinary stores and small pages",
            "GB/s",
            lambda: programs.value(node_run("stream", "--seconds", 1), "triad_ordinary", cores=cores),
            f"likwid {like}",
            functools.partial(likwid, like, kilobytes, cores, 20, "MByte"),
            "at least",
            1,
            SECONDS_A_ROW,
        )
    yield row


def whole_set_row() -> Row:
    """Launches included. `congestion` is skipped, since it needs four ranks. `soak` is meant to last."""
    ours = [
        name
        for name, each in catalog.workloads().items()
        if each.kind == "micro" and each.parser == "shakedown" and not each.storage and name != "soak"
    ]
    with fresh_lab() as lab:
        runs = lab.run(
            {"name": "set", "workloads": ours, "factors": {"interconnect": "unshaped"}, "repeats": 1}
        ).runs
    if failed := [run["workload"] for run in runs if run["status"] != "ok"]:
        raise RuntimeError(f"these did not end well: {', '.join(failed)}")
    seconds = runs[-1]["started"] + runs[-1]["seconds"] - runs[0]["started"]
    # In seconds on any machine, since each stops by the clock and not after a fixed amount of work.
    name = f"the {len(runs)} micro-benchmarks, quick, on two lab nodes"
    return against_limit(name, "s", [seconds], "at most", 60)


def rows() -> Iterator[Row]:
    for program, package in ("NPopenmpi", "netpipe-openmpi"), ("likwid-bench", "likwid"):
        if not shutil.which(program):
            raise SystemExit(f"bench: {program} is missing; install the package {package}")
    yield from netpipe_rows()
    if platform.machine() == "x86_64":
        yield from imb_rows()
    else:
        print("bench: the Intel MPI Benchmarks are left out, since they run only on x86-64", file=sys.stderr)
    yield from likwid_rows()
    yield whole_set_row()
