"""What the nodes' counters say that a run's ranks exchanged."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable

from shakedown.core import formatting
from shakedown.core.model.evidence import Nodes
from shakedown.core.model.site import DeviceDict


def exchanged(nodes: Nodes, unit: str, pool: Collection[str] = ()) -> Counter[str]:
    """What the nodes can have exchanged with each other, counted at both ends.

    Whatever one sends, another receives. So an excess either way, as from reading an image, is not theirs.
    What one device of the `pool` sends, another of them may receive.
    """
    sent: Counter[str] = Counter()
    received: Counter[str] = Counter()
    for node in nodes.values():
        for name, device in node["devices"].items():
            if name != "lo" and f"tx_{unit}" in device and f"rx_{unit}" in device:
                sent[name] += int(device[f"tx_{unit}"])
                received[name] += int(device[f"rx_{unit}"])
    moved = Counter({name: 2 * min(sent[name], received[name]) for name in sent})
    ways = [sum(counts[name] for name in pool) for counts in (sent, received)]
    for name in moved.keys() & pool:
        moved[name] = 2 * min(ways) * (sent[name] + received[name]) // (sum(ways) or 1)
    return moved


def device_bytes(
    nodes: Nodes, devices: Iterable[DeviceDict] = (), pool: Collection[str] = ()
) -> Counter[str]:
    """RoCE in software counts only packets, and the interface under it counts those among its own. So the port
    takes its packets' share of the interface's bytes, and the interface keeps the rest. `devices` are the site's."""
    moved, packets = exchanged(nodes, "bytes", pool), exchanged(nodes, "packets")
    for port in devices:
        name = port["name"]
        if port["kind"] == "roce" and port["under"] and name in packets and name not in moved:
            interface = port["under"][0]
            moved[name] = round(moved[interface] * min(packets[name] / (packets[interface] or 1), 1))
            moved[interface] -= moved[name]
    return moved


def megabytes(moved: Counter[str]) -> str:
    busy = (f"{name} {formatting.number(count / 1e6)} MB" for name, count in moved.most_common() if count)
    return formatting.series(busy) or "nothing"
