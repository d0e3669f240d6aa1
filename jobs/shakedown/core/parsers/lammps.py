"""LAMMPS' log or screen output: a result for each `run` or `minimize` of the script."""

from __future__ import annotations

import re

from shakedown.core.parsers.reading import (
    Program,
    RunBuilder,
    count,
    first,
    is_numeric,
    last,
    line_with,
    slug,
)

_LOOP = re.compile(
    r"^ *Loop time of (\S+) on (\d{1,9}) procs(.*) for (\d+) steps with (\d+) atoms", re.MULTILINE
)
_RATES = {
    "timesteps/s": "step_rate",
    "ns/day": "simulation_rate",
    "tau/day": "simulation_rate",
    **{f"{prefix}atom-step/s": "atom_step_rate" for prefix in ("", "k", "M", "G")},
}
_ENERGY_UNITS = {"lj": "epsilon", "real": "kcal/mol", "metal": "eV"}
_OLD_SPELLINGS = {"kspce": "kspace", "outpt": "output"}


def _final_state(text: str) -> dict[str, str]:
    """The last thermodynamic output, in either of its layouts."""
    state: dict[str, str] = {}
    names: list[str] = []
    for line in text.split("\n"):
        fields = line.split()
        if fields[:1] == ["Step"] and "=" not in fields:
            names = fields
        elif names and len(fields) == len(names) and all(map(is_numeric, fields)):
            state = dict(zip(names, fields))
        elif len(fields) % 3 == 0 and set(fields[1::3]) == {"="} and all(map(is_numeric, fields[2::3])):
            state.update(zip(fields[::3], fields[2::3]))
    return state


def _read_loop(loop: re.Match[str], before: str, after: str, style: str | None) -> RunBuilder:
    result = RunBuilder("lammps", "ok", ranks=int(loop[2]))
    result.threads = count(" x ", loop[3] + after, " OpenMP")
    result.ranks = count(r"\(", loop[3], " MPI") or count(" with ", after, " MPI tasks") or result.ranks
    result.describe(atoms=loop[5], steps=loop[4])
    result.need("time", loop[1], "s", "lower")
    for rate in (first(r"^ *Performance:(.*)\n", after) or "").split(","):
        value, _, unit = rate.strip().partition(" ")
        if unit in _RATES:
            result.add(_RATES[unit], value, unit, "higher")
    # Means over ranks add up to the loop time; maxima would not.
    sections = re.findall(r"^ *(\w+) *\|[^|\n]*\| *(\S+) *\|[^|\n]*\|[^|\n]*\|", after, re.MULTILINE)
    for name, seconds in sections or re.findall(r"^ *(\w+) +time \(%\) = (\S+) ", after, re.MULTILINE):
        if slug(name) not in result.phases and name != "Reduce":
            result.phase(_OLD_SPELLINGS.get(slug(name), slug(name)), seconds)
    state = _final_state(before)
    for name in ("Temp", "TotEng", "PotEng", "E_pair", "Press"):
        if re.search("nan|inf", state.get(name, ""), re.IGNORECASE):
            result.judge(False, f"{name} ended at {state[name]}")
    if style in _ENERGY_UNITS:
        result.add("total_energy", state.get("TotEng"), _ENERGY_UNITS[style], None)
    if "WARNING: Lost atoms" in before:
        result.flags["lost-atoms"] = "LAMMPS warned that it lost atoms."
    return result


def _finished(text: str, tail: str) -> bool:
    """Releases before August 2015 print no last line, so there the last run's statistics must be whole."""
    if "Total wall time" in tail:
        return True
    is_old = (count(r"LAMMPS \(\d+ \w+ ", text) or 0) < 2016 and "time (%) =" in tail
    return is_old and "Dangerous builds" in tail and not re.search("Memory usage per|Setting up", tail)


def read(text: str) -> list[RunBuilder]:
    loops = list(_LOOP.finditer(text))
    edges = [0, *(loop.end() for loop in loops), len(text)]
    style = last(r"^ *(?:Unit style *:|units) +(\w+)", text)
    results = [
        _read_loop(loop, text[edges[index] : loop.start()], text[loop.end() : edges[index + 2]], style)
        for index, loop in enumerate(loops)
    ] or [RunBuilder("lammps", "ok")]
    tail = text[edges[-2] :]
    ending = RunBuilder("", "ok")
    if error := line_with(r"^ *ERROR(?: on proc \d+)?: ", tail.partition("Total wall time")[0]):
        ending.fail(error)
    elif not _finished(text, tail):
        ending.stop_short(tail, "its total wall time")
    elif not loops:
        ending.fail("its script has no run")
    version = first(r"LAMMPS \((.*)\)", text) or ""
    for stage, result in enumerate(results, 1):
        result.version = version
        result.describe(stage=str(stage))
        result.end_like(ending)
    return results


PROGRAM = Program(
    read,
    opens=(r"LAMMPS \(\d+ \w+ \d{4}",),
    inner=(r"Loop time of \S+ on \d+ procs",),
    closes=r"Total wall time: ",
)
