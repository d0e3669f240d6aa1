"""Which way is better for a metric whose table doesn't say. A wrong guess turns every verdict round."""

import re
from functools import cache

from shakedown.core import units
from shakedown.core.schema import Better
from shakedown.transfer import columns

_MULTIPLE = r"(?:[kmgtpe]i?|kilo|mega|giga|tera|peta|thousand|million|billion)?[- ]?"
# More of these in a second, or for a joule, is better. Anything else that is counted may be a mishap.
_WORK = (
    "b|byte|bit|flop|fp|op|operation|io|iop|up|update|lup|tep|step|timestep|iteration|iter|it|solve|message|msg"
    "|cell|zone|element|particle|marker|atom|site|point|unknown|dof|row|edge|lookup|energies|interaction"
    "|sample|image|img|token|frame|transaction|request|queries|job|task|file|hash|hashes"
    "|tau|fs|ps|ns|us|\N{GREEK SMALL LETTER MU}s|ms|year"
)
_RATE_OF_WORK = re.compile(rf"{_MULTIPLE}(?:(?:{_WORK}|time|grid|lattice)s?[- ])?(?:{_WORK})s?")
# Words of a metric's name that speak against what its unit suggests: swapping is in MB/s, and uptime in hours.
_AGAINST: dict[Better, re.Pattern[str]] = {
    "higher": re.compile(
        r"(?:page)?faults?|err(?:or)?s?|fail.*|drop.*|discard.*|los[st]|losses|retr(?:y|ie[sd]|ans.*)|resent"
        r"|miss(?:e[sd])?|stall.*|swap.*|paging|leak.*|spill.*|evict.*|wast.*|reject.*|abort.*|timeouts?"
        r"|corrupt.*|overhead|noise|jitter|drift|penalty|deviation|std(?:dev)?|variance"
    ),
    "lower": re.compile(
        r"uptime|mt[bt][fi]|lifetime|sav(?:ed|ings?)|gain(?:ed)?|remaining|slack|simulated|overlap.*"
    ),
}


@cache
def if_sure(metric: str, unit: str) -> Better | None:
    better = units.better_for(unit)
    if better is None or any(map(_AGAINST[better].fullmatch, columns.words(metric))):
        return None
    amount, *per = re.split(r" ?/ ?| per ", " ".join(unit.casefold().split()))
    if not per:
        return better
    if better == "lower":  # Seconds for each step are a cost. Cycles in each second are not.
        is_sure = units.is_time(amount) or not units.is_time(per[0])
    else:  # Such as steps/s, ns/day or Gflops/W.
        is_sure = bool(_RATE_OF_WORK.fullmatch(amount) or units.is_time(amount))
        is_sure |= units.better_for(amount) == "higher"
    return better if is_sure else None
