"""Mantevo's HPCCG: a history of residuals, then a report."""

from __future__ import annotations

from shakedown.core.parsers.reading import Program, RunBuilder, count, entry, first, grid, number, slug


def read(text: str) -> list[RunBuilder]:
    result = RunBuilder("hpccg", "ok", version=first(r"Mini-Application Version: (\S+)", text) or "")
    result.ranks = count("Number of MPI ranks: ", text)
    result.threads = count("Number of OpenMP threads: ", text)
    result.describe(local_grid=grid(*(entry(text, "Dimensions", f"n{axis}") for axis in "xyz")))
    start, residual = first(r"Initial Residual = (\S+)\n", text), first(r"Final residual: *(\S+)\n", text)
    if residual is not None:
        before, after = number(start), number(residual)
        if after is None or (before is not None and after >= before > 0):
            result.judge(False, f"the residual ended at {residual}")
        elif before is not None:
            result.judge(True, f"the residual fell from {start} to {residual}")
    ending = "Bdry Exch Pct" if result.ranks else "SPARSEMV"
    if ending not in text.partition("MFLOPS Summary")[2]:
        result.stop_short(text, "the end of its report")
    # A solve that is quicker than the clock has a time of 0, and no rate.
    seconds = entry(text, "Time Summary", "Total")
    record = result.add if number(seconds) == 0 else result.need
    record("performance", entry(text, "MFLOPS Summary", "Total"), "Mflop/s", "higher")
    result.need("time", seconds, "s", "lower")
    result.add("iterations", first(r"Number of iterations: *(\S+)\n", text), "iterations", None)
    result.add("residual", residual, "", None)
    for kernel in ("DDOT", "WAXPBY", "SPARSEMV"):
        result.phase(slug(kernel), entry(text, "Time Summary", kernel))
    return [result]


PROGRAM = Program(
    read, opens=(r"Initial Residual = \S+\n *Iteration = ", r"Mini-Application Name: (?i:hpccg)")
)
