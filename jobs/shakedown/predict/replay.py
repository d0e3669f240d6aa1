"""How much longer a rank's calls would take on another network.

Its timeline is played twice in step, against a queue for each network's link. A send joins the queue, which
drains while the rank computes. A timeline names no partners, so a blocking call is taken to wait for as much
as the rank itself has sent, as it does in an exchange; and a blocking receive, for its own bytes as well.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from shakedown.core.profile import Event, Family
from shakedown.predict.network import Network
from shakedown.profiles.demand import Demand, collective_link_bytes

SENDING = ("send", "exchange", "one-sided")

_RETURNS_AT_ONCE = re.compile(r"MPI_(I[a-z]|Start|Test|R?(put|get|accumulate)|Put|Get|Accumulate|Request)")


class ReplayedCall(NamedTuple):
    start: float
    seconds: float
    function: str
    family: Family
    size: int | None

    @property
    def blocks(self) -> bool:
        return not _RETURNS_AT_ONCE.match(self.function) or (self.family == "wait" and self.size is not None)


def calls(events: Sequence[Event], families: Mapping[str, Family], scale: float = 1) -> list[ReplayedCall]:
    """The main thread's calls that may use the network, with all times multiplied by `scale`."""
    return [
        ReplayedCall(scale * start, scale * seconds, function, families[function], size)
        for start, seconds, function, thread, _, size in events
        if not thread and families[function] not in ("file", "setup")
    ]


@dataclass
class _Link:
    network: Network
    load: float  # Bytes through the node's link, for each that this rank sends.
    progresses: bool  # A non-blocking send goes on outside MPI.
    sent: float = 0.0  # When the queue is empty.
    arrived: float = 0.0  # When all that was sent is there.
    received: float = 0.0
    held: list[float] = field(default_factory=list)  # Messages that start only once the rank waits.

    def _occupied(self, size: float) -> float:
        return max(size * self.load / self.network.bandwidth, self.network.gap or 0.0)

    def _enqueue(self, now: float, size: float) -> None:
        own, start = size * min(self.load, 1), max(self.sent, now)
        self.sent = start + self._occupied(size)
        on_the_wire = start + size * self.load / self.network.bandwidth
        self.arrived = max(
            self.arrived, on_the_wire + self.network.seconds(own) - own / self.network.bandwidth
        )

    def play(self, call: ReplayedCall, now: float) -> float | None:
        """For how long the network holds up a call that begins now. None if it is not one that waits."""
        waits = call.blocks
        if call.size is not None and self.load and call.family in SENDING:
            if waits or self.progresses:
                self._enqueue(now, call.size)
            else:
                self.held.append(call.size)
            if call.family == "send" and "recv" not in call.function:
                waits = waits and call.size >= (self.network.rendezvous_bytes or call.size + 1)
        if not waits:
            return None
        for size in self.held:
            self._enqueue(now, size)
        self.held.clear()
        due = self.arrived
        if call.family == "receive" and call.size:
            due = max(due, self.received + self._occupied(call.size))
            self.received = max(due, now)
        return max(due - now, 0.0)


def progresses(track: Sequence[ReplayedCall], network: Network, load: float) -> bool:
    """Did non-blocking sends travel while the rank computed? Then the waits were short."""

    def delays(link: _Link) -> Iterator[float]:
        for call in track:
            delay = link.play(call, call.start)
            if call.family == "wait" and delay:
                link.sent = link.arrived = call.start  # Later waits for the same messages add nothing.
                yield delay

    expected = [sum(delays(_Link(network, load, each))) for each in (True, False)]
    return sum(call.seconds for call in track if call.family == "wait") < sum(expected) / 2


def added_seconds(
    track: Sequence[ReplayedCall],
    need: Demand,
    load: float,
    networks: tuple[Network, Network],
    progress: bool,
) -> float:
    """`networks` are the measured one and the other."""
    source, target = networks
    old, new = _Link(source, load, progress), _Link(target, load, progress)
    cpu = (
        target.overhead - source.overhead
        if source.overhead is not None and target.overhead is not None
        else 0
    )
    added = 0.0
    for call in track:
        before, after = old.play(call, call.start), new.play(call, call.start + added)
        if after is None:
            added += max(cpu, -call.seconds) if call.family == "send" else 0.0
        elif call.family == "receive" and after > (before or 0):
            # In a stream of receives, one is copied while the next arrives.
            added += max(after - call.seconds, 0.0)
        else:
            added += max(after - (before or 0), -call.seconds)
        if call.family == "collective":
            volume = collective_link_bytes(call.function, call.size or 0, len(need.rank_bytes), need.nodes)
            was, will = (need.rounds * each.seconds(volume / need.rounds) for each in networks)
            added += max(will - was, -call.seconds)
    return added
