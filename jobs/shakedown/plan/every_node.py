"""A study with `every_node`: which nodes it is for, and the groups in which they run."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from shakedown.core import formatting, hostlist, results, slurm_nodes
from shakedown.core.errors import InputError
from shakedown.core.model.plan import Plan
from shakedown.core.model.site import SiteDict
from shakedown.core.schema import FleetState
from shakedown.core.slurm_queue import Queue
from shakedown.plan.resolve import Resolved
from shakedown.plan.schedule import PlannedConfig
from shakedown.spec.fields import in_seconds
from shakedown.spec.site import Site
from shakedown.spec.study import Entry, Study
from shakedown.spec.yamlfile import Document

NEIGHBOURS = 4  # So many nodes in a row stay together, and so most likely share a switch.
_SOAK_START_SECONDS = 300


def can_ask_slurm(site: SiteDict) -> bool:
    return Path(site["directory"]).is_dir() and Queue.of(site["slurm"]).has("scontrol")


def look(fleet: FleetState, site: SiteDict) -> None:
    """Name its nodes, if that is still to do, and note which are out of service now."""
    service = slurm_nodes.service(site["slurm"])
    fleet["nodes"] = fleet["nodes"] or hostlist.fold(service)
    nodes = hostlist.expand(fleet["nodes"])
    out: dict[str, list[str]] = {}
    for node in nodes:
        if reason := service.get(node, "not among the nodes that this site's jobs may get"):
            out.setdefault(reason, []).append(node)
    fleet["count"], fleet["out"] = len(nodes), {reason: hostlist.fold(own) for reason, own in out.items()}


def usable(fleet: FleetState) -> list[str]:
    out = results.out_of_service(fleet)
    return sorted(
        (node for node in hostlist.expand(fleet["nodes"]) if node not in out), key=formatting.natural
    )


def in_service(fleet: FleetState) -> int:
    return fleet["count"] - len(results.out_of_service(fleet))


def choose(document: Document, study: Study, site: Site) -> FleetState:
    """Away from the cluster the nodes have no names, unless the study lists them."""
    listed, described = set(hostlist.expand(study.nodelist)), site.as_dict()
    fleet: FleetState = {
        "asked": study.nodelist,
        "nodes": hostlist.fold(listed),
        "count": len(listed) or site.slurm.nodes,
        "out": {},
        "demands": [],
        "withdrawn": [],
        "added": [],
        "splits": {},
        "again": {},
        "retested": False,
    }
    if can_ask_slurm(described):
        if unknown := listed - slurm_nodes.service(described["slurm"]).keys() if listed else None:
            raise InputError(
                f"{hostlist.fold(unknown)}: not in the partition {site.slurm.partition}, or barred by "
                "shakedown_slurm_options; correct the node list"
            )
        look(fleet, described)
    if not in_service(fleet):
        raise document.error((), "none of its nodes is up, so nothing can be run; see `sinfo -R`")
    return fleet


def with_soak(study: Study) -> Study:
    if not study.soak:
        return study
    seconds = in_seconds(study.soak)
    if not 1 <= seconds <= 30 * 86400:
        raise InputError(f"soak: {study.soak} is not between 1 s and 30 days; write it like 4h")
    length = {"seconds": f"{seconds:.15g}"}
    soak = Entry.model_validate({"name": results.SOAK, "parameters": length, "repeats": 1})
    soak.timeout = seconds + (study.timeout or _SOAK_START_SECONDS)
    return study.model_copy(update={"workloads": [*study.workloads, soak]})


def adjust(document: Document, study: Study, resolved: Resolved, chosen: int) -> Resolved:
    """The soak takes its own time; and groups are evened out, so that 65 nodes make two of 33, not two of 64."""
    if study.soak:
        for size in resolved.plan["workloads"][results.SOAK]["sizes"].values():
            size["seconds"] += in_seconds(study.soak) - float(size["parameters"].get("seconds", 0))
    if not study.every_node:
        return resolved
    rows = []
    for row in resolved.rows:
        if len(row.factors.get("nodes", ())) > 1:
            raise document.error(
                ("every_node",), f"`nodes` is the size of a group; give {row.workload} one level"
            )
        groups = math.ceil(chosen / int(row.factors["nodes"][0])) if row.elastic else 0
        even = {"nodes": [str(math.ceil(chosen / groups))]} if groups else {}
        rows.append(replace(row, factors=row.factors | even))
    return replace(resolved, rows=rows)


def read_contract(document: Document, study: Study, plan: Plan, is_option: bool) -> tuple[bytes, list[str]]:
    """Its file, and what the study can't check of it."""
    if not study.contract:
        return b"", []
    from shakedown.outliers import contract

    read = contract.read(Path(study.contract) if is_option else Path(document.name).parent / study.contract)
    return read.source, list(contract.doubts(read, plan["workloads"]))


def groups_of(nodes: Sequence[str], size: int) -> list[tuple[str, ...]]:
    """Each is drawn from all over the list, so that its pairs cross the whole fabric. The last is filled up with
    nodes of the first."""
    count = math.ceil(len(nodes) / size)
    rows = [nodes[start : start + NEIGHBOURS] for start in range(0, len(nodes), NEIGHBOURS)]
    dealt = [node for group in range(count) for row in rows[group::count] for node in row]
    dealt += dealt[: count * size - len(dealt)]
    return [tuple(dealt[start : start + size]) for start in range(0, len(dealt), size)]


def in_group(config: PlannedConfig, number: int, hosts: Sequence[str]) -> PlannedConfig:
    return replace(config, shape=config.shape._replace(group=number, hosts=tuple(hosts)))


def cover(
    fleet: FleetState, configs: Sequence[PlannedConfig], elastic: Collection[str]
) -> list[PlannedConfig]:
    """Each configuration in as many groups as hold every node that is in service."""
    fleet["demands"] = [
        {
            "config": config.id,
            "workload": config.workload,
            "factors": config.factors,
            "repeats": config.repeats,
            "nodes": config.shape.nodes,
            "elastic": config.workload in elastic,
        }
        for config in configs
        if not config.profiled
    ]
    nodes, sizes = usable(fleet), {config.shape.nodes for config in configs}
    if nodes and max(sizes) > len(nodes):
        raise InputError(
            f"it needs {max(sizes)} nodes, and {len(nodes)} of those chosen are up; see `sinfo -R`"
        )
    groups: Mapping[int, list[tuple[str, ...]]] = {
        size: groups_of(nodes, size) if nodes else [()] * math.ceil(fleet["count"] / size) for size in sizes
    }
    return [
        in_group(config, number, hosts)
        for config in configs
        for number, hosts in enumerate(groups[config.shape.nodes], 1)
    ]


def describe(fleet: FleetState) -> Iterator[str]:
    if not fleet["nodes"]:
        yield (
            "Slurm can't be asked for its nodes from here, so with sbatch it chooses each group's, and may miss some. "
            "`shakedown submit` on the cluster names them, and leaves out those that are down."
        )
    for reason, nodes in list(fleet["out"].items())[:10]:
        yield f"Untested for now: {nodes}, {reason}."
    if fleet["out"]:
        yield "`shakedown resume` tests those that have come back, into the same verdict."
