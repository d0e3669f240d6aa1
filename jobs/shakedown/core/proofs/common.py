"""What proofs share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from shakedown.core.schema import Claim

Nodes = Mapping[str, Any]

SILENT = "not every rank reported: the program is static, or stopped early, or never started MPI"


def proved(claim: str, detail: str) -> Claim:
    return {"claim": claim, "verdict": "proved", "detail": detail}


def refuted(claim: str, detail: str) -> Claim:
    return {"claim": claim, "verdict": "refuted", "detail": detail}


def unknown(claim: str, detail: str) -> Claim:
    return {"claim": claim, "verdict": "unknown", "detail": detail}


def seen(nodes: Nodes, key: str) -> list[Any]:
    """The distinct values that ranks gave for `key`."""
    return sorted({value for node in nodes.values() for value in node["seen"].get(key, ())})


def witnesses(nodes: Nodes) -> int:
    return sum(len(node["ranks"]) for node in nodes.values())
