"""HPL, Netlib's or a vendor's: a result for each solve, with its residual check."""

from __future__ import annotations

import re

from shakedown.core.parsers.reading import Program, RunBuilder, count, first, line_with, number

_HEADER = r"T/V +(?:\S+ +)?N +NB +P +Q +Time +Gflops"
_SOLVE = re.compile(
    r"^ *(W[RC]\S*) +(?:\S+ +)?(\d{1,12}) +(\d+) +(\d{1,6}) +(\d{1,6}) +([^\s(]+) +([^\s(]+)(?: *\(.*\))?\n",
    re.MULTILINE,
)
_RESIDUAL = re.compile(r"^ *\|\|Ax-b\|\|.*= *(\S+) +\.{2,} *(PASSED|FAILED)", re.MULTILINE)


def _read_solve(row: re.Match[str], after: str) -> RunBuilder:
    variant, order, block_size, rows, columns, seconds, rate = row.groups()
    result = RunBuilder("hpl", "ok", ranks=int(rows) * int(columns))
    result.describe(n=order, nb=block_size, grid=f"{rows}x{columns}", variant=variant)
    if residuals := _RESIDUAL.findall(after):
        wrong = [value for value, verdict in residuals if verdict == "FAILED" or number(value) is None]
        result.judge(not wrong, f"scaled residual {(wrong or residuals[0])[0]}")
    result.need("performance", rate, "Gflop/s", "higher")
    result.need("time", seconds, "s", "lower")
    return result


def read(text: str) -> list[RunBuilder]:
    body, finished, _ = text.partition("End of Tests")
    rows = list(_SOLVE.finditer(body))
    ends = [row.start() for row in rows[1:]] + [len(body)]
    results = [_read_solve(row, body[row.end() : end]) for row, end in zip(rows, ends)]
    failures = count("^ *", body, " tests completed and failed") or 0
    unexplained = failures > sum(result.status == "failed" for result in results)
    for result in results:
        if result.check is None and unexplained:
            result.judge(False, f"HPL counts {failures} failed residual checks")
        elif result.check is None and finished:
            result.flags["unchecked"] = (
                "HPL made no residual check, so nothing shows that its answer was right."
            )
    if line_with("HPL ERROR", body):
        cause = first(r">>> *(.*) <<<", body) or "see its output"
        results.append(RunBuilder("hpl", "failed", f"HPL ERROR: {cause}"))
    elif not results:
        results.append(
            RunBuilder("hpl", "failed", "it solved nothing") if finished else RunBuilder("hpl", "ok")
        )
    version = first(r"HPLinpack (\S+)", text) or ""
    ending = RunBuilder("", "ok")
    if not finished:
        ending.stop_short(body, "'End of Tests'")
    for result in results:
        result.version = version
        result.end_like(ending)
    return results


PROGRAM = Program(
    read, opens=(r"HPLinpack \d",), inner=(_HEADER, r".{0,200}HPL ERROR from process"), closes=r"End of Tests"
)
