"""The answer: what is named, what is only suspected, and why."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, TypedDict

from shakedown.core import formatting

Kind = Literal["node", "switch", "link", "untested", "suspect", "cleared", "differs"]


class ReasonFacts(TypedDict, total=False):
    """What a reason's text says, for programs. These are keys of `outliers --format json`."""

    workload: str
    factors: dict[str, str]
    status: str  # Of a run that was not ok. A slow node or link has the keys that follow.
    metric: str
    unit: str
    better: str
    value: float | str  # The measurement, or the trait.
    limit: str  # The site's limit that it missed; or else the next three.
    typical: float
    slower_by: float
    like: int  # How many peers were compared, itself included.
    slow_repeats: int
    repeats: int
    slow_retests: int
    retests: int
    trait: str  # For a node whose hardware or software differs from most.
    usual: str


@dataclass(frozen=True)
class Reason:
    text: str
    facts: ReasonFacts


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
    judged: set[str] = field(default_factory=set)  # Compared with their peers, or with a limit.
    unjudged: dict[str, str] = field(default_factory=dict)  # By node, why a metric could not be compared.
    cautions: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # What was measured, and its share of the nominal rate.
    margin: float = 0.05
    switches: dict[str, str] = field(default_factory=dict)  # By node.
    cpus: dict[str, str] = field(default_factory=dict)
    losses: dict[str, dict[str, float]] = field(default_factory=dict)  # Slowdown, by metric and node.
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
        return sorted(listed, key=lambda each: (order.index(each.kind), formatting.natural(each.name)))
