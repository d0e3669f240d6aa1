"""What a run asks of the network between its nodes."""

import math
from collections import Counter
from dataclasses import dataclass

from shakedown.core.profile import Profile
from shakedown.profiles.calls import select


@dataclass(frozen=True)
class Demand:
    nodes: int
    link_bytes: dict[
        str, float
    ]  # By node: bytes sent to other nodes or received from them, whichever is more.
    rank_bytes: list[float]  # What each rank addressed to any rank.
    messages: float  # To other nodes, by the rank that sends most.
    collective_calls: float  # By the mean rank.
    collective_bytes: float  # Through a node's link.

    @property
    def rounds(self) -> int:
        """Steps between nodes in a collective."""
        return math.ceil(math.log2(self.nodes))

    @property
    def trips(self) -> float:
        """The most times that a rank can have to wait for the network's latency."""
        return self.messages + self.rounds * self.collective_calls

    @property
    def busiest_link_bytes(self) -> float:
        return max(self.link_bytes.values()) + self.collective_bytes


def collective_link_bytes(function: str, size: float, ranks: int, nodes: int) -> float:
    """Bytes through a node's link, by the algorithm that sends least, as libraries choose for large messages."""
    elsewhere = (nodes - 1) / nodes
    if "allgather" in function.lower():
        return size * ranks * elsewhere
    return 2 * size * elsewhere


def demand(profile: Profile) -> Demand:
    hosts = [rank["host"] for rank in profile["ranks"]]
    ranks, nodes = len(hosts), len(set(hosts))
    leaving: Counter[str] = Counter()
    arriving: Counter[str] = Counter()
    sent, messages = [0.0] * ranks, [0.0] * ranks
    calls = volume = 0.0
    for phase in select(profile, None):
        for source, target, count, size in (row for rows in phase["flows"].values() for row in rows):
            sent[source] += size
            if hosts[source] != hosts[target]:
                leaving[hosts[source]] += size
                arriving[hosts[target]] += size
                messages[source] += count
        for cell in phase["cells"]:
            if profile["families"][cell["function"]] == "collective":
                calls += cell["calls"] / ranks
                volume += collective_link_bytes(cell["function"], cell["bytes"] / ranks, ranks, nodes)
    links = {host: float(max(leaving[host], arriving[host])) for host in hosts}
    return Demand(nodes, links, sent, max(messages), calls, volume)
