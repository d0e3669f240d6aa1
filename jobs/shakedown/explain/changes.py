"""Where the extra time went."""

from statistics import median

from shakedown.explain.result import Change
from shakedown.explain.sides import SideRuns
from shakedown.profiles.split import PARTS


def by_part(fast: SideRuns, slow: SideRuns) -> list[Change]:
    def total(side: SideRuns, part: str) -> float:
        return sum(seconds for place, seconds in side.seconds.items() if place.part == part)

    return [Change(part, None, "", None, total(fast, part), total(slow, part)) for part in PARTS]


def by_call(fast: SideRuns, slow: SideRuns) -> list[Change]:
    sizes = fast.splits[0].message_bytes | slow.splits[0].message_bytes
    return [
        Change(*place, sizes.get(place[1:]), fast.seconds.get(place, 0.0), slow.seconds.get(place, 0.0))
        for place in fast.seconds | slow.seconds
    ]


def by_own_phase(fast: SideRuns, slow: SideRuns) -> list[Change]:
    """The phases as the workload itself timed them, on its slowest rank."""
    phases = [[run.get("phases", {}) for run in side.timed] for side in (fast, slow)]
    common = [name for name in phases[0][0] if all(name in each for side in phases for each in side)]
    return [
        Change(
            None,
            name,
            "",
            None,
            median(own[name] for own in phases[0]),
            median(own[name] for own in phases[1]),
        )
        for name in common
    ]
