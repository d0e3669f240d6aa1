"""The shape of what a campaign stores. docs/formats.md describes the files."""

from __future__ import annotations

from typing import Literal, TypedDict

FORMAT = 1
MOST_FAILURES = 3  # Of a configuration, alike and in a row, before its other runs are not launched.

Status = Literal["ok", "failed", "timeout", "invalid", "truncated"]
Better = Literal["higher", "lower"]
Scaling = Literal["weak", "strong"]
WorkloadKind = Literal["micro", "proxy", "application"]
AttemptOutcome = Literal["complete", "interrupted", "error"]
Verdict = Literal["proved", "refuted", "unknown"]


class _Measurement(TypedDict):
    metric: str
    value: float
    unit: str


class Measurement(_Measurement, total=False):
    better: Better  # Absent for a value that is neither, such as a total energy: it is never compared.
    at: dict[str, float | str]  # A point on a curve, such as {"bytes": 8}. Absent for a headline value.
    source: str  # The meter that gave an energy.
    spread: dict[str, float]  # min, median, p99 and max over iterations; rank_min and so on over ranks.


class Check(TypedDict):
    passed: bool
    detail: str


class Claim(TypedDict):
    claim: str  # world-size, hosts, binding, interconnect, tuning, mpi...
    verdict: Verdict
    detail: str


class _Shape(TypedDict):
    nodes: int
    ranks: int
    threads: int  # Per rank.
    cores_per_node: int  # Physical cores, used or not.


class Shape(_Shape, total=False):
    ranks_per_full_node: int  # Only if the ranks filled each node in turn, and a last one in part.


class Span(TypedDict):
    """Bytes of a file beside the records: `file` is relative to the campaign."""

    file: str
    offset: int
    length: int


class NodeStatus(TypedDict):
    status: Status
    reason: str


class FailedPair(NodeStatus):
    node: str  # The client.
    peer: str
    port: str


class _RunResult(TypedDict):
    status: Status
    measurements: list[Measurement]  # Kept whatever the status; only those of `ok` runs are ever averaged.


class RunResult(_RunResult, total=False):
    """The part of a record that the run itself decides."""

    reason: str  # Why the status is not `ok`, with the fix if it is known.
    check: Check
    alone: dict[str, NodeStatus]  # If it ran on each node alone, or in pairs: those on which it was not ok.
    pairs: list[FailedPair]  # If it ran in pairs: those that failed, though both ends worked with others.
    phases: dict[str, float]  # Seconds, on the slowest rank.
    proof: list[Claim]
    flags: dict[str, str]  # Name (lab, oversubscribed, busy-node...) to a sentence for the reader.
    command: str  # To paste into a shell inside an allocation.
    started: float  # Seconds since the epoch, by the first node's clock.
    seconds: float  # Wall time of the launch, start-up included.
    shape: Shape
    provenance: dict[str, str]  # kernel, cpu, mpi, ucx, image, firmware, source...
    patterns: str  # The checksum of the corrected patterns that read it, if any did.
    counters: dict[str, float]  # Over all its nodes. A counter that the nodes lack is absent, never zero.


class Reading(_RunResult, total=False):
    """What corrected patterns make of a run's stored output. It takes the place of these fields of the record."""

    reason: str
    check: Check
    alone: dict[str, NodeStatus]
    flags: dict[str, str]
    patterns: str


class RunIdentity(TypedDict):
    run: str  # Its id in the manifest.
    block: str  # Empty if it belongs to none, as for imported results.
    attempt: str  # Runs pair only within one campaign, block and attempt.
    workload: str
    factors: dict[str, str]  # Levels are always text.


class RunContext(TypedDict, total=False):
    """Where it ran, and what is kept beside the record."""

    format: int
    job: str
    hosts: list[str]
    output: Span  # Raw output, as text.
    detail: Span  # Gzipped JSON: {"nodes": {host: NodeEvidence}}.
    profiled: bool  # Ran under the MPI profiler, so never pooled with runs that did not.
    profile: Span  # Gzipped JSON: the MPI profile.


class Run(RunIdentity, RunResult, RunContext):
    """A run's record."""


class JobOutput(TypedDict):
    """Where an attempt's part of Slurm's output file begins. A requeued job adds to the same file."""

    name: str
    offset: int


class _Begin(TypedDict):
    block: str
    attempt: str
    job: str
    hosts: list[str]
    time: float


class Begin(_Begin, total=False):
    """An attempt's first entry."""

    output: JobOutput


class Clocks(TypedDict):
    """The entry that names the nodes whose clocks are far out."""

    errors: dict[str, int]  # Seconds.
    time: float


