"""Which of a node's own devices a run uses. The plan's names are those of the nodes that were probed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from shakedown.core.hostlist import expand_cpus
from shakedown.core.levels.interconnect import NetworkPath, fastest_first
from shakedown.core.model.evidence import NodeIdentity
from shakedown.core.model.site import DeviceDict, SiteDict, is_usable


def on_node(network: NetworkPath, site: SiteDict, node: NodeIdentity) -> tuple[str, ...]:
    """This node's device for each of the planned ones. A level that names its devices gets no others.

    A node that has none to put in a device's place keeps the planned name, so that its run fails or is refuted.
    """
    working = [each for each in node.get("ports", ()) if each["kind"] == network.kind and not each["trouble"]]
    names, known = {each["name"] for each in working}, {each["name"]: each for each in site["devices"]}
    # Those that all nodes have under one name come last: they are the other nodes' too, and so lead elsewhere.
    others = sorted(working, key=lambda each: each["name"] in known and is_usable(known[each["name"]]))
    spare = (
        each["name"]
        for each in fastest_first(others)
        if each["name"] not in network.devices
        and "several nodes" not in known.get(each["name"], each)["trouble"]
    )
    return tuple(name if name in names else next(spare, name) for name in network.devices)


def distances(ports: Sequence[DeviceDict], cpu: int) -> dict[str, int]:
    """Each port's NUMA distance from a CPU; empty, unless the kernel says it of them all."""
    known = {
        port["name"]: far
        for port in ports
        for cpus, far in port["distances"].items()
        if cpu in expand_cpus(cpus)
    }
    return known if len(known) == len(ports) else {}


def nearest(ports: Sequence[DeviceDict], cpu: int) -> tuple[str, ...]:
    """The ports at the least NUMA distance from a CPU; all of them, if the kernel doesn't say."""
    if not (away := distances(ports, cpu)):
        return tuple(port["name"] for port in ports)
    return tuple(name for name, far in away.items() if far == min(away.values()))


def named(names: Iterable[str], ports: Iterable[DeviceDict]) -> list[DeviceDict]:
    by_name = {port["name"]: port for port in ports}
    return [by_name[name] for name in names if name in by_name]
