"""What a node's ranks come to together. Proofs read this, so that they work alike on whole and reduced evidence."""

from __future__ import annotations

from functools import lru_cache
from typing import Literal

from shakedown.core.hostlist import expand_cpus, fold_cpus
from shakedown.core.model.evidence import NodeEvidence, RankTally

Mask = Literal["cpus", "given_cpus"]


@lru_cache(maxsize=4096)
def _cpu_set(folded: str) -> frozenset[int]:
    return frozenset(expand_cpus(folded))


def used_cpus(node: NodeEvidence, key: Mask = "cpus") -> frozenset[int]:
    """Those that the ranks' working threads could run on as MPI ended; or with `given_cpus`, at first."""
    if "reduced" in node:
        return _cpu_set(node["reduced"][key])
    return frozenset().union(*(_cpu_set(rank[key]) for rank in node["ranks"]))


def held_cpus(node: NodeEvidence) -> frozenset[int]:
    """Those that they could run on at either time."""
    used, given = used_cpus(node), used_cpus(node, "given_cpus")
    return used if given <= used else used | given


def of(node: NodeEvidence) -> RankTally:
    if "reduced" in node:
        return node["reduced"]
    ranks = node["ranks"]
    numbers = sorted({rank["rank"] for rank in ranks})
    return {
        "reports": len(ranks),
        "finished": sum(rank.get("finished", False) for rank in ranks),
        "distinct": len(numbers),
        "first": numbers[:4],
        "steps": sorted({after - before for before, after in zip(numbers, numbers[1:])}),
        "fewest_threads": min((rank["threads"] for rank in ranks), default=0),
    }


def taken_by_others(node: NodeEvidence) -> float | None:
    """Seconds for which the mean core of a node's ranks ran other work, including their start-up."""
    if "reduced" in node:
        return node["reduced"]["taken"]
    ranks = node.get("ranks", [])
    if not ranks or "busy_cpus" not in node or any("cpu_seconds" not in rank for rank in ranks):
        return None
    cpus = used_cpus(node)
    busy = sum(node["busy_cpus"].get(str(cpu), 0) for cpu in cpus)
    # Ranks that are not bound leave cores spare for other work.
    if not cpus or len(cpus) > sum(rank["threads"] for rank in ranks):
        return None
    stolen = node["counters"].get("cpu_steal_seconds", 0) / max(len(node["busy_cpus"]), 1)
    return float(max(busy - sum(rank["cpu_seconds"] for rank in ranks), 0) / len(cpus) + stolen)


@lru_cache(maxsize=256)
def folded(cpus: frozenset[int]) -> str:
    return fold_cpus(cpus)
