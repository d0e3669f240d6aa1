"""What the self-test's job is asked to run, and the capture: all that it found."""

from __future__ import annotations

from typing import TypedDict

from shakedown.core.model.evidence import NodeEvidence
from shakedown.core.model.plan import Plan
from shakedown.core.schema import Status


class Tree(TypedDict):
    """Part of a node's /proc and /sys, by path."""

    files: dict[str, str]
    links: dict[str, str]  # To the last part of each one's target.


class Case(TypedDict):
    factor: str  # The one whose level is tried; or `lie`, and then `level` names the lie.
    level: str
    workload: str
    factors: dict[str, str]


class Untried(TypedDict):
    factor: str
    level: str
    reason: str


class Outcome(TypedDict):
    status: Status
    reason: str
    output: str  # Its end, if the run failed.
    figures: dict[str, float]  # By metric, the best iteration's.
    nodes: dict[str, NodeEvidence]


class Order(TypedDict):
    plan: Plan
    cases: list[Case]


class Surroundings(TypedDict):
    trees: dict[str, Tree]  # By host.
    tools: dict[str, str]  # What each command printed on the first node.


class Capture(Order, Surroundings):
    format: int
    version: str
    untried: list[Untried]
    outcomes: list[Outcome]  # One for each case, as far as the job came.
    complaint: str  # What else the job printed, if it did not come to its end.
