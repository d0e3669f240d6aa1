"""IOR: a result for each of its tests."""

from __future__ import annotations

import re
from statistics import fmean

from shakedown.core.parsers.reading import Program, RunBuilder, count, every, first, line_with, number

_TEST = re.compile(r"^(?:TestID +: |Test )(\d{1,9})(?: started:.*)?$", re.MULTILINE)
_FAULT = r"^(?:ior )?ERROR[: ]|\*\* error \*\*|[Ii]ncorrect data on (?:read|write)|FAILED comparison"
_ACCESSES = ("write", "read")
_PROBLEM = {
    "api": "api",
    "access": "access",
    "transfer": "xfersize",
    "block": "blocksize",
    "segments": "segments",
}


def _option(name: str, text: str) -> str | None:
    return first(rf"^{name} +[:=] (\S.*)", text)


def _has(command: list[str], letter: str, *spelt_out: str) -> bool:
    return any(
        re.fullmatch(rf"-[BCEFKQRWYZcegkqrvwxz]*{letter}[BCEFKQRWYZcegkqrvwxz]*", word) or word in spelt_out
        for word in command
    )


def _summary(text: str) -> dict[tuple[str, str], dict[str, str]]:
    """Its rows, by test and access."""
    table = text.partition("Summary of all tests:")[2]
    headings = (first(r"^(Operation .*)", table) or "").split()
    rows = (dict(zip(headings, row.split())) for row in every(r"^((?:write|read) .*)\n", table))
    return {(row.get("Test#", ""), row["Operation"]): row for row in rows if row}


def _describe(result: RunBuilder, test: str, command: list[str]) -> None:
    result.ranks = count("^(?:tasks|clients) +[:=] ", test)
    result.describe(**{name: _option(key, test) for name, key in _PROBLEM.items()})
    per_node = count("^clients per node +: ", test) or count(r"^clients += \d+ \(", test)
    is_shifted = "constant task offset" in test and 0 < (per_node or 0) < (result.ranks or 0)
    syncs = _has(command, "e", "fsync=1")
    result.describe(
        sync=str(syncs).lower(),
        direct=str(_has(command, "B", "--posix.odirect", "useO_DIRECT=1")).lower(),
        reader="another node" if is_shifted else "the same node",
    )


def _read_test(name: str, test: str, whole: str, command: list[str]) -> RunBuilder:
    result, summary = RunBuilder("ior", "ok"), _summary(whole)
    result.version = first(r"^IOR-([^\s:]+)", whole) or ""
    _describe(result, test, command)
    if "fsync() only available" in whole:
        result.describe(sync="false")
    body = test.partition("Summary of all tests:")[0]
    rows = {access: every(rf"^{access} +(\S+)(?: +\S+){{6,9}} +\d+\n", body) for access in _ACCESSES}
    # Inside IO500 it prints no last lines, and does one access once.
    is_embedded = any("stoneWallingStatusFile" in word for word in command) and any(rows.values())
    if fault := line_with(_FAULT, whole):
        result.fail(fault)
    elif not (is_embedded or re.search(r"^(?:Run f|F)inished *:", whole, re.MULTILINE)):
        result.stop_short(whole, "its last line")
    else:
        for access in _ACCESSES:
            row, rates = summary.get((name, access), {}), [number(each) for each in rows[access]]
            if None in rates:
                result.fail(f"a rate of its {access}s is no usable number")
            known = [rate for rate in rates if rate is not None]
            best = first(rf"^Max {access.title()}: +(\S+) MiB", body) or row.get("Max(MiB)")
            if best or known:
                result.need(f"{access}_bandwidth", best or str(max(known)), "MiB/s", "higher")
                mean = row.get("Mean(MiB)") or (str(fmean(known)) if known else None)
                result.add(f"{access}_bandwidth_mean", mean, "MiB/s", "higher")
        if not result.measurements:
            result.fail("it neither wrote nor read")
    return result


def read(text: str) -> list[RunBuilder]:
    command = (first(r"^Command line[^:]*: (.*)", text) or "").replace("'", "").split()
    starts = list(_TEST.finditer(text))
    ends = [*(each.start() for each in starts[1:]), len(text)]
    tests = [(each[1], text[each.start() : end]) for each, end in zip(starts, ends)] or [("0", text)]
    return [_read_test(name, test, text, command) for name, test in tests]


PROGRAM = Program(read, opens=(r"IOR-\d\S*: MPI Coordinated Test",))
