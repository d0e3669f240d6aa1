"""CP2K's output."""

from __future__ import annotations

import re

from shakedown.core.parsers.reading import UNCONVERGED, Program, RunBuilder, count, every, first, last, number

# None of these timers runs inside another.
_PHASES = {
    "grids": "grid_collocate_task_list|grid_integrate_task_list",
    "fft": "fft_wrap_pw1pw2",
    "sparse_algebra": "dbcsr_multiply_generic",
}
_TIMER = r"^(?:{}) +\d+ +\S+ +\S+ +\S+ +{}\n"


def _abort(text: str) -> str | None:
    """Its message stands in a box of asterisks, beside a drawing."""
    box = re.search(r"(?m)^\* \[ABORT\].*(?:\n\* .*){0,8}", text)
    return box and " ".join(word for word in box[0].split() if re.search("[a-zA-Z]{2}|^[a-z]$", word))[:200]


def _record_phases(result: RunBuilder, text: str, whole: float) -> None:
    """Means over the ranks."""
    for phase, timers in _PHASES.items():
        if found := every(_TIMER.format(timers, r"(\d{1,9}\.\d+) +\S+"), text):
            result.phases[phase] = round(sum(map(float, found)), 3)
    if result.phases and whole >= sum(result.phases.values()):
        result.phases["other"] = round(whole - sum(result.phases.values()), 3)


def read(text: str) -> list[RunBuilder]:
    result = RunBuilder("cp2k", "ok")
    result.version = first(r"CP2K version (\S+)", text) or ""
    result.ranks = count("Total number of message passing processes +", text)
    result.threads = count("Number of threads for this process +", text)
    result.describe(atoms=first(r"^- Atoms: +(\d+)", text), run_type=first(r"GLOBAL\| Run type +(\w+)", text))
    if fault := _abort(text):
        result.fail(fault)
    elif re.search(r"run terminated - (?:exceeded|external request)", text):
        result.cut("it stopped early, at its time limit or on request")
    elif "PROGRAM ENDED AT" not in text:
        result.stop_short(text, "PROGRAM ENDED")
    else:
        result.need("time", whole := last(_TIMER.format("CP2K", r"\S+ +(\S+)"), text), "s", "lower")
        _record_phases(result, text, number(whole) or 0)
        energy = last(r"^ENERGY\| Total FORCE_EVAL .* energy \S+ +(\S+)\n", text)
        if energy and not result.add("total_energy", energy, "hartree", None):
            result.judge(False, f"the total energy is {energy}")
        if last(r"SCF run (NOT converged|converged)", text) == "NOT converged":
            result.flags |= UNCONVERGED
    return [result]


PROGRAM = Program(read, opens=(r"DBCSR\| (?:CPU )?Multiplication driver", r"\*[* ]{10,30}PROGRAM STARTED AT"))
