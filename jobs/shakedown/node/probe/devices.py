"""The network devices of several nodes, merged into those that plans can count on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from shakedown.core.levels.interconnect import fastest_first
from shakedown.core.model.site import DeviceDict
from shakedown.node.hardware import NodeDevice, without_addresses


def _judged(nodes: Sequence[Sequence[NodeDevice]]) -> list[list[DeviceDict]]:
    """An address that two nodes have leads to neither."""
    owners = Counter(a for devices in nodes for device in devices for a in device.get("addresses", ()))

    def judge(device: NodeDevice) -> DeviceDict:
        kept = without_addresses(device)
        if repeated := [address for address in device.get("addresses", ()) if owners[address] > 1]:
            kept["trouble"] = f"has the address {repeated[0]} on several nodes, so it leads to none of them"
        return kept

    return [[judge(device) for device in devices] for devices in nodes]


def _mark_counterparts(merged: dict[str, DeviceDict], nodes: list[list[DeviceDict]]) -> None:
    """Where every node has more working devices of a kind than they have in common, the first node's stand for
    them. Each run then looks for each node's own."""
    for kind in {device["kind"] for device in nodes[0]}:
        working = [
            [each for each in devices if each["kind"] == kind and not each["trouble"]] for devices in nodes
        ]
        uneven = [each for each in working[0] if merged[each["name"]]["trouble"]]
        spare = min(map(len, working)) - (len(working[0]) - len(uneven))
        gids = {each["gid_index"] for devices in working for each in devices}
        for device in fastest_first(uneven)[:spare]:
            merged[device["name"]]["has_counterpart"] = True
            merged[device["name"]]["gid_index"] = device["gid_index"] if len(gids) == 1 else None


def merge(surveyed: Sequence[Sequence[NodeDevice]]) -> list[DeviceDict]:
    """From each node's devices. One is free of trouble only if it is so on every node."""
    nodes = _judged(surveyed)
    merged: dict[str, DeviceDict] = {}
    for device in (device for devices in nodes for device in devices):
        kept = merged.setdefault(device["name"], device.copy())
        kept["trouble"] = kept["trouble"] or device["trouble"]
        kept["gbit_s"] = min(filter(None, (kept["gbit_s"], device["gbit_s"])), default=None)
        if kept["kind"] != device["kind"]:
            kept["trouble"] = f"is {kept['kind']} on some nodes and {device['kind']} on others"
        if kept["gid_index"] != device["gid_index"]:
            kept["gid_index"] = None  # UCX then looks it up on each node.
    for name, kept in merged.items():
        if any(name not in {other["name"] for other in devices} for devices in nodes):
            kept["trouble"] = "is not on every node"
    _mark_counterparts(merged, nodes)
    return list(merged.values())
