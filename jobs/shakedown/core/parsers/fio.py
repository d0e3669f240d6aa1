"""fio, in its normal, JSON or terse format: a result for each job, whose clones are added up."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from shakedown.core.parsers.reading import Program, RunBuilder, first, line_with, number
from shakedown.core.units import in_base

_DIRECTIONS = ("write", "read", "trim")
_DESCRIBED = r"[^:\n]{1,100}: \(g=\d+\): rw=.*"
_HEADING = re.compile(r"^(.{1,100}): \(groupid=(\d+), jobs=(\d+)\): err= *(\d+)", re.MULTILINE)
_RATES = re.compile(r"^(write|read|trim) ?: (.*)", re.MULTILINE)
_TERSE = re.compile(r"^([345]);fio-[^;\n]*;(.*)\n", re.MULTILINE)
_JSON_LINE = re.compile(r'".*|[][{}]+,?|-?[\d.]+,?')
_FAULT = r"verify: bad |verify failed at|^fio: (?:pid=\d+, err=|io_u error|failed to|.* not loadable)"
_OPTIONS = ("rw", "bs", "iodepth", "ioengine", "size", "numjobs")


class _Job(NamedTuple):
    name: str
    group: str
    error: str
    rates: dict[str, tuple[float | None, str, float | None]]  # By direction: bandwidth, its unit, and IOPS.
    options: dict[str, str]


def _from_json(text: str) -> Iterator[_Job]:
    lines = filter(_JSON_LINE.fullmatch, text.split("\n"))
    told: Any = json.JSONDecoder().raw_decode("{" + "\n".join(lines))[0]
    for job in told.get("jobs") or told["client_stats"]:
        given = {**told.get("global options", {}), **job.get("job options", {})}
        options = {name: str(given[name]) for name in _OPTIONS if name in given}
        if given:
            options["direct"] = str(given.get("direct") == "1").lower()
            options["sync"] = str(
                any(given.get(key, "0") != "0" for key in ("end_fsync", "fsync", "sync"))
            ).lower()
        rates = {
            way: (number(str(job[way]["bw"])), "KiB/s", number(str(job[way]["iops"])))
            for way in _DIRECTIONS
            if job.get(way, {}).get("io_bytes")
        }
        if job["jobname"] != "All clients":
            yield _Job(str(job["jobname"]), str(job["groupid"]), str(job["error"]), rates, options)


def _rates_in(line: str) -> tuple[float | None, str, float | None]:
    """Releases before 2.17 write `bw=`, and mean 1,024 by K."""
    bandwidth = re.search(r"\b(BW|bw)= *([\d.]+) ?([kKMGT]?)(i?B)/s", line)
    operations = re.search(r"(?i)\biops= *([\d.]+)([kM]?)", line)
    if not (bandwidth and operations and (iops := number(operations[1])) is not None):
        return None, "", None
    unit = bandwidth[3] + ("iB" if bandwidth[1] == "bw" and bandwidth[3] else bandwidth[4])
    return (
        number(bandwidth[2]),
        f"{unit}/s",
        round(iops * {"": 1, "k": 1e3, "m": 1e6}[operations[2].lower()], 6),
    )


def _from_normal(text: str) -> Iterator[_Job]:
    _, *fields = _HEADING.split(text.partition("Run status group")[0])
    for name, group, clones, error, body in zip(*(fields[place::5] for place in range(5))):
        line = first(rf"^{re.escape(name)}: \(g=\d+\): (.*)", text) or ""
        options = dict(re.findall(r"(rw|bs|ioengine|iodepth)=(?:\(R\) )?([\w.]+)", line)) | {
            "numjobs": clones
        }
        yield _Job(name, group, error, {way: _rates_in(rest) for way, rest in _RATES.findall(body)}, options)


def _from_terse(text: str) -> Iterator[_Job]:
    for version, line in _TERSE.findall(text):
        name, group, error, *fields = line.split(";")
        starts = {"read": 0, "write": 47 if version == "5" else 41}
        rates = {
            way: (number(fields[at + 1]), "KiB/s", number(fields[at + 2]))
            for way, at in starts.items()
            if fields[at] != "0"
        }
        yield _Job(name, group, error, rates, {})


def _jobs(text: str) -> list[_Job]:
    """None, unless the report is whole."""
    try:
        if text.startswith('"fio version"'):
            return list(_from_json(text))
        if "Run status group" in text:
            return list(_from_normal(text))
        return [] if re.match(_DESCRIBED, text) else list(_from_terse(text))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return []


def _result(clones: list[_Job]) -> RunBuilder:
    result = RunBuilder("fio", "ok")
    result.describe(
        job=clones[0].name, **clones[0].options | ({"numjobs": str(len(clones))} if clones[1:] else {})
    )
    for job in (job for job in clones if job.error != "0"):
        result.fail(f"its job {job.name} ended with error {job.error}")
    for way in _DIRECTIONS:
        rates = [job.rates[way] for job in clones if way in job.rates]
        known = [
            (rate * in_base(unit)[1], iops)
            for rate, unit, iops in rates
            if not (rate is None or iops is None)
        ]
        if len(known) < len(rates):
            result.fail(f"its {way} rate is no usable number")
        elif rates:
            unit, (bandwidth, operations) = rates[0][1], map(sum, zip(*known))
            result.need(f"{way}_bandwidth", f"{bandwidth / in_base(unit)[1]:.12g}", unit, "higher")
            result.need(f"{way}_iops", f"{operations:.12g}", "IOPS", "higher")
    if not result.measurements:
        result.fail("it neither wrote nor read")
    return result


def read(text: str) -> list[RunBuilder]:
    version = first(r"\bfio-(\d[\w.-]*)", text)
    if not version:  # Some of the jobs' descriptions, parted from the rest by another program's line.
        return []
    named: dict[tuple[str, str], list[_Job]] = {}
    for job in _jobs(text):
        named.setdefault((job.group, job.name), []).append(job)
    ending = RunBuilder("fio", "ok")
    if fault := line_with(_FAULT, text):
        ending.fail(fault)
    elif "terminating on signal" in text:
        ending.cut("a signal ended it")
    elif not named:
        ending.stop_short(text, "the end of its report")
    results = [_result(clones) for clones in named.values()] or [ending]
    for result in results:
        result.version = version
        result.end_like(ending)
    return results


PROGRAM = Program(
    read,
    opens=(rf'(?:"fio version" :|{_DESCRIBED}(?:\n(?:\.\.\.\n)?{_DESCRIBED})*)',),
    inner=(r"fio-\d", r"[345];fio-\d"),
)
