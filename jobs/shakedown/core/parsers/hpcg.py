"""HPCG: its report (YAML until 3.0, `A::b=c` since), and what Intel's and NVIDIA's builds print instead."""

from __future__ import annotations

import math
import re

from shakedown.core.parsers.reading import (
    Program,
    RunBuilder,
    count,
    entry,
    first,
    grid,
    last,
    number,
    slug,
    whole,
)

_RATING = r"HPCG result is VALID with a GFLOP/s rating of[:= ]+(\S+)\n"
_REPORT = r"Machine Summary ?[:=]$"
_OPENS = (
    r"start of application \(\d+ OMP",
    r"HPCG result is VALID with a GFLOP/s rating of \d",
    r"HPCG-Benchmark(?: version|$)",
    r"version=V?\d\S*\nRelease date=",
    _REPORT,
)
_OFFICIAL_SECONDS = 1800


def _read_report(result: RunBuilder, text: str) -> None:
    result.ranks = whole(entry(text, "Machine Summary", "Distributed Processes"))
    result.threads = whole(entry(text, "Machine Summary", "Threads per processes"))
    result.describe(local_grid=grid(*(entry(text, "Local Domain Dimensions", f"n{axis}") for axis in "xyz")))
    for kernel in ("DDOT", "WAXPBY", "SpMV", "MG"):
        result.phase(slug(kernel), entry(text, "Benchmark Time Summary", kernel))
    # It runs for as long as it is told to, so its time is no measure of speed.
    seconds = entry(text, "Benchmark Time Summary", "Total")
    result.add("duration", seconds, "s", None)
    if 0 < (number(seconds) or 0) < _OFFICIAL_SECONDS:
        result.flags["unofficial"] = (
            f"An official HPCG rating needs a run of {_OFFICIAL_SECONDS} s; this is shorter."
        )


def _read_one(text: str) -> RunBuilder:
    result = RunBuilder(
        "hpcg", "ok", version=first(r"^ *(?:HPCG-Benchmark )?version[:=] *V?(\S+)", text) or ""
    )
    start = re.search(_REPORT, text, re.MULTILINE)
    report = text[start.start() :] if start else text
    rating = last(_RATING, report)
    if re.search(r"HPCG result is[:= ]+INVALID|Result[:=] *FAILED", text):
        result.judge(False, "HPCG calls its result INVALID")
    elif rating:
        result.judge(True, "HPCG calls its result VALID")
    if not start and not rating:
        rating = last(r"^ *final *= *(\S+) GF\b", text) if "end of application" in text else None
        sides = re.search(r"^ *(\d{1,6})x(\d{1,6})x(\d{1,6}) process grid", text, re.MULTILINE)
        result.ranks = int(sides[1]) * int(sides[2]) * int(sides[3]) if sides else None
        result.threads = count(r"start of application \(", text)
        result.describe(local_grid=first(r"^ *(\d+x\d+x\d+) local domain", text))
        if rating:
            result.flags["unchecked"] = (
                "This is HPCG's console output; only its report says if the run was valid."
            )
    if rating is None:
        result.stop_short(text, "its rating")
    result.need("rating", rating, "Gflop/s", "higher")
    if start:
        _read_report(result, report)
    return result


def read(text: str) -> list[RunBuilder]:
    """Console output and a report that follows it are one run, unless their ratings differ."""
    starts = re.finditer(r"^ *(?:" + "|".join(_OPENS) + ")", text, re.MULTILINE)
    for start in list(starts)[1:]:
        before = _read_one(text[: start.start()])
        if before.status == "ok":
            after = read(text[start.start() :])
            ratings = [
                result.measurements[0]["value"] for result in (before, after[0]) if result.status == "ok"
            ]
            return (
                after
                if math.isclose(ratings[0], ratings[-1], abs_tol=0.051, rel_tol=1e-5)
                else [before, *after]
            )
    return [_read_one(text)]


PROGRAM = Program(read, opens=_OPENS)
