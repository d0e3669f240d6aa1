"""Mantevo's miniFE. It prints its progress, and writes its metrics to a YAML file."""

from __future__ import annotations

from shakedown.core.parsers.reading import Program, RunBuilder, entry, first, grid, line_with, number, whole

_PHASES = {
    "structure": "Mat-struc-gen Time",
    "assembly": "FE assembly Time",
    "waxpy": "WAXPY Time",
    "dot": "DOT Time",
    "matvec": "MATVEC Time",
}


def read(text: str) -> list[RunBuilder]:
    def value(key: str) -> str | None:
        return entry(text, "Mini-Application Name", key)

    result = RunBuilder("minife", "ok", version=value("Mini-Application Version") or "")
    result.ranks, result.threads = whole(value("number of processors")), whole(value("OpenMP Max Threads"))
    result.describe(grid=grid(value("nx"), value("ny"), value("nz")))
    residual = value("Final Resid Norm")
    if residual is not None and number(residual) is None:
        result.judge(False, f"the residual ended at {residual}")
    elif error := line_with("max absolute error is", text):
        result.judge(False, error)
    elif match := line_with("solution matches analytic solution", text):
        result.judge(True, match)
    if "Mini-Application Name" not in text and first("(Final Resid Norm)", text):
        result.cut("this is only its progress; its metrics are in the miniFE*.yaml file that it wrote")
    elif "Total Program Time" not in text:
        result.stop_short(text, "the end of its report")
    seconds = value("Total CG Time")
    record = result.add if number(seconds) == 0 else result.need
    record("performance", value("Total CG Mflops"), "Mflop/s", "higher")
    result.need("time", seconds, "s", "lower")
    result.add("program_time", value("Total Program Time"), "s", "lower")
    result.add("iterations", value("Iterations"), "iterations", None)
    result.add("residual", residual, "", None)
    for phase, key in _PHASES.items():
        result.phase(phase, value(key))
    return [result]


PROGRAM = Program(
    read,
    opens=(r"creating/filling mesh", r"Mini-Application Name: (?i:minife)"),
    inner=(r"Final Resid Norm: ",),
    # Its solver prints its residuals just as HPCCG's does.
    embeds=lambda program, mark: program == "hpccg" and "mesh" in mark,
)
