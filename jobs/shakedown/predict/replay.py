"""How much longer a rank's calls would take on another network.

Its timeline is played twice in step, against a queue for each network's link. A send joins the queue, which
drains while the rank computes. A timeline names no partners, so a blocking call is taken to wait for as much
as the rank itself has sent, as it does in an exchange; and a blocking receive, for its own bytes as well.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from shakedown.core.profile import Family
from shakedown.predict.network import Network
from shakedown.profiles.demand import Demand, collective_link_bytes

_RETURNS_AT_ONCE = re.compile(r"MPI_(I[a-z]|Start|Test|R?(put|get|accumulate)|Put|Get|Accumulate|Request)")


@dataclass
class _Link:
    network: Network
    load: float  # Bytes through the node's link, for each that this rank sends.
    overlaps: bool
    sent: float = 0.0  # When the queue is empty.
    arrived: float = 0.0  # When all that was sent is there.
    received: float = 0.0
    held: list[float] = field(default_factory=list)  # Messages that start only once the rank waits.

    def _occupied(self, size: float) -> float:
        return max(size * self.load / self.network.bandwidth, self.network.gap or 0.0)

    def _enqueue(self, now: float, size: float) -> None:
        self.sent = max(self.sent, now) + self._occupied(size)
        alone = self.network.seconds(size * min(self.load, 1))
        self.arrived = max(self.arrived, self.sent + self.network.latency, now + alone)

    def send(self, now: float, size: float) -> None:
        if self.overlaps and size < (self.network.rendezvous_bytes or size + 1):
            self._enqueue(now, size)
        else:
            self.held.append(size)

    def wait(self, now: float, incoming: float) -> float:
        """For how long the network holds up a call that begins now."""
        for size in self.held:
            self._enqueue(now, size)
        self.held.clear()
        due = self.arrived
        if incoming:
            due = max(due, (self.received if self.overlaps else now) + self._occupied(incoming))
            self.received = max(due, now)
        return max(due - now, 0.0)


def added_seconds(
    events: Iterable[Sequence[Any]],
    families: Mapping[str, Family],
    need: Demand,
    load: float,
    networks: tuple[Network, Network],
    overlaps: bool = True,
) -> float:
    """`networks` are the measured one and the other. Without `overlaps`, nothing hides a transfer."""
    source, target = networks
    old, new = _Link(source, load, overlaps), _Link(target, load, overlaps)
    later = max(target.latency - source.latency, 0.0)
    cpu = (
        0.0 if None in (source.overhead, target.overhead) else (target.overhead or 0) - (source.overhead or 0)
    )
    added = 0.0
    for start, seconds, function, _, _, size in events:
        family = families[function]
        if family in ("file", "setup"):
            continue
        waits = not _RETURNS_AT_ONCE.match(function) or (family == "wait" and size is not None)
        if size is not None and load and family in ("send", "exchange", "one-sided"):
            old.send(start, size)
            new.send(start + added, size)
            if family == "send" and "recv" not in function.lower():
                waits = waits and size >= (source.rendezvous_bytes or size + 1)
                added += 0.0 if waits else max(cpu, -seconds)
        if waits:
            incoming = (size or 0) if family == "receive" else 0
            before, after = min(old.wait(start, incoming), seconds), new.wait(start + added, incoming)
            if after > before and overlaps and family != "collective":
                # The call's own copying goes on while the bytes arrive.
                added += max(after - seconds, min(later, after - before))
            else:
                added += after - before
        if family == "collective":
            volume = collective_link_bytes(function, size or 0, len(need.rank_bytes), need.nodes)
            was, will = (need.rounds * each.seconds(volume / need.rounds) for each in networks)
            added += max(will - was, -seconds)
    return added
