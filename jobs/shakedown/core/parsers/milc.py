"""MILC's applications: a result for each set of input that runs to completion."""

from __future__ import annotations

import re

from shakedown.core.parsers.reading import (
    Program,
    RunBuilder,
    count,
    every,
    first,
    grid,
    last,
    line_with,
    number,
)

# Builds with timing turned on print a line for each call.
_PHASES = {
    "solver": "CONGRAD5",
    "fermion_force": "FFTIME",
    "gauge_force": "GFTIME",
    "link_fattening": "FLTIME",
}


def _read_set(work: str, totals: str) -> RunBuilder:
    result = RunBuilder("milc", "ok")
    result.describe(
        trajectories=last(r"^trajecs +(\d+)", work), steps=last(r"^steps_per_trajectory +(\d+)", work)
    )
    if fault := line_with(r"(?i)\bnot converged|^(?:PLAQ|PBP|GMES|GACTION)\b.*\bnan\b", work):
        result.judge(False, fault)
    elif "OK converged" in work:
        result.judge(True, "every solve converged")
    result.need("time", first(r"^ *Time = (\S+) seconds", totals), "s", "lower")
    result.add("iterations", first(r"^ *total_iters = (\S+)\n", totals), "iterations", None)
    for phase, tag in _PHASES.items():
        if calls := every(rf"^ *{tag}: +time = (\S+) ", work):
            result.phase(phase, str(sum(number(seconds) or 0 for seconds in calls)))
    return result


def read(text: str) -> list[RunBuilder]:
    parts = re.split(r"^ *RUNNING COMPLETED", text, flags=re.MULTILINE)
    results = [_read_set(work, totals) for work, totals in zip(parts, parts[1:])] or [
        RunBuilder("milc", "ok")
    ]
    version = first(r"MIMD version (\S+)", text) or ""
    tail, exited, _ = parts[-1].partition("\nexit: ")
    prints_exit = "\nstart: " in text or bool(re.match(r"7\.[7-9]|[89]", version))
    ending = RunBuilder("", "ok")
    if error := line_with(r"ERROR IN INPUT|^ *Termination: |^ *termination: ", tail):
        ending.fail(error)
    elif len(parts) == 1 and exited:
        ending.fail("it exited without completing a run")
    elif len(parts) == 1 or (prints_exit and not exited) or re.search("^(?:trajecs|warms) +\\d", tail, re.M):
        ending.stop_short(tail, "its last run is complete")
    shared = RunBuilder("", "ok", ranks=count(r"^ *Machine = .*with ", text, " nodes"))
    shared.describe(
        application=first(r"\A *(SU.*)", text),
        lattice=grid(*(first(rf"^ *n{axis} +(\d+)", text) for axis in "xyzt")),
        precision=first(r"Generic (\w+) precision", text),
    )
    for stage, result in enumerate(results, 1):
        result.version, result.ranks = version, shared.ranks
        result.describe(**shared.parameters, stage=str(stage))
        result.end_like(ending)
    return results


PROGRAM = Program(read, opens=(r"SU\(?3\)? .*(?=(?:\n.*){0,6}\n *MIMD version)", r"MIMD version \S"))
