"""Users' patterns, on a run's output. One that backtracks without end is stopped."""

from __future__ import annotations

import contextlib
import math
import re
import signal
from collections import deque
from collections.abc import Iterator

LEAST_SECONDS, SECONDS_A_MEGABYTE = 3, 2  # Of CPU time, so that a busy or suspended node changes nothing.

_too_slow: set[str] = set()  # Each is waited for once, and not for each of a thousand nodes.


class TooSlow(Exception):
    def __init__(self, pattern: str) -> None:
        super().__init__(
            f"the pattern '{pattern}' takes too long on its output; "
            "remove any repeat inside a repeat, as in (\\S+\\s*)+, and any .* at its start"
        )


@contextlib.contextmanager
def _limited(pattern: str, text: str) -> Iterator[None]:
    def give_up(*_: object) -> None:
        _too_slow.add(pattern)
        raise TooSlow(pattern)

    if pattern in _too_slow:
        give_up()
    before = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, LEAST_SECONDS + SECONDS_A_MEGABYTE * len(text) / 1e6)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def first_match(pattern: str, text: str) -> re.Match[str] | None:
    with _limited(pattern, text):
        return re.search(pattern, text, re.MULTILINE)


def last_match(pattern: str, text: str) -> re.Match[str] | None:
    with _limited(pattern, text):
        return next(iter(deque(re.finditer(pattern, text, re.MULTILINE), 1)), None)


def number_in(match: re.Match[str] | None) -> float | None:
    try:
        number = float(re.sub("[dD]", "e", match[1])) if match else math.nan  # Fortran writes 1.5D+02.
    except (IndexError, ValueError, TypeError):
        return None
    return number if math.isfinite(number) else None
