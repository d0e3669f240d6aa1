"""mdtest: a result for each count of tasks that it ran with."""

from __future__ import annotations

import re

from shakedown.core.parsers.reading import Program, RunBuilder, first, line_with, number, slug

_PART = re.compile(r"^(\d{1,9}) tasks, (\d+) (?:files|directories)", re.MULTILINE)
_ROW = re.compile(r"^((?:Directory|File|Tree) [a-z]+) *:? +\S+ +\S+ +(\S+) +\S+$", re.MULTILINE)
_FAULT = (
    r"FAILED in |^ERROR: |(?:WARNING|ERROR).{0,40}[Uu]nable to |verifying the data.* error|Error verifying"
)


def _record_rates(result: RunBuilder, part: str) -> None:
    """Means over its iterations. It gives zero for what it didn't run, and 4.1 heads its times "ops/sec" too."""
    rates = next((table for table in part.split("SUMMARY")[1:] if not table.startswith(" time")), "")
    for name, mean in _ROW.findall(rates):
        if number(mean) != 0:
            result.need(slug(name), mean, "ops/s", "higher")
    if not result.measurements:
        result.fail("it has no table of rates")


def read(text: str) -> list[RunBuilder]:
    command = (first(r"^Command line used: (.*)", text) or "").replace("'", "").replace('"', "").split()
    ending = RunBuilder("", "ok")
    if fault := line_with(_FAULT, text):
        ending.fail(fault)
    elif "-- finished at" not in text:
        ending.stop_short(text, "its last line")
    _, *fields = _PART.split(text)
    results = []
    for tasks, items, part in list(zip(fields[::3], fields[1::3], fields[2::3])) or [("0", "", text)]:
        result = RunBuilder(
            "mdtest", "ok", ranks=int(tasks) or None, version=first(r"^mdtest-(\S+)", text) or ""
        )
        result.describe(items=items, directories="private" if "-u" in command else "shared")
        result.end_like(ending)
        if result.status == "ok":
            _record_rates(result, part)
        results.append(result)
    return results


PROGRAM = Program(read, opens=(r"mdtest-\d\S* was launched with",))
