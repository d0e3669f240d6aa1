"""VASP's OUTCAR. What it prints has no times, so that is read only for errors."""

from __future__ import annotations

from shakedown.core.parsers.reading import (
    UNCONVERGED,
    Program,
    RunBuilder,
    count,
    every,
    first,
    last,
    line_with,
)

_FAULT = r"I REFUSE TO CONTINUE|ZBRENT: fatal error|Error EDD\w+:|^ERROR[: ]|^Error reading item"
_PROBLEM = {"atoms": "NIONS", "bands": "NBANDS", "k_points": "NKPTS", "cutoff_ev": "ENCUT"}


def read(text: str) -> list[RunBuilder]:
    result, fault = RunBuilder("vasp", "ok"), line_with(_FAULT, text)
    if not (fault or "executed on" in text):
        return []
    result.version = first(r"^vasp\.(\S+)", text) or ""
    result.ranks = count("^running (?:on)? *", text, " (?:mpi-ranks|total cores|nodes)")
    result.threads = count("mpi-ranks, with +", text)
    result.describe(
        **{name: first(rf"\b{key} *= *([\d.]+) *(?:eV|$|  )", text) for name, key in _PROBLEM.items()}
    )
    elapsed = last(r"^Elapsed time \(sec\): +(\S+)\n", text)
    if fault:
        result.fail(fault)
    elif stop := line_with("(?:soft|hard) stop encountered", text):
        result.cut(f"it stopped early: {stop}")
    elif elapsed is None:
        result.stop_short(text, "its timing report")
    else:
        result.need("time", elapsed, "s", "lower")
        if loops := every(r"^LOOP: .* real time *(\d{1,9}\.\d+)$", text):
            result.add("iteration_time", f"{sum(map(float, loops)) / len(loops):.6g}", "s", "lower")
            result.add("iterations", str(len(loops)), "1", None)
        energy = last(r"^free +energy +TOTEN *= *(\S+) eV", text)
        if energy and not result.add("total_energy", energy, "eV", None):
            result.judge(False, f"the free energy is {energy}")
        if "EDIFF was not reached" in (last(r"(aborting loop.*)", text) or ""):
            result.flags |= UNCONVERGED
    return [result]


PROGRAM = Program(read, opens=(r"vasp\.\d+\.\d",))
