"""The benchmarks of one node. Under the shim's tick, whatever is timed takes exactly 1 ms."""

import ctypes
import multiprocessing
import os
import random
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from bench.programs import SOURCE, value
from pytest import approx

BRIEF = ("--seconds", 0.01)


@pytest.mark.parametrize("simd", ["widest", "portable"])
def test_stream_counts_16_or_24_bytes_an_element_for_each_node(run, pretend, simd):
    arguments = *BRIEF, "--array-bytes", "1M", "--simd", simd
    result = run("stream", *arguments, ranks=2, threads=2, env=pretend(tick=1, node_ranks=1))
    rates = {kernel: value(result, kernel) * 1e6 / 2**20 for kernel in ("copy", "scale", "add", "triad")}
    assert rates == approx({"copy": 2, "scale": 2, "add": 3, "triad": 3})
    assert value(result, "triad_ordinary", cores=1) == approx(value(result, "triad"))


def test_stream_sizes_its_arrays_from_the_cache(run):
    sizes = Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size")
    largest = max((1024 * int(size.read_text().strip("K\n")) for size in sizes), default=0)
    assert int(run("stream", *BRIEF).parameters["array-bytes"]) >= 4 * largest


def test_a_multiply_add_is_two_flops_on_each_core(run, pretend):
    result = run("peak-flops", *BRIEF, "--simd", "portable", threads=2, env=pretend(tick=1))
    one_core = 2 * 28 * 2**21 / 1e-3 / 1e9
    assert value(result, "peak", cores=1) == approx(one_core)
    assert value(result, "peak") == approx(result.threads * one_core)


def test_memory_latency_is_the_time_of_one_load_and_a_small_set_is_not_called_memory(run, pretend):
    result = run("memory-latency", *BRIEF, "--max-bytes", "64K", env=pretend(tick=1))
    assert value(result, "latency_large") == approx(1e6 / 16384)
    assert value(result, "cycles_large") == approx(2048 * 64 / 16384)
    assert {m["at"]["level"] for m in result.measurements if m["metric"] == "plateau"} <= {"L1", "L2"}


@pytest.mark.parametrize(
    ("command", "file", "old", "new", "reason"),
    [
        (
            "stream --array-bytes 1M",
            "lib/kernels_template.h",
            "i < vectors",
            "i < vectors - 2",
            "wrong values",
        ),
        ("peak-flops", "lib/kernels_template.h", "step < steps", "step < steps - 1", "wrong sum"),
        (
            "memory-latency --max-bytes 8K",
            "memory-latency.c",
            "c->lines) = *before",
            "c->lines) = before",
            "misses",
        ),
    ],
)
def test_a_kernel_that_does_less_than_it_claims_fails(run, broken, command, file, old, new, reason):
    name, *arguments = command.split()
    assert reason in run(broken(name, f"micro/{file}", old, new), *arguments, *BRIEF, expect=1).reason


def test_two_ranks_on_a_node_are_refused(refusal):
    assert "run one rank per node" in refusal("stream", ranks=2)


def test_instructions_that_the_processor_lacks_are_refused(refusal):
    foreign = "neon" if os.uname().machine == "x86_64" else "avx2"
    assert "use --simd widest" in refusal("peak-flops", "--simd", foreign)


def test_the_neon_kernels_compute_rightly_under_emulation(tmp_path):
    if not (shutil.which("aarch64-linux-gnu-gcc") and shutil.which("qemu-aarch64")):
        pytest.skip("needs gcc-aarch64-linux-gnu and qemu-user")
    sources = Path(__file__).with_name("kernels_probe.c"), SOURCE / "micro/lib/kernels.c"
    flags = "-std=c11", "-O3", "-Wall", "-Wextra", "-Werror", "-static", f"-I{SOURCE / 'micro/lib'}"
    subprocess.run(["aarch64-linux-gnu-gcc", *flags, *sources, "-o", tmp_path / "probe"], check=True)
    assert subprocess.check_output(["qemu-aarch64", tmp_path / "probe"], text=True) == "neon: 0 wrong\n"


def interfere(period, burst):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    os.setpriority(os.PRIO_PROCESS, 0, -20)
    end = time.monotonic() + 60
    while time.monotonic() < end:
        time.sleep(-time.monotonic() % period)
        while time.monotonic() % period < burst:
            pass


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can put the interferer ahead of other load")
def test_a_periodic_process_appears_with_its_period(run, build):
    build("os-noise")
    interferer = multiprocessing.get_context("fork").Process(target=interfere, args=(0.137, 0.05))
    interferer.start()
    try:
        result = run("os-noise", "--seconds", 6)
    finally:
        interferer.kill()
        interferer.join()
    assert approx(137, rel=0.01) in [m["value"] for m in result.measurements if m["metric"] == "period"]
    assert value(result, "longest_detour") > 25_000
    assert value(result, "noise_share") > 20


@pytest.fixture(scope="module")
def periods(tmp_path_factory):
    """The periods found in ten seconds of (start, length) detours."""
    library = tmp_path_factory.mktemp("periods") / "periods.so"
    source = SOURCE / "micro/lib/periods.c"
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", library, "-lm"], check=True)
    find = ctypes.CDLL(str(library)).find_periods

    def search(detours):
        given = (ctypes.c_double * (2 * len(detours)))(*(x for detour in sorted(detours) for x in detour))
        sources = (ctypes.c_double * 6)()
        count = find(given, ctypes.c_size_t(len(detours)), ctypes.c_double(10), sources, 3)
        return sorted(sources[: 2 * count : 2])

    return search


def scattered(draw, count):
    return [(draw.uniform(0, 10), 1e-5 * draw.lognormvariate(0, 1.5)) for _ in range(count)]


def recurring(draw, period, length):
    phase = draw.uniform(0, 0.9)
    beats = (beat for beat in range(int(10 / period)) if draw.random() < 0.95)
    return [((b + phase + draw.uniform(0, 0.02)) * period, length * draw.uniform(0.8, 1.2)) for b in beats]


def test_a_tick_and_a_daemon_are_both_found_among_random_detours_and_never_a_multiple(periods):
    for seed in range(50):
        draw = random.Random(seed)
        daemon = draw.uniform(0.05, 0.4)
        detours = scattered(draw, 500) + recurring(draw, 0.004, 5e-6) + recurring(draw, daemon, 2e-3)
        assert periods(detours) == approx([0.004, daemon], rel=0.005), seed


def test_random_detours_have_no_period(periods):
    counts = [0, 5, 15, 40, 200, 3000] * 30
    assert not any(periods(scattered(random.Random(seed), count)) for seed, count in enumerate(counts))
