"""The log of an OpenFOAM solver, of either line of releases."""

from __future__ import annotations

import re

from shakedown.core.parsers.reading import Program, RunBuilder, count, first, last, line_with, number

_STEP = re.compile(r"^ExecutionTime = (\S+) s +ClockTime = (\S+) s", re.MULTILINE)
_FAULT = r"FOAM FATAL (?:IO )?ERROR|Foam::sig(?:Fpe|Segv)::sigHandler|residual = -?(?:nan|inf)"


def _record_times(result: RunBuilder, steps: list[tuple[str, str]]) -> None:
    """ExecutionTime is the first rank's CPU time, and ClockTime may be in whole seconds."""
    result.need("execution_time", steps[-1][0], "s", None)
    result.need("clock_time", steps[-1][1], "s", None)
    began, spent, clock = number(steps[0][0]), number(steps[-1][0]), number(steps[-1][1])
    if began is None or spent is None or clock is None:
        return
    waited = clock > 1.02 * spent + 1
    result.need("time", steps[-1][waited], "s", "lower")
    if waited:
        result.flags["coarse-clock"] = "It also waited without using its CPU, so `time` is its ClockTime."
    elif len(steps) > 1 and spent > began:
        result.add("step_time", f"{(spent - began) / (len(steps) - 1):.6g}", "s", "lower")
        result.phases = {"first_step": began, "later_steps": round(spent - began, 6)}


def read(text: str) -> list[RunBuilder]:
    result, steps = RunBuilder("openfoam", "ok"), _STEP.findall(text)
    result.version = first(r"OPENFOAM=(\d+)", text) or first(r"^Build *: (\S+)", text) or ""
    result.ranks = count("^nProcs *: ", text)
    result.describe(solver=first(r"^Exec *: (?:\S*/)?(\S+)", text))
    if fault := line_with(_FAULT, text):
        result.fail(fault)
    elif not re.search(r"^End$", text, re.MULTILINE):
        result.stop_short(text, "End")
    elif not steps:  # A utility, such as blockMesh.
        return []
    else:
        result.describe(steps=str(len(steps)))
        _record_times(result, steps)
        result.add("mean_courant", last(r"^Courant Number mean: (\S+) ", text), "1", None)
    return [result]


PROGRAM = Program(read, opens=(r"Build {2,4}: \S", r"Exec {3,5}: \S"))
