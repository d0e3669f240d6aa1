"""Numbers, sizes and lists as they are written for people."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

TIMES = "\N{MULTIPLICATION SIGN}"
MINUS = "\N{MINUS SIGN}"
ABSENT = "\N{EN DASH}"

_DIGITS = re.compile(r"(\d{1,18}(?:\.\d{1,18})?)", re.ASCII)


def number(value: float | None, digits: int = 4) -> str:
    """At most `digits` significant figures, except that a whole part is written out."""
    if value is None or not math.isfinite(value):
        return ABSENT
    size = abs(value)
    if size == 0:
        return "0"
    if not 1e-4 <= size < 1e9:
        text = re.sub(r"e\+?(-?)0*", r"e\1", f"{value:.{digits}g}")
    else:
        text = f"{value:,.{max(0, digits - 1 - math.floor(math.log10(size)))}f}"
        text = text.rstrip("0").rstrip(".") if "." in text else text
    return text.replace("-", MINUS)


def ratio(value: float | None) -> str:
    if value is None or not math.isfinite(value):
        return ABSENT
    if not 0.1 <= value < 1000:
        return number(value, 3)
    return f"{value:.{3 if value < 1.1 else 2 if value < 10 else 1}f}"


def percent(value: float | None, signed: bool = False) -> str:
    """`value` is already in per cent."""
    if value is None or not math.isfinite(value):
        return ABSENT
    places = 0 if abs(value) >= 99.95 else 2 if signed and abs(value) < 9.995 else 1
    return f"{value:{'+' if signed else ''},.{places}f}%".replace("-", MINUS)


def size(count: float) -> str:
    """Bytes, in binary multiples."""
    for unit in ("B", "KiB", "MiB", "GiB", "TiB"):
        if abs(count) < 1024:
            return f"{number(count, 3)} {unit}"
        count /= 1024
    return f"{number(count, 3)} PiB"


def duration(seconds: float) -> str:
    for unit, length in (("s", 1.0), ("ms", 1e-3), ("us", 1e-6)):
        if abs(seconds) >= 0.9995 * length:
            return f"{number(seconds / length, 3)} {unit}"
    return f"{number(seconds / 1e-9, 3)} ns" if seconds else "0 s"


def compact(value: float) -> str:
    """For an axis, where 2M must fit and 2,000,000 would not."""
    for factor, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M")):
        if factor <= abs(value) < 1000 * factor:
            return number(value / factor, 6) + suffix
    return number(value, 6)


def count(how_many: int, noun: str, plural: str = "") -> str:
    return f"{how_many:,} {noun if how_many == 1 else plural or noun + 's'}"


def series(items: Iterable[str], most: int = 4) -> str:
    """Such as "a, b and c", or "a, b and 7 more"."""
    names = list(items)
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def levels(factors: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={level}" for name, level in factors.items())


@lru_cache(maxsize=4096)
def _coordinate(name: str, value: float | str) -> str:
    if isinstance(value, str):
        return f"{name}={value}"
    return size(value) if name == "bytes" else f"{name}={number(value, 9)}"


def point(at: Mapping[str, float | str]) -> str:
    """A point of a curve: "4 KiB, pairs=2"."""
    return ", ".join(_coordinate(name, value) for name, value in at.items())


def axis(metric: str, unit: str, better: str | None = None) -> str:
    return (
        metric
        + (f" ({unit})" if unit not in ("", "1", metric) else "")
        + (f", {better} is better" if better else "")
    )


def natural(text: str) -> list[tuple[float, str]]:
    """A sort key under which node9 comes before node10."""
    parts = _DIGITS.split(text)
    return [(float(part), "") if index % 2 else (0, part) for index, part in enumerate(parts)]
