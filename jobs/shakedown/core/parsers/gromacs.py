"""GROMACS' mdrun: its log, or what it prints."""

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

_COLUMN = 15  # Characters, in the table of energies.
_FAULT = (
    r"^(?:Fatal error|Error in user input|Inconsistency in user input|Assertion failed|Internal error).*:$"
)
_STOPPED = r"^Received the \w+ signal|Run time exceeded .* will terminate"


def _last_energy(text: str, name: str) -> str | None:
    """At the last step. Names hold spaces, so the column is counted from the line's end."""
    steps = text.partition("A V E R A G E S")[0]
    heading, found, below = steps.rpartition(name)
    if not (found and "Energies (kJ/mol)" in heading):
        return None
    rest, *lines = below.split("\n", 12)
    rows = (words for words in map(str.split, lines) if words and all(map(is_numeric, words)))
    row, from_end = next(rows, []), round(len(rest) / _COLUMN) + 1
    return row[-from_end] if from_end <= len(row) else None


def _record_phases(result: RunBuilder, text: str) -> None:
    """A starred row is of the ranks that do only PME, which work beside the others."""
    table = re.split(r"(?m)^Total ", text.partition("T I M E   A C C O U N T I N G")[2])[0]
    for name, seconds in re.findall(
        r"(?m)^([A-Z][^*\n]{2,24}?) +(?:\d+ +){0,3}([\d.]+) +[\d.]+ +[\d.]+$", table
    ):
        result.phase(slug(name), seconds)


def read(text: str) -> list[RunBuilder]:
    result = RunBuilder("gromacs", "ok")
    result.version = first(r"mdrun\w*, (?:VERSION )?(\S+)", text) or ""
    result.ranks = count("^Using ", text, " MPI (?:process|thread)")
    result.threads = count("^Using ", text, " OpenMP thread")
    result.describe(
        atoms=first(r"^There are: (\d+) Atoms", text),
        steps=last(r"^(?:nsteps +=|Overriding nsteps with value passed on the command line:) (\d+)", text),
        timed_from=last(r"^step (\d+): resetting all time", text),
    )
    rate = last(r"^Performance: +(\S+) .*\n", text)
    if fault := re.search(_FAULT + r"\n(.*)", text, re.MULTILINE):
        result.fail(" ".join(fault[0].split())[:200])
    elif stop := line_with(_STOPPED, text):
        result.cut(f"it stopped early: {stop}")
    elif rate is None and "Finished mdrun" in text:
        result.fail("it gives no performance, as after a minimization")
    elif rate is None:
        result.stop_short(text, "its performance")
    else:
        result.need("time", last(r"^Time: +\S+ +(\S+) ", text), "s", "lower")
        result.need("simulation_rate", rate, "ns/day", "higher")
        _record_phases(result, text)
        energy = _last_energy(text, "Total Energy")
        if energy and not result.add("total_energy", energy, "kJ/mol", None):
            result.judge(False, f"the total energy is {energy}")
    return [result]


PROGRAM = Program(read, opens=(r":-\) +GROMACS - (?:gmx\w* )?mdrun",), closes="Finished mdrun")
