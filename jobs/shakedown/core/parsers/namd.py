"""NAMD's log."""

from __future__ import annotations

import re

from shakedown.core.parsers.reading import Program, RunBuilder, every, first, last, line_with, whole

_TOTAL = 10  # The total energy's place after `ENERGY:`, unless a title says otherwise.


def _total_energy(text: str) -> str | None:
    titles, row = (last(r"^ETITLE:(.*)", text) or "").split(), (last(r"^ENERGY:(.*)", text) or "").split()
    place = titles.index("TOTAL") if "TOTAL" in titles else _TOTAL
    return row[place] if place < len(row) else None


def _record_rates(result: RunBuilder, text: str) -> None:
    """Its benchmark lines are from the first steps after the load is balanced, in either unit."""
    if found := re.findall(r"(?m)^Info: Benchmark time: .* s/step (\S+) (days/ns|ns/day)", text):
        value, unit = found[-1]
        if unit == "ns/day":
            result.add("benchmark_rate", value, unit, "higher")
        else:
            result.add("benchmark_time", value, unit, "lower")
    result.add("simulation_rate", last(r"^PERFORMANCE: .* averaging (\S+) ns/day", text), "ns/day", "higher")


def read(text: str) -> list[RunBuilder]:
    result = RunBuilder("namd", "ok")
    result.version = first(r"^Info: NAMD (\S+)", text) or ""
    if shape := re.search(r"Running on (\d{1,9}) processors, ([1-9]\d{0,8}) nodes", text):
        result.ranks = int(shape[2])  # Charm++ calls a process a node.
        result.threads = int(shape[1]) // result.ranks or None
    runs = [whole(each) or 0 for each in every(r"^TCL: (?:Running|Minimizing) for (\d+) steps", text)]
    result.describe(
        atoms=first(r"^Info: (\d+) ATOMS$", text),
        steps=str(sum(runs)) if runs else first(r"^Info: NUMBER OF STEPS +(\d+)", text),
    )
    elapsed = last(r"^WallClock: (\S+) +CPUTime", text)
    if fault := line_with(r"FATAL ERROR|^ERROR: (?:Atoms moving too fast|Constraint failure|Exiting)", text):
        result.fail(fault)
    elif elapsed is None:
        result.stop_short(text, "its WallClock line")
    else:
        result.need("time", elapsed, "s", "lower")
        _record_rates(result, text)
        energy = _total_energy(text)  # It prints nines for one that overflows.
        if energy and ("99999999.9999" in energy or not result.add("total_energy", energy, "kcal/mol", None)):
            result.judge(False, f"the total energy is {energy}")
    return [result]


PROGRAM = Program(read, opens=(r"Info: NAMD \S+ for ",))
