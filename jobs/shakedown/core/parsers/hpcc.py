"""HPC Challenge (hpccoutf.txt). Metrics come from its summary, and each test's verdict from its sections."""

from __future__ import annotations

import math
import re

from shakedown.core.parsers.reading import Program, RunBuilder, count, first, line_with, number
from shakedown.core.schema import Better

_TESTS = ("PTRANS", "HPL", "STREAM", "RandomAccess", "FFT", "DGEMM")
_HEADLINES: dict[str, tuple[str, str, Better]] = {
    "hpl": ("HPL_Tflops", "Tflop/s", "higher"),
    "ptrans": ("PTRANS_GBs", "GB/s", "higher"),
    "stream_triad": ("StarSTREAM_Triad", "GB/s", "higher"),
    "random_access": ("MPIRandomAccess_GUPs", "GUP/s", "higher"),
    "fft": ("MPIFFT_Gflops", "Gflop/s", "higher"),
}
# A run on one rank has no ring and no pair, and prints -1 for them.
_OTHERS: dict[str, tuple[str, str, Better]] = {
    "ring_latency": ("RandomlyOrderedRingLatency_usec", "us", "lower"),
    "ring_bandwidth": ("RandomlyOrderedRingBandwidth_GBytes", "GB/s", "higher"),
    "pingpong_latency": ("AvgPingPongLatency_usec", "us", "lower"),
    "pingpong_bandwidth": ("AvgPingPongBandwidth_GBytes", "GB/s", "higher"),
    "dgemm": ("StarDGEMM_Gflops", "Gflop/s", "higher"),
}
_FAILED = re.compile(
    r"\bFAILED\b|\(failed\)|Failed Validation|Node\(s\) with error [1-9]"
    r"|\b[1-9]\d* tests completed and failed"
)
_PASSED = re.compile(r"\bPASSED\b|\(passed\)|Solution Validates|Node\(s\) with error 0")


def _summary_faults(summary: dict[str, str]) -> set[str]:
    """MPIFFT prints an error and no verdict, so it gets the test that HPCC applies to the serial FFT."""
    faults = set()
    if "MPIFFT_maxErr" in summary:
        error, size = number(summary["MPIFFT_maxErr"]), number(summary.get("MPIFFT_N")) or 2
        if error is None or error > 16 * math.log(max(size, 2)) * 2.0**-53:
            faults.add("FFT")
    for key in ("MPIRandomAccess_ErrorsFraction", "MPIRandomAccess_LCG_ErrorsFraction"):
        if (number(summary.get(key)) or 0) > 0.01:
            faults.add("RandomAccess")
    return faults


def _verdicts(text: str, summary: dict[str, str]) -> dict[str, str]:
    parts = re.split(r"^ *Begin of (\w+) section", text, flags=re.MULTILINE)
    faults = _summary_faults(summary)
    verdicts = {}
    for test in _TESTS:
        said = "".join(parts[index + 1] for index in range(1, len(parts), 2) if test in parts[index])
        if test in faults or _FAILED.search(said):
            verdicts[test] = "failed"
        else:
            verdicts[test] = "passed" if _PASSED.search(said) else "not checked"
    return verdicts


def read(text: str) -> list[RunBuilder]:
    result = RunBuilder("hpcc", "ok", version=first(r"Challenge Benchmark version (\S+)", text) or "")
    summary = dict(
        re.findall(r"^ *(\w+)=(\S+)\n", text.partition("Begin of Summary section")[2], re.MULTILINE)
    )
    finished = "End of Summary section" in text
    verdicts = _verdicts(text, summary)
    detail = "; ".join(f"{test} {verdict}" for test, verdict in verdicts.items())
    if "failed" in verdicts.values():
        result.judge(False, detail)
    elif finished:
        success = summary.get("Success", "nothing")
        result.judge(
            success == "1", detail if success == "1" else f"HPCC reports Success={success}; {detail}"
        )
    if not finished:
        if error := line_with("HPL ERROR", text):
            result.fail(error)
        result.stop_short(text, "the end of its summary")
    for metric, (key, unit, better) in _HEADLINES.items():
        result.need(metric, summary.get(key), unit, better)
    for metric, (key, unit, better) in _OTHERS.items():
        result.add(metric, summary.get(key), unit, better)
    result.ranks = count("^ *CommWorldProcs=", text)
    result.threads = count("^ *STREAM_Threads=", text)
    result.describe(n=summary.get("HPL_N"), nb=summary.get("HPL_NB"))
    if "HPL_nprow" in summary and "HPL_npcol" in summary:
        result.describe(grid=f"{summary['HPL_nprow']}x{summary['HPL_npcol']}")
    return [result]


def _embeds(program: str, mark: str) -> bool:
    if program == "hpl":
        return "Challenge" in mark or "HPL" in mark
    return program == "stream" and "STREAM" in mark


PROGRAM = Program(
    read,
    opens=(r"This is the DARPA/DOE HPC Challenge Benchmark",),
    inner=(
        r"Begin of (?:\w*(?:RandomAccess|DGEMM|STREAM|FFT)\w*|PTRANS|LatencyBandwidth|HPL|Summary) section",
    ),
    closes=r"End of Summary section",
    embeds=_embeds,
)
