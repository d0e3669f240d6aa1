"""Who talks to whom. Broadcasts and reductions are in no flow, since the MPI library picks their routes."""

from collections.abc import Iterator
from dataclasses import dataclass

from shakedown.core.profile import Profile, Route
from shakedown.profiles.calls import select


@dataclass(frozen=True)
class RankBytes:
    rank: int
    host: str
    sent: int
    received: int


@dataclass(frozen=True)
class Volume:
    messages: int
    bytes: int


@dataclass(frozen=True)
class Locality:
    to_self: Volume
    within_nodes: Volume  # To another rank of the same node.
    between_nodes: Volume


@dataclass(frozen=True)
class Mosaic:
    """bytes[i][j] goes from the ranks of bin i to those of bin j. The last bin may hold fewer ranks."""

    ranks: int
    ranks_per_bin: int
    bytes: list[list[int]]
    messages: list[list[int]]


def _flows(profile: Profile, phase: str | None, route: Route | None) -> Iterator[list[int]]:
    for one in select(profile, phase):
        for name, flows in one["flows"].items():
            if route in (None, name):
                yield from flows


def bytes_by_rank(profile: Profile, phase: str | None = None, route: Route | None = None) -> list[RankBytes]:
    ranks = profile["ranks"]
    sent, received = [0] * len(ranks), [0] * len(ranks)
    for source, target, _, volume in _flows(profile, phase, route):
        sent[source] += volume
        received[target] += volume
    return [RankBytes(n, rank["host"], sent[n], received[n]) for n, rank in enumerate(ranks)]


def locality(profile: Profile, phase: str | None = None, route: Route | None = None) -> Locality:
    hosts = [rank["host"] for rank in profile["ranks"]]
    to_self, within, between = [0, 0], [0, 0], [0, 0]
    for source, target, messages, volume in _flows(profile, phase, route):
        total = to_self if source == target else within if hosts[source] == hosts[target] else between
        total[0] += messages
        total[1] += volume
    return Locality(Volume(*to_self), Volume(*within), Volume(*between))


def mosaic(profile: Profile, side: int = 64, phase: str | None = None, route: Route | None = None) -> Mosaic:
    """The rank-by-rank matrix, summed into at most `side` x `side` bins of consecutive ranks.

    The phase `check`, in which a proxy solves another and smaller problem, is left out unless it is asked for.
    """
    if phase is None:
        profile = {**profile, "phases": [each for each in profile["phases"] if each["name"] != "check"]}
    if side < 1:
        raise ValueError(f"a mosaic needs a side of at least 1, not {side}")
    ranks = len(profile["ranks"])
    width = -(-ranks // side)
    bins = -(-ranks // width)
    volumes = [[0] * bins for _ in range(bins)]
    counts = [[0] * bins for _ in range(bins)]
    for source, target, messages, volume in _flows(profile, phase, route):
        volumes[source // width][target // width] += volume
        counts[source // width][target // width] += messages
    return Mosaic(ranks, width, volumes, counts)
