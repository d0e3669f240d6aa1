"""Benchmark output, as results. A parser takes text, and returns each execution that it finds there."""

from __future__ import annotations

from collections.abc import Callable

from shakedown.core.parsers import native
from shakedown.core.parsers.base import Parsed

PARSERS: dict[str, Callable[[str], list[Parsed]]] = {
    "shakedown": native.parse,
}
