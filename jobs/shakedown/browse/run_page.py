"""One run, in the terminal."""

from collections.abc import Iterator

from shakedown.core import amendments, formatting, hostlist, results, terminal
from shakedown.core.campaign import Campaign, read_attempt
from shakedown.core.counters import COUNTERS, wording
from shakedown.core.schema import Measurement, Run, RunResult
from shakedown.node.run_faults import quotation

LAST_LINES = 30


def value(measured: Measurement) -> str:
    return f"{formatting.number(measured['value'], 6)} {measured['unit']}".strip()


def section(title: str, lines: list[str]) -> list[str]:
    return ["", f"{title}:", *lines] if lines else []


def table(rows: list[tuple[str, ...]]) -> list[str]:
    return terminal.columns(rows, indent="  ", shrink=len(rows[0]) - 1) if rows else []


def verdict(record: RunResult, quoted: str) -> list[str]:
    reason = record.get("reason")
    said = terminal.paragraph(record["status"] + (f": {reason}" if reason else ""), hanging="  ")
    return [*said, *([f"  > {quoted}"] if quoted else [])]


def proofs(record: RunResult) -> list[str]:
    claims: list[tuple[str, ...]] = [(c["claim"], c["verdict"], c["detail"]) for c in record.get("proof", ())]
    return section("Proofs", table(claims)) + section("Flags", table(list(record.get("flags", {}).items())))


def check(record: RunResult) -> list[tuple[str, ...]]:
    found = record.get("check")
    return [("check", "passed" if found["passed"] else "failed", found["detail"])] if found else []


def _facts(run: Run) -> Iterator[str]:
    if "started" in run:
        yield f"{formatting.minute(run['started'])}, for {formatting.duration(run.get('seconds', 0))}"
    if shape := run.get("shape"):
        yield f"{formatting.count(shape['ranks'], 'rank')} of {formatting.count(shape['threads'], 'thread')}"
    if run.get("hosts"):
        yield f"on {hostlist.fold(run['hosts'])}"
    if run["block"]:
        yield f"block {run['block']}" + (f", job {run['job']}" if "job" in run else "")
    if run.get("profiled"):
        yield "under the profiler"


def _amended(campaign: Campaign, run: Run) -> Iterator[str]:
    amended, key = campaign.amendments, amendments.key_of(run)
    if key in amended.exclusions:
        yield f"Excluded by hand: {amended.exclusions[key]}"
    if key in amended.readings:
        path = next(each.path for each in campaign.attempts if any(other is run for other in each.runs))
        first = next(each for each in read_attempt(path).runs if amendments.key_of(each) == key)
        found = [f"{each['metric']} {value(each)}" for each in results.headlines(first["measurements"])]
        yield f"As first read, it was {first['status']}: {first.get('reason') or formatting.series(found)}"
    for note in amended.notes:
        if note.run == run["run"]:
            yield f"Note, {formatting.day(note.time)}: {note.text}"


def _results(run: Run) -> list[str]:
    rows: list[tuple[str, ...]] = [
        (m["metric"], value(m), "") for m in results.headlines(run["measurements"])
    ]
    curves = formatting.series(dict.fromkeys(m["metric"] for m in run["measurements"] if m.get("at")))
    more = [f"  `shakedown export` has the points of {curves}."] if curves else []
    return table(rows + check(run)) + more


def page(campaign: Campaign, run: Run) -> Iterator[str]:
    yield f"{run['run']}: {formatting.labelled(run['workload'], run['factors'])}"
    yield from terminal.paragraph("; ".join(_facts(run)))
    yield from verdict(run, quotation(campaign, run))
    yield from (line for text in _amended(campaign, run) for line in terminal.paragraph(text, hanging="  "))
    yield from section("Results" if results.is_ok(run) else "Results, which don't count", _results(run))
    yield from proofs(run)
    counters = [
        (counter.label, wording.text(total, counter.unit))
        for name, counter in COUNTERS.items()
        if (total := run.get("counters", {}).get(name))
    ]
    yield from section(
        "Counters, apart from those at zero", terminal.columns(counters, right={1}, indent="  ")
    )
    yield from section("Command", [f"  {run['command']}"] if "command" in run else [])
    printed = campaign.printed(run).expandtabs().splitlines()
    whole = f"Output, the last {LAST_LINES} of {len(printed):,} lines (--output gives all)"
    yield from section(whole if printed[LAST_LINES:] else "Output", [f"  {x}" for x in printed[-LAST_LINES:]])
