"""Proofs of each rank's and thread's CPUs, and of its memory policy."""

from __future__ import annotations

from collections import defaultdict

from shakedown.core import formatting
from shakedown.core.configuration import Configuration
from shakedown.core.formatting import series
from shakedown.core.hostlist import expand_cpus, fold_cpus
from shakedown.core.levels.layout import Placement
from shakedown.core.model.evidence import NodeEvidence, Nodes
from shakedown.core.model.site import core_count
from shakedown.core.proofs.common import SILENT, proved, refuted, seen, unknown, witnesses
from shakedown.core.proofs.tally import folded, held_cpus, used_cpus
from shakedown.core.schema import Claim

# Threads that ended on one CPU were stuck there if they waited this share of their run time, and this long.
STUCK_SHARE, STUCK_SECONDS = 0.5, 1.0


def share_cores(nodes: Nodes) -> bool:
    """Do nodes run on one kernel, and there on the same CPUs? Virtual clusters can."""
    kernels = defaultdict(list)
    for node in nodes.values():
        kernels[node["boot_id"]].append(used_cpus(node))
    return any(
        len(used) > 1 and len(frozenset().union(*used)) < sum(map(len, used)) for used in kernels.values()
    )


def _bound_fault(place: Placement, node: NodeEvidence) -> str:
    where = {
        cpu: (socket, core)
        for socket, cores in enumerate(node["cores"])
        for core in cores
        for cpu in expand_cpus(core)
    }
    owner: dict[object, int] = {}
    for index, rank in enumerate(node["ranks"]):
        own, number = expand_cpus(rank["cpus"]), rank["rank"]
        cores = {where.get(cpu, (-1, cpu)) for cpu in own}
        for unit in own if place.threads_per_core > 1 else cores:
            if owner.setdefault(unit, number) != number:
                shared = "a CPU" if place.threads_per_core > 1 else "a core"
                return f"ranks {owner[unit]} and {number} shared {shared} ({rank['cpus']})"
        if len(own if place.threads_per_core > 1 else cores) > place.threads:
            return f"rank {number} was free to run on CPUs {rank['cpus']}"
        if len(cores) * place.threads_per_core > place.threads + place.threads_per_core - 1:
            return f"rank {number} was spread over {len(cores)} cores, and not over hardware threads"
        if place.socket is not None and {socket for socket, _ in cores} != {place.socket}:
            return f"rank {number} ran on CPUs {rank['cpus']}, which are not all of socket {place.socket}"
        # A program may use fewer threads than it was given CPUs for, but it must have been given them.
        given = {*own, *expand_cpus(rank["given_cpus"])}
        room = len(given if place.threads_per_core > 1 else {where.get(cpu, cpu) for cpu in given})
        if room < place.threads or len(own) < min(rank["threads"], place.threads):
            return f"the {place.threads} threads of rank {number} had only CPUs {rank['cpus']}"
        if place.masks and sum(1 << cpu for cpu in own) & ~place.masks[index % len(place.masks)]:
            return f"rank {number} ran on CPUs {rank['cpus']}, outside its own socket or NUMA domain"
    held = held_cpus(node)
    if place.threads_per_core > 1 and len({where.get(cpu) for cpu in held}) == len(held) > 1:
        return "no core ran more than one hardware thread"
    return ""


def _stuck_fault(node: NodeEvidence) -> str:
    """A mask says where a thread may run. The kernel need not spread threads over it, and with isolcpus doesn't."""
    ended_on = defaultdict(list)
    for rank in node["ranks"]:
        for thread in rank["ran_on"]:
            ended_on[thread["cpu"]].append(thread)
    isolated = set(expand_cpus(node["isolated"]))
    for cpu, threads in ended_on.items():
        unused = {other for thread in threads for other in expand_cpus(thread["cpus"])} - ended_on.keys()
        if len(threads) < 2 or not unused:
            continue
        found = f"{len(threads)} ranks or threads all ran on CPU {cpu}, and left {fold_cpus(unused)} unused"
        if unused & isolated:
            return f"{found}, since the kernel moves nothing to an isolated CPU; use a layout that binds"
        worked, waited = sum(each["worked"] for each in threads), sum(each["waited"] for each in threads)
        if waited > max(STUCK_SHARE * worked, STUCK_SECONDS):
            return f"{found}, while they waited {formatting.duration(waited)} for it"
    return ""


def fault(config: Configuration, node: NodeEvidence) -> str:
    if "reduced" in node:
        return node["reduced"]["binding_fault"]
    place, usual = config.placement, config.site["node"]
    if place.reserved_cpus:
        # Slurm's CPUs may be cores or hardware threads, and some may be reserved for every job.
        threads = core_count(usual) * usual["threads_per_core"]
        kept = threads - node["slurm_cpus"] * threads // (usual["slurm_cpus"] or threads)
        if kept < place.reserved_cpus:
            return f"Slurm kept {formatting.count(kept, 'CPU')} for the system, not {place.reserved_cpus}"
        if place.bind and (left := threads - len(used_cpus(node))) < place.reserved_cpus:
            return f"the ranks left {formatting.count(left, 'CPU')} for the system, not {place.reserved_cpus}"
    if place.oversubscribed:
        return ""
    if place.bind:
        return _bound_fault(place, node) or _stuck_fault(node)
    given = used_cpus(node, "given_cpus")
    if len(given) < len(node["ranks"]) * place.threads or len(used_cpus(node)) < len(node["ranks"]):
        ranks = formatting.count(len(node["ranks"]), "rank")
        return f"the job crowded {ranks} on CPUs {fold_cpus(used_cpus(node))}"
    if len({rank["cpus"] for rank in node["ranks"]}) > 1:
        return "ranks were bound to CPUs, though they were to be free"
    return _stuck_fault(node)


def cpus(config: Configuration, nodes: Nodes) -> Claim:
    place = config.placement
    for host, node in nodes.items():
        if found := fault(config, node):
            return refuted("binding", f"on {host}, {found}")
    if witnesses(nodes) < place.ranks:
        return unknown("binding", SILENT)
    how = "oversubscribed as asked" if place.oversubscribed else "bound apart" if place.bind else "unbound"
    where = series(f"{host}: {folded(used_cpus(node))}" for host, node in nodes.items())
    return proved("binding", f"ranks {how}, on CPUs {where}")


def memory(config: Configuration, nodes: Nodes) -> Claim | None:
    wanted, found = config.placement.memory, seen(nodes, "memory_policy")
    if not found:
        return None if wanted == "none" else unknown("memory", "the ranks' kernel told no memory policy")
    # Before Linux 5.14, "local" reads back as "preferred".
    fitting = {"none": {"default"}, "local": {"local", "preferred"}, "interleave": {"interleave"}}[wanted]
    if not fitting.issuperset(found):
        return refuted("memory", f"the memory policy was {series(found)}, not {wanted}")
    return proved("memory", f"the memory policy was {series(found)}")
