"""Share the extra time among the suspected causes, so that no second is explained twice."""

from collections.abc import Mapping, Sequence

from shakedown.explain.result import Cause
from shakedown.explain.suspects import Suspect
from shakedown.profiles.split import TimePart

LEAST_SHARE = 0.3  # Of the extra time, that a cause must account for to be named.
LEAST_EXPLAINED = 0.5  # What the named causes must account for together, or none is named.

# Nothing recorded tells which of a pair a workload is sensitive to. If both moved, they share in proportion.
_RIVALS = ({"latency", "link-bandwidth"}, {"frequency", "memory-bandwidth"})


def causes(
    suspects: Sequence[Suspect], extra: float, by_part: Mapping[TimePart, float] | None
) -> tuple[Cause, ...]:
    """Without `by_part`, any suspect may claim any of the time."""
    moved = [each for each in suspects if each.evidence.moved and each.seconds > 0]
    left = {part: max(seconds, 0.0) for part, seconds in (by_part or {}).items()}
    unclaimed = extra
    found: dict[str, Cause] = {}
    while moved:
        first = moved[0]
        rivals = next((pair for pair in _RIVALS if first.evidence.cause in pair), set())
        group = [each for each in moved if each is first or each.evidence.cause in rivals]
        moved = [each for each in moved if each not in group and each.evidence.cause != first.evidence.cause]
        asked = sum(each.seconds for each in group)
        room = sum(left[part] for part in first.parts) if by_part else unclaimed
        granted = min(asked, room, unclaimed)
        unclaimed -= granted
        for part in first.parts if by_part and granted else ():
            left[part] *= 1 - granted / room
        for each in group:
            share = granted * each.seconds / asked / extra
            found[each.evidence.cause] = Cause(each.evidence.cause, share, each.nodes, each.detail)
    named = sorted(
        (each for each in found.values() if each.share >= LEAST_SHARE), key=lambda each: -each.share
    )
    return tuple(named) if sum(each.share for each in named) >= LEAST_EXPLAINED else ()