class HealthCheck(TypedDict):
    """The entry for a look at every node's health."""

    when: Literal["before", "after"]
    detail: Span  # Gzipped JSON: {"nodes": {host: NodeHealth}}.
    time: float


class Start(TypedDict):
    """The entry before each launch."""

    run: str
    workload: str
    factors: dict[str, str]
    hosts: list[str]
    time: float


class Stop(TypedDict):
    """The entry for a run that is not launched, since its configuration keeps failing."""

    run: str
    workload: str
    factors: dict[str, str]
    time: float


class _End(TypedDict):
    outcome: AttemptOutcome
    reason: str
    time: float


class End(_End, total=False):
    """An attempt's last entry."""

    all_ok: bool  # It made every run of its block, and each was ok.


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


class WorkloadSummary(TypedDict, total=False):
    summary: str
    kind: WorkloadKind
    stands_for: list[str]
    scaling: Scaling | None
    primary: list[str]  # Its metrics that findings speak of.
    traffic: bool  # It sends messages between nodes.
    share: float  # Of the site's mix of applications.
    one_node_of: str  # The workload whose problem it runs on one node, under no level of `interconnect`.


class System(TypedDict, total=False):
    name: str
    nodes: int
    cores_per_node: int
    cpu: str
    slurm: str  # Its version.
    lab: bool
    grafana_url: str


class _JobArray(TypedDict):
    file: str
    job_name: str
    first: int  # The block that task 0 runs.
    blocks: int
    nodes: int
    minutes: int
    throttle: int


class JobArray(_JobArray, total=False):
    node_hours: float  # As expected.
    nodelist: str  # The nodes of a group or a retest.


class Source(TypedDict):
    """A workload's file of the user's own, as it was when the campaign was planned."""

    path: str
    sha256: str


class AdaptiveState(TypedDict):
    """Of `repeats: auto`."""

    first: int  # Blocks in the first wave...
    step: int  # ...in each later one...
    most: int  # ...and in all.
    waves: int  # So far.
    budget: float  # Node-hours, or 0 for no limit.


class SearchRound(TypedDict):
    runs: int
    contenders: int


class _WorkloadSearch(TypedDict):
    metric: str
    factors: dict[str, list[str]]
    baseline: dict[str, str]
    combinations: int
    runs: int  # The most that it may take.
    blocks: int  # Of the confirmation.
    node_hours: float
    rounds: list[SearchRound]


class WorkloadSearchState(_WorkloadSearch, total=False):
    stopped: Literal["settled", "budget", "runs"]
    winner: dict[str, str] | None
    contenders: int


class _Search(TypedDict):
    budget: float
    rounds: int  # So far.
    workloads: dict[str, WorkloadSearchState]


class SearchState(_Search, total=False):
    confirm_from: int  # The number of the confirmation's first block.


# `from` is the number of the first retest's block.
RetestState = TypedDict("RetestState", {"budget": float, "from": int}, total=False)


class Demand(TypedDict):
    """A configuration that every node is to run."""

    config: str
    workload: str
    factors: dict[str, str]
    repeats: int
    nodes: int
    elastic: bool  # It may run on another number of nodes.


class Repair(TypedDict):
    """A node that was tested afresh."""

    block: int  # Its results count from this block on.
    time: float
    was: str  # Its result until then, and why.


class FleetState(TypedDict):
    """Of `every_node`."""

    asked: str  # The study's node list.
    nodes: str  # All that it is to test. Empty until Slurm has been asked...
    count: int  # ...and till then this is the site's count.
    out: dict[str, str]  # Those that were out of service when last looked at, by the reason.
    demands: list[Demand]
    withdrawn: list[str]  # Planned runs that others have replaced.
    added: list[list[int]]  # The first and last block of each wave that made up for missing results.
    splits: dict[str, int]  # By node, how often its group was split for having failed.
    again: dict[str, Repair]
    retested: bool  # Since the last such wave.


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
    workloads: dict[str, WorkloadSummary]
    system: System
    skipped: list[Skip]
    notes: list[str]
    location: str  # The directory that its jobs run in.
    nodelist: str
    arrays: list[JobArray]
    adaptive: AdaptiveState
    digests: dict[str, str]  # The SHA-256 of plan.json and study.yml, as they were planned.
    search: SearchState
    retest: RetestState
    fleet: FleetState
    runs: int
    node_hours: float
    costs: dict[str, float]  # The node-hours of each workload, as first planned.
    sources: dict[str, Source]  # By workload.
