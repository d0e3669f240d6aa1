"""The answer: what is named, what is only suspected, and why."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

Kind = Literal["node", "switch", "link", "untested", "suspect", "cleared", "differs"]


@dataclass(frozen=True)
class Reason:
    text: str
    facts: dict[str, Any] = field(default_factory=dict)


@dataclass
class Finding:
    kind: Kind
    name: str
    nodes: tuple[str, ...]
    reasons: list[Reason] = field(default_factory=list)

    @property
    def is_bad(self) -> bool:
        return self.kind not in ("suspect", "cleared", "differs")


@dataclass
class Diagnosis:
    nodes: set[str]
    judged: set[str] = field(default_factory=set)  # Compared with their like, or held to a limit.
    unjudged: dict[str, str] = field(default_factory=dict)  # A metric of the node's that could not be.
    cautions: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # What was covered, and how it stands to the nominal.
    margin: float = 0.05
    switches: dict[str, str] = field(default_factory=dict)  # By node.
    cpus: dict[str, str] = field(default_factory=dict)
    losses: dict[str, dict[str, float]] = field(default_factory=dict)  # Beside its like, by metric and node.
    awaiting: list[tuple[tuple[str, ...], Reason]] = field(default_factory=list)  # What has had no retest.
    found: dict[tuple[Kind, str, tuple[str, ...]], Finding] = field(default_factory=dict)

    def add(self, kind: Kind, name: str, nodes: tuple[str, ...], reason: Reason) -> None:
        reasons = self.found.setdefault((kind, name, nodes), Finding(kind, name, nodes)).reasons
        if reason not in reasons:
            reasons.append(reason)

    @property
    def findings(self) -> list[Finding]:
        """The gravest first. What is named is not also listed as a suspect."""
        order = ("switch", "node", "link", "untested", "suspect", "cleared", "differs")
        named = {each.nodes for each in self.found.values() if each.kind in ("node", "link")}
        lesser = ("suspect", "cleared")
        listed = (each for each in self.found.values() if each.kind not in lesser or each.nodes not in named)
        return sorted(listed, key=lambda each: (order.index(each.kind), each.name))
