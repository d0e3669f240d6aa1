"""What a capture says of the cluster, and of Shakedown's proofs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from shakedown.core.formatting import series
from shakedown.core.model.selftest import Capture, Untried
from shakedown.core.proofs import traffic
from shakedown.core.proofs.network import IDLE_RAIL_SHARE
from shakedown.selftest import cases, lies
from shakedown.selftest.runs import TriedRun, tried

LATENCY, BANDWIDTH = "latency_8b", "bandwidth_large"
SLOW_SHARE = 0.5  # Of the other's bandwidth. One short run each can't show a smaller gap.

Verdict = Literal["proved", "unknown", "refuted", "failed"]


class Row(NamedTuple):
    factor: str
    level: str
    verdict: Verdict
    why: str


class Speed(NamedTuple):
    level: str
    latency_us: float
    bandwidth_mb_s: float
    ratio: float  # Of the bandwidth, to that of the first in its table.
    remark: str


@dataclass(frozen=True)
class Result:
    rows: list[Row]
    untried: list[Untried]
    lies: list[lies.Lie]
    networks: list[Speed]
    runtimes: list[Speed]
    is_lab: bool

    @property
    def bugs(self) -> list[str]:
        refuted = [
            f"A true run was refuted: {r.factor}={r.level}. {r.why}"
            for r in self.rows
            if r.verdict == "refuted"
        ]
        passed = [lie for lie in self.lies if lie.claim["verdict"] == "proved"]
        return refuted + [
            f"A lie passed: {what}. {claim['claim']}: {claim['detail']}" for what, claim in passed
        ]

    @property
    def is_good(self) -> bool:
        return not self.bugs and all(row.verdict != "failed" for row in self.rows)


def _verdict(run: TriedRun) -> tuple[Verdict, str]:
    if not run.ran:
        return "failed", run.outcome["reason"]
    worst_first: tuple[Verdict, ...] = ("refuted", "unknown")
    for verdict in worst_first:
        if found := [
            f"{name}: {claim['detail']}" for name, claim in run.claims.items() if claim["verdict"] == verdict
        ]:
            return verdict, "; ".join(found)
    return "proved", ""


def _rows(capture: Capture, runs: Sequence[TriedRun]) -> Iterator[Row]:
    for run in runs:
        factor, level = run.case["factor"], run.case["level"]
        if factor != cases.LIE:
            yield Row(factor, level, *_verdict(run))
        elif not run.ran:  # A lie that crashes gives no wrong number.
            yield Row(factor, level, "unknown", f"it gave no result to judge: {run.outcome['reason']}")
    for case in capture["cases"][len(runs) :]:
        yield Row(case["factor"], case["level"], "failed", f"the job ended before it: {capture['complaint']}")


def _busy(run: TriedRun) -> list[str]:
    """The devices that carried its messages."""
    moved = traffic.device_bytes(run.outcome["nodes"], run.config.site["devices"])
    return sorted(name for name, count in moved.items() if count > IDLE_RAIL_SHARE * max(moved.values()))


def _remark(run: TriedRun, first: TriedRun, ratio: float) -> str:
    if run.case["factor"] == "runtime":
        return "much slower than native" if ratio < SLOW_SHARE else ""
    if run is first:
        return f"over {series(_busy(run))}" if _busy(run) else ""
    is_alike = set(_busy(first)) == set(_busy(run)) != set() and run.config.network.transport != "ud"
    return "much slower than auto on the same devices" if is_alike and ratio < SLOW_SHARE else ""


def _speeds(runs: Sequence[TriedRun], factor: str, reference: str) -> list[Speed]:
    """Each level between two nodes, beside the `reference` under the same MPI."""
    timed = [
        run
        for run in runs
        if run.case["factor"] == factor
        and _verdict(run)[0] in ("proved", "unknown")
        and run.config.placement.nodes == 2
    ]
    first = next((run for run in timed if run.case["level"] == reference), None)
    if not first:
        return []
    speeds = []
    for run in sorted(timed, key=lambda run: run is not first):
        if run.config.stack is first.config.stack:
            figures = run.outcome["figures"]
            ratio = figures[BANDWIDTH] / first.outcome["figures"][BANDWIDTH]
            remark = _remark(run, first, ratio)
            speeds.append(Speed(run.case["level"], figures[LATENCY], figures[BANDWIDTH], ratio, remark))
    return speeds


def judge(capture: Capture) -> Result:
    runs = tried(capture)
    return Result(
        rows=list(_rows(capture, runs)),
        untried=capture["untried"],
        lies=list(lies.told(runs)),
        networks=_speeds(runs, "interconnect", "auto"),
        runtimes=_speeds(runs, "runtime", "native"),
        is_lab=capture["plan"]["site"]["lab"],
    )
