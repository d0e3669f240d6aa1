"""The part of the network's proof for devices that differ from node to node, or from rank to rank."""

from __future__ import annotations

from collections.abc import Mapping

from shakedown.core.configuration import Configuration
from shakedown.core.formatting import series
from shakedown.core.hostlist import expand_cpus
from shakedown.core.levels import ports
from shakedown.core.model.evidence import Nearness, NodeEvidence, Nodes
from shakedown.core.proofs.common import proved, refuted, unknown, witnesses
from shakedown.core.schema import Claim


def counterparts(config: Configuration, node: NodeEvidence) -> dict[str, str]:
    """The node's devices that took a planned one's place, and the name of that one."""
    own = ports.on_node(config.network, config.site, node)
    return {name: planned for name, planned in zip(own, config.network.devices) if name != planned}


def _renamed(node: NodeEvidence, planned: Mapping[str, str]) -> NodeEvidence:
    if not planned:
        return node
    swaps = {**{new: old for old, new in planned.items()}, **planned}

    def swap(path: str) -> str:
        return "/".join(swaps.get(part, part) for part in path.split("/"))

    return {
        **node,
        "devices": {swap(name): counts for name, counts in node["devices"].items()},
        "ucx_lanes": [swap(lane) for lane in node["ucx_lanes"]],
        "gids": {swap(key): gid for key, gid in node["gids"].items()},
    }


def under_planned_names(config: Configuration, nodes: Nodes) -> tuple[Nodes, str]:
    """The evidence as if every node's devices had the planned names; and a clause that says which did not."""
    found = {host: counterparts(config, node) for host, node in nodes.items()}
    told = series(f"{new} is {old} on {host}" for host, pairs in found.items() for old, new in pairs.items())
    return {host: _renamed(node, found[host]) for host, node in nodes.items()}, f"; {told}" if told else ""


def nearness_on(config: Configuration, host: str, node: NodeEvidence) -> Nearness:
    if "reduced" in node:
        return node["reduced"]["nearness"]
    offered = ports.named(ports.on_node(config.network, config.site, node), node.get("ports", ()))
    distances = set()
    for rank in node["ranks"] if config.network.spread == "nearest" else ():
        cpu = expand_cpus(rank["given_cpus"])[0]
        if not (away := ports.distances(offered, cpu)):
            return {"fault": "", "doubt": f"{host} doesn't say where its ports are attached", "distances": []}
        for port in away.keys() & rank.get("ports", ()):
            if away[port] > min(away.values()):
                fault = (
                    f"rank {rank['rank']} on {host} used {port}, at NUMA distance {away[port]} from CPU {cpu}, "
                    f"and not {series(ports.nearest(offered, cpu))}, at {min(away.values())}"
                )
                return {"fault": fault, "doubt": "", "distances": []}
            distances.add(away[port])
    return {"fault": "", "doubt": "", "distances": sorted(distances)}


def nearness(config: Configuration, nodes: Nodes, claim: Claim) -> Claim:
    """Add to a claim that is not refuted: by its own UCX's report, each rank used a port nearest to its CPUs."""
    name, distances = claim["claim"], set()
    for host, node in nodes.items():
        own = nearness_on(config, host, node)
        if own["doubt"]:
            return unknown(name, f"{own['doubt']}; {claim['detail']}")
        if own["fault"]:
            return refuted(name, own["fault"])
        distances.update(own["distances"])
    if not distances or witnesses(nodes) < config.placement.ranks:
        return unknown(name, f"not every rank told which port it used; {claim['detail']}")
    near = f"each rank used its nearest port, at NUMA distance {series(map(str, sorted(distances)))}"
    return (proved if claim["verdict"] == "proved" else unknown)(name, f"{near}; {claim['detail']}")
