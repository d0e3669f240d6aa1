"""What proofs share."""

from __future__ import annotations

from typing import Any, Literal, overload

from shakedown.core.model.evidence import Nodes
from shakedown.core.proofs import tally
from shakedown.core.schema import Claim

# What the witness library reports from each rank, by the type of its value.
TextKey = Literal[
    "mpi", "pml", "mtl", "ofi_providers", "libraries", "glibc", "memory_policy", "thp_enabled", "governor", "set_khz",
    "program",
]  # fmt: skip
NumberKey = Literal["world", "thread_level", "memlock_kb", "malloc_huge_kb"]
FlagKey = Literal["container"]

SILENT = "not every rank reported: the program is static, or stopped early, or never started MPI"


def proved(claim: str, detail: str) -> Claim:
    return {"claim": claim, "verdict": "proved", "detail": detail}


def refuted(claim: str, detail: str) -> Claim:
    return {"claim": claim, "verdict": "refuted", "detail": detail}


def unknown(claim: str, detail: str) -> Claim:
    return {"claim": claim, "verdict": "unknown", "detail": detail}


def _distinct(nodes: Nodes, key: str) -> list[Any]:
    return sorted({value for node in nodes.values() for value in node["seen"].get(key, ())})


@overload
def seen(nodes: Nodes, key: TextKey) -> list[str]: ...
@overload
def seen(nodes: Nodes, key: NumberKey) -> list[int]: ...
@overload
def seen(nodes: Nodes, key: FlagKey) -> list[bool]: ...
def seen(nodes: Nodes, key: str) -> list[Any]:
    """The distinct values that ranks reported for `key`."""
    return _distinct(nodes, key)


def seen_variable(nodes: Nodes, name: str) -> list[str]:
    """The distinct values that ranks had for one of the configuration's environment variables."""
    return _distinct(nodes, f"env.{name}")


def witnesses(nodes: Nodes) -> int:
    return sum(tally.of(node)["reports"] for node in nodes.values())
