"""How far a campaign has come, from its files."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from shakedown.core.amendments import EXCLUDED
from shakedown.core.campaign import Attempt, Campaign
from shakedown.core.endings import ending, launch_failure
from shakedown.core.schema import MOST_FAILURES, PlannedRun
from shakedown.core.slurm_queue import FAILED_STATES, Job

NEVER_STARTS, HELD, NOT_LAUNCHED, UNKNOWN = "will never start", "held", "failed to start", "unknown"
STOPPED = "not launched"  # Of a run.
WHY_STOPPED = f"the configuration had failed in the same way {MOST_FAILURES} times in a row"


def remaining(
    planned: Sequence[PlannedRun], attempts: Iterable[Attempt], retry: bool = False
) -> list[PlannedRun]:
    """What a block has yet to run; with `retry`, also what did not end well or was not launched.

    Runs pair only within an attempt, so a workload's runs are done only if the last attempt that recorded any
    of them recorded them all. Otherwise all run again, and each has a fresh baseline beside it.
    """
    last: dict[str, set[str]] = {}
    for attempt in attempts:
        recorded: dict[str, set[str]] = {run["workload"]: set() for run in attempt.runs}
        for stop in attempt.stops:
            recorded.setdefault(stop["workload"], set()).update(() if retry else [stop["run"]])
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
    state: str = ""  # done, running, queued, new or one of the four above; or how its last attempt ended
    reason: str = ""


def _in_queue(job: Job, last: Attempt | None) -> tuple[str, str]:
    if job.is_held:
        return (
            HELD,
            f"Slurm holds its job ({job.reason}); once the cause is gone, run `{job.release_command}`",
        )
    if job.will_never_start:
        return NEVER_STARTS, f"its job asks for more than Slurm allows or has ({job.reason})"
    state = "running" if job.state in ("RUNNING", "COMPLETING", "SUSPENDED") else "queued"
    reason = "its nodes are booting" if job.state == "CONFIGURING" else job.reason.removeprefix("None")
    is_retry = last and last.end and last.end["outcome"] == "complete" and not last.damaged
    if last and last.begin and not is_retry and job.state in ("PENDING", "REQUEUED"):
        reason = f"to run again ({ending(last)[0]}) {reason}".strip()
    return state, reason


def _state(
    campaign: Campaign, block: BlockProgress, now: float, queue: Mapping[str, Job] | None, silence: str
) -> tuple[str, str]:
    last, job = block.attempts[-1] if block.attempts else None, (queue or {}).get(block.name)
    is_queued = job is not None and not job.has_ended  # It may be a retry.
    is_at_work = last and last.running and last.is_live(now)
    if not remaining(block.planned, block.attempts, retry=is_queued) and not is_at_work:
        return "done", ""
    if job and is_queued:
        return _in_queue(job, last)
    if queue is None and last and last.is_live(now):
        return "running", ""
    if silence:
        return UNKNOWN, silence
    if last:
        return ending(last)
    if job and job.state in FAILED_STATES:
        return NOT_LAUNCHED, launch_failure(campaign.directory, job)
    return "new", ""


def blocks(
    campaign: Campaign, now: float, queue: Mapping[str, Job] | None, silence: str = ""
) -> list[BlockProgress]:
    """`queue` has Slurm's job for each block that has one. It is None where Slurm can't be asked, and also where
    it was asked in vain, which `silence` then tells of."""
    planned, attempts = defaultdict(list), defaultdict(list)
    for run in campaign.planned():
        planned[run["block"]].append(run)
    for attempt in campaign.attempts:
        attempts[attempt.path.name.partition(".")[0]].append(attempt)
    found = [BlockProgress(name, runs, attempts[name]) for name, runs in planned.items()]
    for block in found:
        block.state, block.reason = _state(campaign, block, now, queue, silence)
    return found


def waits_for_a_node(block: BlockProgress) -> bool:
    """Slurm's reasons for a job that needs a node which is down, drained or reserved, or perhaps only busy."""
    signs = ("ReqNodeNotAvail", "Nodes required for job are DOWN", "PartitionNodeLimit", "PartitionConfig")
    return block.state in ("queued", NEVER_STARTS) and any(sign in block.reason for sign in signs)


def tally(campaign: Campaign) -> Counter[str]:
    statuses: Counter[str] = Counter(run["status"] for run in campaign.runs)
    return statuses + Counter({EXCLUDED: len(campaign.excluded), STOPPED: len(campaign.stopped)})
