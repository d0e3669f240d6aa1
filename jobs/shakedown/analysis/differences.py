"""What else differs between the two sides of a comparison, and so may be the real cause."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby

from shakedown.core import formatting
from shakedown.core.schema import Run

_NOT_RECORDED = "not recorded"
_LOCAL_TRANSPORT = "local_transport"  # Only UCX tells of it, so its absence shows no difference.


@dataclass(frozen=True)
class Difference:
    what: str  # A tied factor, a key of the provenance or of the shape, or "hosts".
    baseline: str
    level: str

    def __str__(self) -> str:
        return f"{self.what} ({self.baseline} -> {self.level})"


Facts = dict[str, set[str]]


def facts(runs: Sequence[Run]) -> Facts:
    found: Facts = {}
    # Repeats mostly say the same, which `groupby` sees quickly.
    items = {item for told, _ in groupby(run.get("provenance", {}) for run in runs) for item in told.items()}
    shapes = {item for told, _ in groupby(run.get("shape", {}) for run in runs) for item in told.items()}
    for name, value in [*sorted(shapes), *sorted(items)]:
        found.setdefault(name, set()).add(str(value))
    if hosts := {host for run in runs for host in run.get("hosts", ())}:
        found["hosts"] = hosts
    return found


def _listed(values: Collection[str]) -> str:
    return formatting.series(sorted(values), last=", ") or _NOT_RECORDED


def differences(base: Facts, level: Facts) -> list[Difference]:
    found: list[Difference] = []
    for name in base | level if base != level else ():
        theirs, ours = base.get(name, set()), level.get(name, set())
        if theirs == ours or (name == _LOCAL_TRANSPORT and not (theirs and ours)):
            continue
        shared = theirs & ours
        if len(shared) > 1:  # Name what differs, which a cut-off list of everything could hide.
            sides = [side - shared for side in (theirs, ours)]
            texts = [f"{len(shared)} in common" + (f", {_listed(own)}" if own else "") for own in sides]
            found.append(Difference(name, *texts))
        else:
            found.append(Difference(name, _listed(theirs), _listed(ours)))
    return found
