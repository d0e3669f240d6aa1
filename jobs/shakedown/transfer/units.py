"""Which way is better, where a unit leaves no doubt."""

import re

from shakedown.core.schema import Better

_SHORT_TIME = r"[mnuμp]s|[mnuμ]secs?|(?:milli|micro|nano)seconds?"
_LONG_TIME = r"mins?|minutes?|h|hrs?|hours?|d|days?"
_TIME = rf"{_SHORT_TIME}|s|secs?|seconds?|{_LONG_TIME}"
_ENERGY = r"[kmg]?j|joules?|[km]?wh"
_RULES: tuple[tuple[str, Better | None], ...] = (
    (rf"(?:{_SHORT_TIME}|fs|years?)/(?:d|days?|h|hours?)", "higher"),  # Simulated time a day.
    (rf"(?:s|{_LONG_TIME})/[nup]s", "lower"),  # Its inverse.
    (rf"(?:{_TIME}|{_ENERGY}|errors?|failures?|retries|drops|misses)/(?:{_TIME})", None),
    (rf"(?:(?:node|core|cpu)[- ]?)?(?:{_TIME}|{_ENERGY}|cycles)(?:/[^/]+)*", "lower"),
    (rf"[^/]+/(?:{_TIME}|[km]?j|k?w|watt)(?:/[^/]+)*", "higher"),
    (r"(?:[kmgtpe]?(?:flops|ups|lups|teps|iops|i?bps|bitps|pps)|[mgtp]f|fps)(?:/[^/]+)*", "higher"),
)


def better_for(unit: str) -> Better | None:
    folded = re.sub(r" per | ?/ ?", "/", " ".join(unit.casefold().split()))
    return next((better for pattern, better in _RULES if re.fullmatch(pattern, folded)), None)
