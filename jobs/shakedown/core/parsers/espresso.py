"""Quantum ESPRESSO: pw.x, and the wall time of the suite's other programs."""

from __future__ import annotations

import re

from shakedown.core.parsers.reading import (
    Program,
    RunBuilder,
    count,
    every,
    first,
    last,
    line_with,
    number,
    slug,
)

_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_DURATION = r"(?:\d{1,9}(?:\.\d+)?[dhms] *){1,4}"
# None of these clocks runs inside another, so they can be added.
_PHASES = {
    "fft": r"fft|ffts|fftw",
    "dense_algebra": r"[cr]diaghg|calbec|add_vuspsi|s_psi|[cr]egterg:(?:over|upda|last)",
}
_PROBLEM = {
    "atoms": "number of atoms/cell",
    "electrons": "number of electrons",
    "bands": "number of Kohn-Sham states",
    "cutoff_ry": "kinetic-energy cutoff",
    "k_points": "number of k points",
}


def _seconds(duration: str) -> float:
    return sum(float(amount) * _SECONDS[unit] for amount, unit in re.findall(r"([\d.]+)([dhms])", duration))


def _judge(result: RunBuilder, text: str) -> None:
    if error := re.search(r"^ *%{20,}\n(.*)\n(.*)", text, re.MULTILINE):
        result.fail(" ".join(f"{error[1]} {error[2]}".split())[:200])
    elif fault := line_with("convergence NOT achieved|bfgs failed", text):
        result.judge(False, fault)
    elif "BFGS Geometry Optimization" in text and "maximum number of steps has been reached" in text:
        result.judge(False, "the geometry did not converge within its steps")
    elif stop := line_with("Maximum CPU time exceeded|Program stopped by user request", text):
        result.cut(f"it stopped early: {stop}")
    elif "convergence has been achieved" in text:
        result.judge(True, "self-consistency was achieved")


def _record_phases(result: RunBuilder, text: str, wall: float) -> None:
    for phase, clocks in _PHASES.items():
        if durations := every(rf"^ *(?:{clocks}) *:.* CPU +({_DURATION})WALL", text):
            result.phases[phase] = round(sum(map(_seconds, durations)), 2)
    if result.phases and wall >= sum(result.phases.values()):
        result.phases["other"] = round(wall - sum(result.phases.values()), 2)


def _record_iterations(result: RunBuilder, text: str) -> None:
    """Only for one self-consistent calculation: the clock `electrons` sums over all of a relaxation's."""
    iterations = every(r"convergence has been achieved in +(\d{1,9}) iterations", text)
    duration = last(rf"^ *electrons *:.* CPU +({_DURATION})WALL \( *1 calls", text)
    if duration and len(iterations) == 1 and int(iterations[0]):
        result.add("iteration_time", f"{_seconds(duration) / int(iterations[0]):.6g}", "s", "lower")
        result.add("iterations", iterations[0], "1", None)


def read(text: str) -> list[RunBuilder]:
    program = first(r"Program (\S+)", text) or "PWSCF"
    result = RunBuilder("espresso" if program == "PWSCF" else f"espresso-{slug(program)}", "ok")
    result.version = first(r"Program \S+ +v\.(\S+)", text) or ""
    result.ranks = (
        count("Number of MPI processes: *", text)
        or count("running on +", text, " processor")
        or count("Number of processors in use: *", text)
    )
    result.threads = count("Threads/MPI process: *", text)
    result.describe(**{name: first(rf"^ *{words} *= *([\d.]+)", text) for name, words in _PROBLEM.items()})
    result.describe(pools=first(r"npool *= *(\d+)", text))
    _judge(result, text)
    wall = last(rf"^ *{re.escape(program)} *:.* CPU(?: time,)? +({_DURATION})(?:WALL|wall)", text)
    predates_last_line = bool(re.match(r"[1-4]\.", result.version)) and "General routines" in text
    if wall is None or not ("JOB DONE" in text or predates_last_line):
        result.stop_short(text, "JOB DONE" if wall else "its timing report")
    if wall:
        result.need("time", str(round(_seconds(wall), 2)), "s", "lower")
        _record_phases(result, text, _seconds(wall))
        _record_iterations(result, text)
    energy = last(r"^ *!+ +total energy *= *(\S+) Ry", text)
    if energy and number(energy) is None:
        result.judge(False, f"the total energy is {energy}")
    result.add("total_energy", energy, "Ry", None)
    return [result]


PROGRAM = Program(read, opens=(r"Program [A-Z][\w.-]* +v\.\d.{0,80} starts",))
