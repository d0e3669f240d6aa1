"""The log of WRF's first rank, rsl.error.0000 or rsl.out.0000."""

from __future__ import annotations

import re
from statistics import median

from shakedown.core.parsers.reading import Program, RunBuilder, count, first, grid, number

_STEP = re.compile(r"^Timing for main.{0,60} on domain +(\d{1,3}): *(\S+) elapsed", re.MULTILINE)


def _record_steps(result: RunBuilder, text: str) -> None:
    """It prints no total. The outer domain's steps include those of its nests."""
    steps = _STEP.findall(text)
    outer = min((int(domain) for domain, _ in steps), default=0)
    own = [number(token) for domain, token in steps if int(domain) == outer]
    seconds = [each for each in own if each is not None and each >= 0]
    if not own:
        result.fail("it times no step; only the log of rank 0 does")
    elif len(seconds) < len(own):
        result.fail("the time of a step is no usable number")
    else:
        result.describe(steps=str(len(seconds)))
        result.need("time", f"{sum(seconds):.5f}", "s", "lower")
        result.add("step_time", f"{median(seconds):.6g}", "s", "lower")
        result.add("steps", str(len(seconds)), "steps", None)


def read(text: str) -> list[RunBuilder]:
    if re.search(r"(?:REAL_EM|IDEAL|NDOWN_EM) V\d", text):  # A program that prepares its input.
        return []
    result = RunBuilder("wrf", "ok")
    result.version = first(r"WRF V(\S+) MODEL", text) or ""
    across, along = count("^Ntasks in X +", text), count("ntasks in Y +", text)
    result.ranks = across * along if across and along else None
    result.threads = count("FROM OMP_GET_MAX_THREADS = +", text)
    if ends := re.search(r"ids,ide,jds,jde +\d+ +(\d+) +\d+ +(\d+)\n", text):
        result.describe(grid=grid(*ends.groups()))
    if fault := re.search(r"FATAL CALLED FROM FILE.*\n?.*", text):
        result.fail(" ".join(fault[0].split())[:200])
    elif "SUCCESS COMPLETE WRF" not in text:
        result.stop_short(text, "SUCCESS COMPLETE WRF")
    else:
        _record_steps(result, text)
    return [result]


PROGRAM = Program(
    read,
    opens=(r"taskid: \d+ hostname: ", r"Ntasks in X +\d", r"WRF V\d\S* MODEL"),
    inner=(r"Timing for main[ :]",),
)
