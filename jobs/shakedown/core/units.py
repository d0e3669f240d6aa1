"""Units that are plain multiples of one another. Any other two units are unlike, and never mixed."""

import re
from functools import cache

_SECONDS = {
    **dict.fromkeys(["ns", "nsec"], 1e-9),
    **dict.fromkeys(["us", "usec", "\N{MICRO SIGN}s", "\N{GREEK SMALL LETTER MU}s"], 1e-6),
    **dict.fromkeys(["ms", "msec"], 1e-3),
    **dict.fromkeys(["s", "sec", "second", "seconds"], 1.0),
    "min": 60.0,
    "h": 3600.0,
}
_PREFIXES = {"": 1.0, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15}
_PREFIXES |= {"Ki": 2.0**10, "Mi": 2.0**20, "Gi": 2.0**30, "Ti": 2.0**40}
# Case tells bytes from bits, so only the spelt-out names ignore it.
_BASES = {
    r"(B|(?i:bytes?))/s(ec)?": ("B/s", 1.0),
    r"(b|(?i:bits?))/s(ec)?|bps": ("B/s", 1 / 8),
    r"(?i:flops?/s(ec)?|flops)": ("flop/s", 1.0),
    r"(?i:up/s|ups|updates/s)": ("updates/s", 1.0),
    r"B|(?i:bytes?)": ("B", 1.0),
    r"J": ("J", 1.0),
    r"W": ("W", 1.0),
    r"Hz": ("Hz", 1.0),
}


@cache
def in_base(unit: str) -> tuple[str, float]:
    """The base unit, and how many of it make one `unit`: ("B/s", 1e6) for MB/s."""
    if unit in _SECONDS:
        return "s", _SECONDS[unit]
    amount, _, per = unit.partition("/")
    if amount in _SECONDS:
        return f"s/{per}", _SECONDS[amount]
    for prefix, multiple in _PREFIXES.items():
        for pattern, (base, size) in _BASES.items():
            if unit.startswith(prefix) and re.fullmatch(pattern, unit[len(prefix) :]):
                return base, multiple * size
    return unit, 1.0


def is_time(unit: str) -> bool:
    """True of a time, and of a time for each step or item."""
    return in_base(unit)[0].partition("/")[0] == "s"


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
