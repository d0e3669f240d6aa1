"""Each metric and the check, with the line that gave it or the lines that nearly did."""

from collections.abc import Iterator

from shakedown.browse import run_page
from shakedown.core import results, terminal
from shakedown.core.model.workload import WorkloadDict
from shakedown.core.run import patterns
from shakedown.core.schema import RunResult
from shakedown.tryout.nearest import LONGEST_LINE, nearest_lines


def _quoted(lines: list[str], index: int) -> str:
    line = lines[index].strip().expandtabs()
    return f"    line {index + 1:,}: {line[:LONGEST_LINE]}{'...' * (len(line) > LONGEST_LINE)}"


def _evidence(pattern: str, output: str, wants_number: bool) -> Iterator[str]:
    lines = output.split("\n")
    try:
        match = patterns.last_match(pattern, output)
    except patterns.TooSlow:
        yield f"    '{pattern}' takes too long"
        return
    if match:
        yield _quoted(lines, output.count("\n", 0, max(match.start(1 if wants_number else 0), match.start())))
        if wants_number and patterns.number_in(match) is None:
            yield f"    its ( ) caught '{(match[1] or '')[:60]}', which is no number"
    elif near := nearest_lines(pattern, lines):
        yield f"    '{pattern}' matches nothing. The nearest lines:"
        yield from (_quoted(lines, index) for index in near)
    else:
        yield f"    '{pattern}' matches nothing, and no line is like it"


def lines(workload: WorkloadDict, record: RunResult, output: str) -> Iterator[str]:
    found = {each["metric"]: each for each in results.headlines(record["measurements"])}
    for name in dict.fromkeys([*workload["metrics"], *found]):
        rule = workload["metrics"].get(name)
        measured = found.get(name) or (rule and results.find(record["measurements"], name, rule["at"]))
        shown = run_page.value(measured) if measured else "not found"
        if rule and rule["pattern"]:
            yield f"  {name}: {shown}" + ", the median of the nodes" * ("alone" in record and bool(measured))
            yield from _evidence(rule["pattern"], output, wants_number=True)
        else:
            yield f"  {name}: {shown}, by the parser `{workload['parser']}`"
    for _, verdict, detail in run_page.check(record):
        yield from terminal.paragraph(f"check {verdict}: {detail}", "  ", "  ")
    if (check := workload["check"]) and check["pattern"]:
        yield from _evidence(check["pattern"], output, check["value"] is not None and not check["metric"])
    elif "check" not in record and record["status"] == "ok":
        yield "  no check: a wrong answer would count. Add `check` to the workload."
