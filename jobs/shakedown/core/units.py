"""The one table of units: which convert into one another, and which way is better for each.

Only plain multiples convert. Any other two units are never mixed.
"""

from __future__ import annotations

import re
from functools import cache

from shakedown.core.schema import Better

_MU = "\N{GREEK SMALL LETTER MU}"  # Case folding turns the micro sign into this.

# Each unit of time: its length in seconds, and its other spellings. Case is ignored.
_TIMES = {
    "ps": (1e-12, "psec psecs picosecond picoseconds"),
    "ns": (1e-9, "nsec nsecs nanosecond nanoseconds"),
    "us": (1e-6, f"usec usecs microsecond microseconds {_MU}s {_MU}sec {_MU}secs"),
    "ms": (1e-3, "msec msecs millisecond milliseconds"),
    "s": (1.0, "sec secs second seconds"),
    "min": (60.0, "mins minute minutes"),
    "h": (3600.0, "hr hrs hour hours"),
    "day": (86400.0, "d days"),
}
_TIME_NAMES = {spelling: name for name, (_, others) in _TIMES.items() for spelling in (name, *others.split())}

_PREFIXES = {"": 1.0, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15}
_PREFIXES |= {"Ki": 2.0**10, "Mi": 2.0**20, "Gi": 2.0**30, "Ti": 2.0**40}
_JOULES, _WATT_HOURS, _WATTS = "J|(?i:joules?)", "Wh", "W|(?i:watts?)"
# What may follow a prefix. Case tells bytes from bits, so only the spelt-out names ignore it.
_BASES = {
    r"(B|(?i:bytes?))/s": ("B/s", 1.0),
    r"(b|(?i:bits?))/s|bps": ("B/s", 1 / 8),
    r"(?i:flops?/s|flops)": ("flop/s", 1.0),
    r"(?i:up/s|ups|updates/s)": ("updates/s", 1.0),
    r"B|(?i:bytes?)": ("B", 1.0),
    _JOULES: ("J", 1.0),
    _WATT_HOURS: ("J", 3600.0),
    _WATTS: ("W", 1.0),
    r"Hz": ("Hz", 1.0),
}
_HELD = r"(node|core|cpu)[- ]?"  # As in node-hours.


def _times(shortest: float = 0.0, longest: float = _TIMES["day"][0]) -> str:
    """A pattern for the units of time from `shortest` to `longest` seconds."""
    return "|".join(text for text, name in _TIME_NAMES.items() if shortest <= _TIMES[name][0] <= longest)


_TIME = _times()
_ENERGY = f"[kmg]?(?:{_JOULES}|{_WATT_HOURS})"
# The first pattern that matches decides. None: the unit leaves it open.
_DIRECTIONS: tuple[tuple[str, Better | None], ...] = (
    (
        rf"(?:{_times(longest=1e-3)}|fs|years?)/(?:{_times(shortest=3600)})",
        "higher",
    ),  # Simulated time per day.
    (rf"(?:{_times(shortest=1)})/(?:{_times(longest=1e-6)})", "lower"),  # Its inverse.
    (rf"(?:{_TIME}|{_ENERGY}|errors?|failures?|retries|drops|misses)/(?:{_TIME})", None),
    (rf"(?:{_HELD})?(?:{_TIME}|{_ENERGY}|cycles)(?:/[^/]+)*", "lower"),
    (rf"[^/]+/(?:{_TIME}|[km]?(?:{_JOULES})|k?(?:{_WATTS}))(?:/[^/]+)*", "higher"),
    (r"(?:[kmgtpe]?(?:flops|ups|lups|teps|iops|i?bps|bitps|pps)|[mgtp]f|fps)(?:/[^/]+)*", "higher"),
)


def _with_slashes(unit: str) -> str:
    """Both "steps per second" and "steps / second" become "steps/second"."""
    return re.sub(r"(?i) per | ?/ ?", "/", " ".join(unit.split()))


@cache
def in_base(unit: str) -> tuple[str, float]:
    """The base unit, and how many of it make one `unit`: ("B/s", 1e6) for MB/s."""
    amount, slash, per = _with_slashes(unit).partition("/")
    per_time = _TIME_NAMES.get(per.casefold())
    held = re.match(_HELD, amount, re.IGNORECASE)
    if time := _TIME_NAMES.get(amount[held.end() if held else 0 :].casefold()):
        base = f"{held[1].lower()}-s" if held else "s"
        return base + slash + (per_time or per), _TIMES[time][0]
    plain, size = (f"{amount}/s", 1 / _TIMES[per_time][0]) if per_time else (amount + slash + per, 1.0)
    for prefix, multiple in _PREFIXES.items():
        for pattern, (base, base_size) in _BASES.items():
            if plain.startswith(prefix) and re.fullmatch(pattern, plain[len(prefix) :]):
                return base, multiple * base_size * size
    return plain, size


def is_time(unit: str) -> bool:
    """True of a time, and of a time per step or per item."""
    return in_base(unit)[0].partition("/")[0] == "s"


@cache
def better_for(unit: str) -> Better | None:
    """Which way is usually better in this unit. `transfer.directions` says whether that is sure for a metric."""
    folded = _with_slashes(unit).casefold()
    matching = (better for pattern, better in _DIRECTIONS if re.fullmatch(pattern, folded, re.IGNORECASE))
    return next(matching, None)


class CommonUnits:
    """Gives each metric of a workload the first unit met for it, among those that convert."""

    def __init__(self) -> None:
        self._first: dict[tuple[str, str, str], str] = {}
        self._known: dict[tuple[str, str, str], tuple[str, float]] = {}

    def of(self, workload: str, metric: str, unit: str) -> tuple[str, float]:
        """The unit to use, and what to multiply by."""
        key = workload, metric, unit
        if key not in self._known:
            base, size = in_base(unit)
            common = self._first.setdefault((workload, metric, base), unit)
            self._known[key] = common, size / in_base(common)[1]
        return self._known[key]
