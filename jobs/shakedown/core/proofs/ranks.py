"""Proofs of how many ranks ran, where, on which MPI and in which runtime."""

from __future__ import annotations

import os
import re

from shakedown.core import formatting, modules
from shakedown.core.configuration import Configuration
from shakedown.core.formatting import series
from shakedown.core.model.evidence import Nodes
from shakedown.core.model.site import MpiFamily
from shakedown.core.proofs import tally
from shakedown.core.proofs.common import SILENT, proved, refuted, seen, unknown, witnesses
from shakedown.core.schema import Claim

_VERSIONS: dict[MpiFamily, str] = {
    "openmpi": r"Open MPI v?(\d[\d.]*\d)",
    "intel": r"Intel\(R\) MPI Library (\d[\d.]*\d)",
    "mpich": r"(?:MPICH|MVAPICH2?)\s+(?:[Vv]ersion\s*:?\s*)?(\d[\d.]*\d)",
}


def identify_mpi(text: str) -> tuple[MpiFamily, str] | None:
    """Family and version, from the first line of MPI_Get_library_version."""
    for family, pattern in _VERSIONS.items():
        if match := re.search(pattern, text):
            return family, match[1]
    return None


def world_size(config: Configuration, nodes: Nodes, reported: int | None) -> Claim | None:
    """`reported` is the size by the program's own output, which counts only if no rank gave one."""
    if not config.workload["mpi"]:
        return None
    wanted = config.placement.ranks
    sizes = seen(nodes, "world") or ([reported] if reported else [])
    if sizes == [1] and wanted > 1:
        return refuted(
            "world-size",
            f"each of the {wanted} ranks started as a world of one, since none found the launcher's PMI; "
            "look for --cleanenv, a wrapper that clears the environment, or the wrong `srun --mpi`",
        )
    if sizes and sizes != [wanted]:
        return refuted("world-size", f"ranks saw a world of {series(map(str, sizes))}, not of {wanted}")
    if not sizes:
        return unknown("world-size", SILENT)
    return proved("world-size", f"{formatting.count(wanted, 'rank')} in one world")


def hosts(config: Configuration, nodes: Nodes) -> Claim:
    place = config.placement
    if witnesses(nodes) < place.ranks:
        return unknown("hosts", SILENT)
    ranks = {host: tally.of(node) for host, node in nodes.items()}
    counts = sorted({own["distinct"] for own in ranks.values()})
    if counts[0] == 0 or counts[-1] > place.ranks_per_node:
        found = series(f"{own['distinct']} on {host}" for host, own in ranks.items())
        return refuted(
            "hosts",
            f"the layout has {formatting.count(place.ranks_per_node, 'rank')} per node, and there were {found}",
        )
    for host, own in ranks.items():
        if len(counts) == 1 and set(own["steps"]) - {place.nodes if place.cyclic else 1}:
            order, rest = "cyclic" if place.cyclic else "block", own["distinct"] - len(own["first"])
            numbers = series([*map(str, own["first"]), *[f"{rest:,} more"] * bool(rest)], 5)
            return refuted("hosts", f"{host} had ranks {numbers}, which is not {order} order")
    found = (
        f"{' or '.join(map(str, counts))} {formatting.plural(counts[-1], 'rank')} on each of {series(nodes)}"
    )
    if not place.switches:
        return proved("hosts", found)
    leaves = sorted({node["switches"].rpartition(".")[2] for node in nodes.values()})
    if "" in leaves:
        return unknown("hosts", f"{found}, but Slurm may have stopped waiting for so few switches")
    if len(leaves) > place.switches:
        return refuted(
            "hosts",
            f"the nodes were under {len(leaves)} switches ({series(leaves)}), not {place.switches}: "
            "Slurm stops waiting for so few after max_switch_wait",
        )
    return proved("hosts", f"{found}, under {series(leaves)}")


def library(config: Configuration, nodes: Nodes) -> Claim | None:
    """A bound or native run must have the host's very version; a hybrid one, the image's."""
    if not config.workload["mpi"]:
        return None
    stack, texts = config.stack, [text for text in seen(nodes, "mpi") if text]
    found = {identify_mpi(text) for text in texts}
    if not texts or None in found:
        return unknown("mpi", f"the library calls itself '{texts[0]}'" if texts else SILENT)
    names = series(" ".join(pair) for pair in sorted(filter(None, found)))
    if config.workload["runs_in"] != "image" and "mpi" not in config.factors:
        return proved("mpi", f"the program's own {names}")
    version = config.image["mpi_version"] if config.uses_images_mpi else stack["version"]
    if found != {(stack["family"], version)}:
        return refuted(
            "mpi",
            f"ranks ran on {names}, not on {stack['family']} {version}; "
            "if the cluster has changed, deploy again, and if the program is yours, check its RPATH",
        )
    return proved(
        "mpi", f"{names}, from {series(path for path in seen(nodes, 'libraries') if 'libmpi' in path)}"
    )


def runtime(config: Configuration, nodes: Nodes) -> Claim:
    inside = seen(nodes, "container")
    if not inside:
        return unknown("runtime", SILENT)
    wanted, other = ("inside", "outside") if config.in_container else ("outside", "inside")
    if inside != [config.in_container]:
        return refuted("runtime", f"ranks ran {other} a container")
    return proved("runtime", f"ranks ran {wanted} a container")


def site_build(config: Configuration, nodes: Nodes) -> Claim:
    """A program that the modules lack may still be found, in the system's own directories."""
    programs = seen(nodes, "program")
    if not programs:
        return unknown("build", SILENT)
    for path in programs:
        if os.path.dirname(path) in modules.SYSTEM_PATH.split(":") or path.startswith(
            config.image["unpacked"] + "/"
        ):
            return refuted(
                "build", f"ranks ran {path}, which is no module's; give the level as MODULE:PROGRAM"
            )
    return proved("build", f"ranks ran {series(programs)}")
