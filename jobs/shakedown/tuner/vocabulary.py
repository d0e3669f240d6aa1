"""The names and values that a tuning profile may hold."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from shakedown.core import hostlist
from shakedown.core.errors import InputError, suggest

PROFILE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}")
_INTERFACE = r"[A-Za-z0-9][\w.-]{0,14}"
_NUMBER = r"0|[1-9]\d{0,9}"


class Knob(NamedTuple):
    values: str
    wanted: str
    subject: str = ""  # What follows the knob's name and a dot.
    example: str = ""


# In the order of applying. SMT decides which CPUs there are, tuned sets much that the others then override,
# the governor limits the energy preference, and huge pages are easier to find once caches are gone.
KNOBS = {
    "smt": Knob("on|off", "on or off"),
    "tuned": Knob(r"\w[\w.-]*", "the name of one of tuned's profiles"),
    "governor": Knob(r"[a-z]+", "a governor, such as performance"),
    "energy_preference": Knob(
        "performance|balance_performance|balance_power|power",
        "performance, balance_performance, balance_power or power",
    ),
    "turbo": Knob("on|off", "on or off"),
    "cstate_limit_us": Knob(_NUMBER, "the longest wake-up allowed, in microseconds"),
    "thp": Knob("always|madvise|never", "always, madvise or never"),
    "thp_defrag": Knob(
        r"always|defer|defer\+madvise|madvise|never", "always, defer, defer+madvise, madvise or never"
    ),
    "numa_balancing": Knob("[0-3]", "0 for off, or 1 to 3"),
    "zone_reclaim": Knob("[0-7]", "0 for off, or 1 to 7"),
    "sysctl": Knob(r"[ -~]+", "one line of text", r"[a-z]+([./]\w[\w-]*)+", "vm.swappiness"),
    "mtu": Knob(r"12[89]\d|1[3-9]\d\d|[2-9]\d{3}|[1-6]\d{4}", "bytes, from 1280", _INTERFACE, "eth1"),
    "coalesce": Knob(
        f"on|off|{_NUMBER}",
        "a number, on or off",
        _INTERFACE + r"\.(adaptive-[rt]x|[rt]x-(usecs|frames)(-irq)?)",
        "eth1.rx-usecs",
    ),
    "irq_affinity": Knob(
        r"fewest|\d{1,5}(-\d{1,5})?(,\d{1,5}(-\d{1,5})?)*", "a list of CPUs, such as 0-1,64; or fewest"
    ),
    "drop_caches": Knob("on", "on"),
    "huge_pages": Knob(_NUMBER, "a number of pages of the default size"),
}
DISRUPTIVE = ("smt", "mtu")


def split(name: str) -> tuple[str, str]:
    family, _, subject = name.partition(".")
    return family, subject


def ordered(names: Iterable[str]) -> list[str]:
    """In the order of KNOBS, then by name, which puts adaptive-rx before the rx-usecs that it would override."""
    return sorted(names, key=lambda name: (list(KNOBS).index(split(name)[0]), name))


def check(name: str, value: str) -> str:
    """Validate a setting, and return it as it will read back. YAML turns on and off into true and false."""
    family, subject = split(name)
    if family not in KNOBS:
        raise InputError(f"there is no knob '{family}'; {suggest(family, KNOBS, len(KNOBS))}")
    knob = KNOBS[family]
    if not re.fullmatch(knob.subject, subject, re.ASCII) or name.endswith("."):
        raise InputError(
            f"'{name}' is no knob; write it like {'.'.join(filter(None, [family, knob.example]))}"
        )
    value = " ".join(value.split())
    if family in ("sysctl", "numa_balancing", "zone_reclaim"):
        value = {"true": "1", "on": "1", "false": "0", "off": "0"}.get(value, value)
    else:
        value = {"true": "on", "false": "off"}.get(value, value)
    if not re.fullmatch(knob.values, value, re.ASCII):
        raise InputError(f"{name} must be {knob.wanted}, not {value[:80]!r}")
    return (
        hostlist.fold_cpus(set(hostlist.expand_cpus(value)))
        if family == "irq_affinity" and value != "fewest"
        else value
    )
