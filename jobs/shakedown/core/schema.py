"""The shape of what a campaign stores. docs/formats.md describes the files."""

from __future__ import annotations

from typing import Any, Literal, TypedDict

FORMAT = 1

Status = Literal["ok", "failed", "timeout", "invalid", "truncated"]
Better = Literal["higher", "lower"]
Verdict = Literal["proved", "refuted", "unknown"]


class _Measurement(TypedDict):
    metric: str
    value: float
    unit: str


class Measurement(_Measurement, total=False):
    better: Better  # Absent for a figure that is neither, such as a total energy: it is never compared.
    at: dict[str, float | str]  # A point on a curve, such as {"bytes": 8}. Absent for a headline figure.
    spread: dict[str, float]  # min, median, p99 and max over iterations; rank_min and so on over ranks.


class Check(TypedDict):
    passed: bool
    detail: str


class Claim(TypedDict):
    claim: str  # world-size, hosts, binding, interconnect, tuning, mpi...
    verdict: Verdict
    detail: str


class Shape(TypedDict):
    nodes: int
    ranks: int
    threads: int  # a rank
    cores_per_node: int  # physical cores that a node has, used or not


class Span(TypedDict):
    """Bytes of a file beside the records: `file` is relative to the campaign."""

    file: str
    offset: int
    length: int


class _Run(TypedDict):
    run: str  # Its id in the manifest.
    block: str  # Empty if it belongs to none, as for imported results.
    attempt: str  # Runs pair only within one campaign, block and attempt.
    workload: str
    factors: dict[str, str]  # Levels are always text.
    status: Status
    measurements: list[Measurement]  # Kept whatever the status; only those of `ok` runs are ever averaged.


class Run(_Run, total=False):
    reason: str  # Why the status is not `ok`, with the cure if it is known.
    check: Check
    alone: dict[str, dict[str, str]]  # If it ran on each node alone: the status and reason of those not ok.
    phases: dict[str, float]  # Seconds, on the slowest rank.
    proof: list[Claim]
    flags: dict[str, str]  # Name (lab, oversubscribed, busy-node...) to a sentence for the reader.
    command: str  # To paste into a shell inside an allocation.
    started: float  # Seconds since the epoch, by the first node's clock.
    seconds: float  # Wall time of the launch, start-up included.
    job: str
    hosts: list[str]
    shape: Shape
    provenance: dict[str, str]  # kernel, cpu, mpi, ucx, image, firmware, source...
    counters: dict[str, float]  # Over all its nodes. A counter that the nodes lack is absent, never zero.
    output: Span  # Raw output, as text.
    detail: Span  # Gzipped JSON: {"nodes": {host: {"counters": ..., "devices": ..., "ranks": [...]}}}.
    profiled: bool  # Ran under the MPI profiler, so never pooled with runs that did not.
    profile: Span  # Gzipped JSON: the MPI profile.


class _PlannedRun(TypedDict):
    format: int
    run: str
    block: str
    config: str
    workload: str
    factors: dict[str, str]


class PlannedRun(_PlannedRun, total=False):
    """A line of manifest.jsonl."""

    profiled: bool


class Skip(TypedDict):
    workload: str
    factors: dict[str, str]
    reason: str


class _Header(TypedDict):
    format: int
    id: str
    name: str


class Header(_Header, total=False):
    """campaign.json. A campaign made by `import` has only the required keys."""

    version: str  # Of the Shakedown that planned it.
    question: str
    factors: dict[str, list[str]]  # In the study's order.
    baseline: dict[str, str]
    margin: float
    sections: list[str]  # The study's own report sections.
    workloads: dict[str, dict[str, Any]]  # summary, kind, stands_for, scaling.
    system: dict[str, Any]  # name, nodes, cores_per_node, cpu, slurm, lab, grafana_url.
    skipped: list[Skip]
    notes: list[str]
    location: str  # The directory that its jobs run in.
    nodelist: str
    arrays: list[dict[str, Any]]  # file, job_name, first, blocks, nodes, minutes, throttle.
    adaptive: dict[str, Any]  # For `repeats: auto`: first, step and most blocks; waves so far; budget.
    digests: dict[str, str]  # The SHA-256 of plan.json and study.yml, as they were planned.
    search: dict[str, Any]  # budget; rounds so far; each workload's state; confirm_from, a block's number.
    retest: dict[str, Any]  # budget; from, the number of the first retest's block.
    runs: int
    node_hours: float
