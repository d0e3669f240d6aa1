"""A run's status, flags and provenance, from all that was observed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from shakedown import __version__
from shakedown.core import counters
from shakedown.core.configuration import Configuration
from shakedown.core.formatting import series
from shakedown.core.model.evidence import Nodes
from shakedown.core.parsers.base import Parsed
from shakedown.core.proofs import binding, network, tally, traffic
from shakedown.core.proofs.common import seen
from shakedown.core.run import failures
from shakedown.core.schema import Claim, Status

LEAST_MEMLOCK_KB = 1 << 20
NEEDED_WITNESS = (
    "only the witness sets a rank's memory policy or turns its huge pages off, and it can't be loaded"
)


class Ending(NamedTuple):
    code: int
    expired: bool
    seconds: float
    output: str


def ended_well_but_for_clean_up(config: Configuration, ending: Ending, parsed: Parsed, nodes: Nodes) -> bool:
    """Apptainer's exit status may be that of its own clean-up. The run is whole if every rank reached its end."""
    finished = sum(tally.of(node)["finished"] for node in nodes.values())
    is_whole = parsed.status == "ok" and finished == config.placement.ranks and not ending.expired
    return (
        bool(ending.code)
        and config.namespaces == "shared"
        and is_whole
        and failures.only_clean_up_failed(ending.output)
    )


def needs_witness(config: Configuration) -> bool:
    """The witness also makes two settings, so a run that needs either and lacks it is not what its label says."""
    return bool(config.tuning["thp"]) or config.placement.memory != "none"


def judge(config: Configuration, ending: Ending, parsed: Parsed, proof: list[Claim]) -> tuple[Status, str]:
    """A crash leaves no traffic either, so it is named before any proof but that of the world's size."""
    refuted = [claim for claim in proof if claim["verdict"] == "refuted"]
    if refuted and refuted[0]["claim"] == "world-size":
        return "invalid", refuted[0]["detail"]
    if not (ending.expired or ending.code or parsed.status != "ok"):
        return ("invalid", "; ".join(claim["detail"] for claim in refuted)) if refuted else ("ok", "")
    cause = failures.diagnose(ending.output)
    if ending.expired:
        advice = "if it is only slow, raise the study's `timeout`"
        if parsed.status == "ok" and parsed.measurements:
            where = "in MPI_Finalize" if config.workload["mpi"] else "as it ended"
            advice = f"it had printed its results, so it may have hung {where}; {advice}"
        return "timeout", f"it was still running after {config.timeout:g} s: {cause or advice}"
    if (
        parsed.check
        and not parsed.check["passed"]
        and (parsed.measurements or ending.code in (0, 1))
        and not cause
    ):
        return "failed", parsed.reason + (f" (exit status {ending.code})" if ending.code else "")
    what = f"it ended with exit status {ending.code}" if ending.code else parsed.reason
    # srun's status is the highest of its tasks', which may be that of one that it ended itself.
    if ending.code and (first := re.search(r"^srun: error: (\S+: tasks? .*)", ending.output, re.MULTILINE)):
        what += f" ({first[1][:200]})"
    return "failed" if ending.code else parsed.status, f"{what}: {cause}" if cause else what


def exited_badly(reason: str) -> bool:
    """A record keeps no exit status, but `judge` names any that is not zero."""
    return "exit status" in reason


def describe_flags(config: Configuration, nodes: Nodes) -> dict[str, str]:
    used: dict[str, frozenset[int]] = {}  # Nodes that are one kernel see each other's CPUs.
    for node in nodes.values():
        kernel, own = node["boot_id"], tally.held_cpus(node)
        used[kernel] = used[kernel] | own if kernel in used else own
    flags = counters.flags(nodes, {host: used[node["boot_id"]] for host, node in nodes.items()})
    if config.site["lab"]:
        flags["lab"] = (
            "Ran in the lab, whose nodes share one machine: its timings tell nothing of real hardware."
        )
    if config.placement.oversubscribed or binding.share_cores(nodes):
        flags["oversubscribed"] = "Ranks shared cores, so timings include waiting for a turn."
    if config.namespaces == "apart":
        flags["no-single-copy"] = (
            "Ranks had a user namespace each, so messages within a node were copied twice."
        )
    if network.fell_back_to_tcp(config, nodes):
        flags["tcp-fallback"] = "The MPI chose TCP, though the nodes have a working RDMA device."
    limits = [limit for limit in seen(nodes, "memlock_kb") if 0 <= limit < LEAST_MEMLOCK_KB]
    if (
        limits
        and any(":" in name for name in traffic.device_bytes(nodes, config.site["devices"]))
        and config.network.transport != "tcp"
    ):
        flags["low-memlock"] = (
            f"Ranks could lock only {limits[0]} kB; run `ulimit -l unlimited` before sbatch."
        )
    return flags


def total_counters(nodes: Nodes) -> dict[str, float]:
    """Nodes that are one kernel, as in the lab, have networks of their own, and all else in common."""
    kernels = {node["boot_id"]: node for node in nodes.values()}
    every = counters.total(nodes)
    if len(kernels) == len(nodes):
        return every
    own = {name: total for name, total in every.items() if counters.COUNTERS[name].scope == "network"}
    return counters.total(kernels) | own


def _pairs(values: Mapping[str, str]) -> str:
    return " ".join(f"{name}={value}" for name, value in sorted(values.items()))


def _listed(values: Iterable[str]) -> str:
    """Provenance is compared between campaigns as text, so the way that it is written must never change."""
    return series(values, last=", ")


def describe_provenance(config: Configuration, nodes: Nodes, inherited: Mapping[str, str]) -> dict[str, str]:
    """What may differ between two runs without being a factor."""
    keys = dict.fromkeys(key for node in nodes.values() for key in node["provenance"])
    told = {
        key: _listed(sorted({node["provenance"].get(key, "") for node in nodes.values()})) for key in keys
    }
    told |= {name: level for name, level in config.levels.items() if name not in config.factors}
    own_image = config.workload["runs_in"] == "image"
    told |= {
        "mpi": _listed(" ".join(text.split(",")[0].split()) for text in seen(nodes, "mpi")),
        "ucx": config.image["ucx_version"] if config.uses_images_mpi else config.stack["ucx"],
        "launcher": config.stack["launcher"],
        "slurm": config.site["slurm"]["version"],
        "image": config.image["sha256"][:16] if own_image else "",
        "mount": config.site["container"]["mode"] if config.in_container else "",
        "local_transport": _listed(
            sorted({lane.partition("/")[0] for lane in network.lanes(nodes, local=True)})
        ),
        "parameters": _pairs(
            {k: v for k, v in config.parameters.items() if f"param.{k}" not in config.factors}
        ),
        "inherited_environment": _pairs(inherited),
        "shakedown": __version__,
    }
    return {key: value for key, value in told.items() if value}
