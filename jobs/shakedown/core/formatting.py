"""How numbers, plurals, lists and levels are written for people, in the terminal and the report alike.

A negative number gets a true minus sign, which `terminal` prints as a hyphen.
"""

from __future__ import annotations

import math
import re
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache

TIMES = "\N{MULTIPLICATION SIGN}"
MINUS = "\N{MINUS SIGN}"
ABSENT = "\N{EN DASH}"

_DIGITS = re.compile(r"(\d{1,18}(?:\.\d{1,18})?)", re.ASCII)
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~#$!@]")


def number(value: float | None, digits: int = 4) -> str:
    """At most `digits` significant digits, except that a whole part is written out."""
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
    """Such as 0.987, 1.023, 2.79 or 31.4: three decimals near 1, where a margin of 2% is judged."""
    if value is None or not math.isfinite(value):
        return ABSENT
    if not 0.1 <= value < 1000:
        return number(value, 3)
    return f"{value:.{3 if value < 1.1 else 2 if value < 10 else 1}f}"


def interval(low: float | None, high: float | None) -> str:
    """The interval of a ratio: "1.020 to 1.31"."""
    return ABSENT if low is None or high is None else f"{ratio(low)} to {ratio(high)}"


def percent(value: float | None, signed: bool = False) -> str:
    """A measured percentage, such as "37.4%". `value` is already in per cent."""
    if value is None or not math.isfinite(value):
        return ABSENT
    places = 0 if abs(value) >= 99.95 else 2 if signed and abs(value) < 9.995 else 1
    return f"{value:{'+' if signed else ''},.{places}f}%".replace("-", MINUS)


def share(fraction: float, digits: int = 2) -> str:
    """A fraction as a round percentage for a sentence: "37%" or "2.5%". Give a user's own setting 6 digits."""
    return f"{number(100 * fraction, digits)}%"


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


def span(seconds: float) -> str:
    """A time to wait: "40 s", "12 min", "3.5 h" or "4 days"."""
    for unit, length, least in (("days", 86400, 2), ("h", 3600, 1.5), ("min", 60, 1)):
        if seconds >= least * length:
            return f"{number(seconds / length, 2)} {unit}"
    return f"{math.ceil(seconds)} s"


def day(moment: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(moment))


def minute(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))


def compact(value: float) -> str:
    """For an axis, where 2M must fit and 2,000,000 would not."""
    for factor, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M")):
        if factor <= abs(value) < 1000 * factor:
            return number(value / factor, 6) + suffix
    return number(value, 6)


def plural(how_many: float, one: str, many: str = "") -> str:
    """The form of a word that goes with a count: plural(n, "job") or plural(n, "is", "are")."""
    return one if how_many == 1 else many or one + "s"


def count(how_many: int, noun: str, many: str = "") -> str:
    """Such as "1 rank" or "1,024 ranks". `many` is a plural that is not the noun and an s."""
    return f"{how_many:,} {plural(how_many, noun, many)}"


def tally(counts: Iterable[tuple[str, int]]) -> str:
    """Such as "12 ok, 1 failed", in the order given. A count of zero is left out."""
    return ", ".join(f"{how_many:,} {what}" for what, how_many in counts if how_many)


def series(items: Iterable[str], most: int = 4, last: str = " and ") -> str:
    """A list for a sentence, "a, b and c", which names `most` items at most: "a, b, c, d and 7 more".

    `last` stands before the last item of a list that is whole.
    """
    names = list(items)
    if len(names) > most:
        return f"{', '.join(names[:most])} and {len(names) - most:,} more"
    return ", ".join(names[:-1]) + last + names[-1] if len(names) > 1 else "".join(names)


def level(factor: str, value: object) -> str:
    return f"{factor}={value}"


def levels(factors: Mapping[str, object]) -> str:
    """Such as "interconnect=tcp, nodes=2", in the order given."""
    return ", ".join(level(factor, value) for factor, value in factors.items())


def labelled(name: str, factors: Mapping[str, object]) -> str:
    """Such as "cg (interconnect=tcp, nodes=2)", or the name alone if there are no factors."""
    return f"{name} ({levels(factors)})" if factors else name


@lru_cache(maxsize=4096)
def _coordinate(name: str, value: float | str) -> str:
    if isinstance(value, str):
        return level(name, value)
    return size(value) if name == "bytes" else level(name, number(value, 9))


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
    return [(float(part), part) if index % 2 else (0, part) for index, part in enumerate(parts)]


def markdown_text(text: str) -> str:
    """A user's text, escaped so that Markdown shows it as it is."""
    return _MARKDOWN.sub(r"\\\g<0>", text)


def markdown_row(cells: Iterable[str]) -> str:
    """A row of a table. The cells are Markdown already, so pass users' text through `markdown_text`."""
    return f"| {' | '.join(cells)} |"


def markdown_head(headings: Sequence[str], right: Collection[int] = ()) -> str:
    """The first two lines of a table. The columns in `right`, counted from 0, are aligned right."""
    rules = ("--:" if column in right else "---" for column in range(len(headings)))
    return f"{markdown_row(headings)}\n|{'|'.join(rules)}|"
