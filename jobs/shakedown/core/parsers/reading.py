"""What the parsers of other people's programs share: reading numbers, building runs, spotting crashes.

Patterns here and in the parsers match within a line (`[ ]`, not `\\s`), so that none can take a number
from the next line or slow down on a long run of blank ones.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

from shakedown.core.parsers.base import Parsed
from shakedown.core.schema import Better, Measurement

UNCONVERGED = {"unconverged": "Its last SCF did not converge, as when a benchmark fixes the number of steps."}
COUNT = r"(\d{1,18})\b"

_NUMBER = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eEdD][-+]?\d+)?", re.ASCII)
_NOT_FINITE = re.compile(r"[-+]?(?:nan|inf|infinity)|\*{3,}", re.IGNORECASE)
_CANCELLED = re.compile(r"CANCELLED AT|DUE TO TIME LIMIT|job killed: walltime|TERM_RUNLIMIT")
_CRASHED = re.compile(
    r"UCX +(?:ERROR|FATAL)|Segmentation fault|Bus error|MPI_ABORT|MPI_Abort|Fatal error in P?MPI_"
    r"|An error occurred in MPI_|BAD TERMINATION|Process received signal|Caught signal|forrtl: severe"
    r"|exited on signal|exited with non-zero status|srun: error: .{0,200}tasks? \d|oom[-_]kill"
)


@dataclass
class RunBuilder(Parsed):
    """A run that a parser fills in. Its status only worsens: from ok to truncated, and from there to failed."""

    def add(
        self, metric: str, token: str | None, unit: str, better: Better | None, size: int | None = None
    ) -> bool:
        """Record a metric, unless its value is missing or is not a finite number. Returns whether it did."""
        value = number(token)
        if value is None or (better and value < 0):
            return False
        measurement: Measurement = {"metric": metric, "value": value, "unit": unit}
        if better:
            measurement["better"] = better
        if size is not None:
            measurement["at"] = {"bytes": size}
        self.measurements.append(measurement)
        return True

    def need(self, metric: str, token: str | None, unit: str, better: Better | None) -> None:
        """Record a metric that every finished run prints. Without it, the run is truncated or failed."""
        if not self.add(metric, token, unit, better):
            if token is None:
                self.cut(f"its output has no {metric}")
            else:
                self.fail(f"its {metric} is '{token[:40]}', which is no usable number")

    def phase(self, name: str, token: str | None) -> None:
        seconds = number(token)
        if seconds is not None and seconds >= 0:
            self.phases[name] = seconds

    def describe(self, **parameters: str | None) -> None:
        self.parameters.update({name: value for name, value in parameters.items() if value})

    def fail(self, reason: str) -> None:
        if self.status != "failed":
            self.status, self.reason = "failed", reason

    def cut(self, reason: str) -> None:
        if self.status == "ok":
            self.status, self.reason = "truncated", reason

    def end_like(self, execution: RunBuilder) -> None:
        """Take on the failure or truncation of the execution that this run is part of."""
        if execution.status != "ok":
            (self.fail if execution.status == "failed" else self.cut)(execution.reason)

    def judge(self, passed: bool, detail: str) -> None:
        self.check = {"passed": passed, "detail": detail}
        if not passed:
            self.fail(f"wrong answer: {detail}")

    def stop_short(self, text: str, missing: str) -> None:
        """The program never finished: it failed if `text` shows a crash, and is otherwise cut off."""
        if crash := crash_in(text):
            self.fail(f"it crashed before {missing}: {crash}")
        else:
            self.cut(
                f"{'its job was cancelled' if was_cancelled(text) else 'its output stops'} before {missing}"
            )


@dataclass(frozen=True)
class Program:
    """How to find one program's output in a log, and how to read it. Patterns match at a line's start."""

    read: Callable[[str], list[RunBuilder]]
    opens: tuple[str, ...]  # Its opening lines, in the order printed. A repeated one begins a new execution.
    inner: tuple[str, ...] = ()  # Later lines, which begin an execution if its opening lines are missing.
    closes: str = ""  # Its last line.
    # Given another program's name and this one's latest matched line: is that program's output part of this?
    embeds: Callable[[str, str], bool] = lambda _program, _mark: False


def number(token: str | None) -> float | None:
    """A finite number as C or Fortran prints it, or None."""
    if token is None or not _NUMBER.fullmatch(token):
        return None
    value = float(token.lower().replace("d", "e"))
    return value if math.isfinite(value) else None


def is_numeric(token: str) -> bool:
    """Whether a token is a number, or what a program prints in place of one: nan, inf or asterisks."""
    return bool(_NUMBER.fullmatch(token) or _NOT_FINITE.fullmatch(token))


def first(pattern: str, text: str) -> str | None:
    match = re.search(pattern, text, re.MULTILINE)
    return match[1] if match else None


def every(pattern: str, text: str) -> list[str]:
    return [match[1] for match in re.finditer(pattern, text, re.MULTILINE)]


def last(pattern: str, text: str) -> str | None:
    found = every(pattern, text)
    return found[-1] if found else None


def count(before: str, text: str, after: str = "") -> int | None:
    """The first whole number between two patterns."""
    found = first(before + COUNT + after, text)
    return int(found) if found else None


def line_with(pattern: str | re.Pattern[str], text: str) -> str | None:
    """The first line that holds a pattern, tidied for quoting."""
    match = (re.compile(pattern, re.MULTILINE) if isinstance(pattern, str) else pattern).search(text)
    if not match:
        return None
    start = text.rfind("\n", 0, match.start()) + 1
    return " ".join(text[start : start + 200].split("\n")[0].split())


def was_cancelled(text: str) -> bool:
    return bool(_CANCELLED.search(text))


def crash_in(text: str) -> str | None:
    """The line that shows a crash. Errors after a cancellation are caused by it, and don't count."""
    return line_with(_CRASHED, _CANCELLED.split(text, maxsplit=1)[0])


def grid(*sides: str | None) -> str | None:
    return "x".join(filter(None, sides)) or None


def slug(words: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", words.lower()).strip("_")


def entry(text: str, section: str, key: str) -> str | None:
    """A value from a Mantevo-style report: the first `key: value` or `...::key=value` after a heading.

    The line must be whole, since a number that is cut short is still a number.
    """
    heading = re.search(rf"^ *{section}", text, re.MULTILINE)
    return first(rf"(?:^ *|::){key} *[:=]+ *(\S+)\n", text[heading.start() :]) if heading else None


def whole(token: str | None) -> int | None:
    return int(token) if token and re.fullmatch(COUNT, token) else None
