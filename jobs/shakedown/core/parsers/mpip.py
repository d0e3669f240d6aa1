"""The totals of an mpiP report, full or concise."""

from __future__ import annotations

import re

from shakedown.core.parsers.reading import Program, RunBuilder, every, first

_TOTALS = re.compile(r"^ *(?:\*|Aggregate) +(\S+) +(\S+) +(\S+)\n", re.MULTILINE)


def read(text: str) -> list[RunBuilder]:
    result = RunBuilder("mpip", "ok", version=first(r"^ *@ Version *: *(\S+)", text) or "")
    result.profiled = True
    result.ranks = len(set(every(r"^ *@ MPI Task Assignment *: *(\d+)", text))) or None
    program, _, arguments = (first(r"^ *@ Command *: *(.*)", text) or "").partition(" ")
    result.describe(command=f"{program.rpartition('/')[2]} {arguments}".strip())
    if "End of Report" not in text:
        result.stop_short(text, "'End of Report'")
    sections = re.split(r"^ *@--- ", text, flags=re.MULTILINE)
    times = next((part for part in sections if part.startswith(("MPI Time", "Task Time Statistics"))), "")
    totals = _TOTALS.search(times)
    application, mpi, share = totals.groups() if totals else (None, None, None)
    result.need("summed_time", application, "s", "lower")
    result.need("summed_mpi_time", mpi, "s", "lower")
    # Slower arithmetic lowers the share too, so neither way is better.
    result.need("mpi_share", share, "%", None)
    return [result]


PROGRAM = Program(read, opens=(r"@ mpiP$",))
