"""How far a campaign has come, from its files."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from shakedown.core import slurm
from shakedown.core.campaign import Attempt, Campaign
from shakedown.core.endings import ending
from shakedown.core.schema import PlannedRun

NEVER_STARTS = "will never start"


def remaining(
    planned: Sequence[PlannedRun], attempts: Iterable[Attempt], retry: bool = False
) -> list[PlannedRun]:
    """What a block has yet to run; with `retry`, also what did not end well.

    Runs pair only within an attempt, so a workload's runs are done only if the last attempt that recorded any
    of them recorded them all. Otherwise all run again, and each has a fresh baseline beside it.
    """
    last: dict[str, set[str]] = {}
    for attempt in attempts:
        recorded: dict[str, set[str]] = {run["workload"]: set() for run in attempt.runs}
        for run in attempt.runs:
            if run["status"] == "ok" or not retry:
                recorded[run["workload"]].add(run["run"])
        last.update(recorded)
    unfinished = {run["workload"] for run in planned if run["run"] not in last.get(run["workload"], ())}
    return [run for run in planned if run["workload"] in unfinished]


@dataclass
class BlockProgress:
    name: str
    planned: list[PlannedRun]
    attempts: list[Attempt]
    state: str = ""  # done, running, queued, new or NEVER_STARTS; or how its last attempt ended
    reason: str = ""


def _set_state(block: BlockProgress, now: float, queue: dict[str, dict[str, str]] | None) -> None:
    last, job = block.attempts[-1] if block.attempts else None, (queue or {}).get(block.name)
    if not remaining(block.planned, block.attempts) and not (last and last.running and last.is_live(now)):
        block.state = "done"
    elif job and job["state"] == "PENDING" and slurm.will_never_start(job["reason"]):
        block.state, block.reason = NEVER_STARTS, f"its job is over one of Slurm's limits ({job['reason']})"
    elif job:
        block.state = "running" if job["state"] in ("RUNNING", "COMPLETING", "SUSPENDED") else "queued"
        block.reason = job["reason"] if job["reason"] != "None" else ""
        if last and last.begin and job["state"] in ("PENDING", "REQUEUED"):
            block.reason = f"to run again ({ending(last)[0]}) {block.reason}".strip()
    elif last is None:
        block.state = "new"
    elif queue is None and last.is_live(now):
        block.state = "running"
    else:
        block.state, block.reason = ending(last)


def blocks(campaign: Campaign, now: float, queue: dict[str, dict[str, str]] | None) -> list[BlockProgress]:
    """`queue` has Slurm's job for each block that has one, or is None where Slurm can't be asked."""
    planned, attempts = defaultdict(list), defaultdict(list)
    for run in campaign.planned():
        planned[run["block"]].append(run)
    for attempt in campaign.attempts:
        attempts[attempt.path.name.partition(".")[0]].append(attempt)
    found = [BlockProgress(name, runs, attempts[name]) for name, runs in planned.items()]
    for block in found:
        _set_state(block, now, queue)
    return found


def tally(campaign: Campaign) -> Counter[str]:
    return Counter(run["status"] for run in campaign.runs)
