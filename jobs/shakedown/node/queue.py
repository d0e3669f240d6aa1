"""submit, status, cancel and resume. They are here so that a login node needs nothing but the campaign."""

from __future__ import annotations

import argparse
import gc
import os
import shlex
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from shakedown.core import formatting, progress, slurm_queue, terminal
from shakedown.core.campaign import RECORDS, Campaign
from shakedown.core.endings import OUT_OF_TIME, ending
from shakedown.core.errors import InputError
from shakedown.core.hostlist import fold_cpus
from shakedown.core.progress import BlockProgress
from shakedown.core.schema import JobArray
from shakedown.core.slurm_queue import Queue, patiently
from shakedown.core.walltime import Duration, EarlierTimes, minutes
from shakedown.node import frozen, run_faults
from shakedown.node.campaign_jobs import block_of, by_block, is_in_place, queue_of, survey

if TYPE_CHECKING:
    from shakedown.core.model.plan import Plan

Say = Callable[[str], None]
FEED_SECONDS = 60
ACTIVE = ("running", "queued")
UNWRITABLE = "you can't write there, so the jobs would fail as they start; change its owner or its mode"


def _minutes(plan: Plan, earlier: EarlierTimes, block: BlockProgress, retry: bool) -> int:
    """Time for what is left of a block, doubled for each attempt that ran out of it."""
    from shakedown.core.factors import configure  # Here, so that `status` starts quickly.

    durations = []
    for run in progress.remaining(block.planned, block.attempts, retry):
        config = configure(plan, run["workload"], run["factors"])
        seconds = earlier.seconds(run["workload"], run["factors"])
        durations.append(Duration(seconds or config.seconds, config.timeout, bool(seconds)))
    doublings = sum(ending(attempt)[0] == OUT_OF_TIME for attempt in block.attempts)
    wanted: int = minutes(durations) * 2**doublings
    return min(wanted, plan["site"]["slurm"]["max_minutes"] or wanted)


def _submit_tasks(queue: Queue, array: JobArray, tasks: list[int], arguments: list[str], say: Say) -> None:
    """Under a submit limit, feed the queue as many tasks as it takes, and wait for room for the rest."""
    size, script = len(tasks), array["file"]
    while tasks:
        indexes = f"--array={fold_cpus(tasks[:size])}%{array['throttle']}"
        try:
            job = queue.submit(array["job_name"], [indexes, *arguments])
        except InputError as error:
            if not slurm_queue.is_full(str(error)):
                raise
            if size == 1:
                jobs = [job for job in patiently(queue.jobs, say) if not job.has_ended]
                if all(job.is_held or job.will_never_start for job in jobs):
                    raise InputError(
                        f"{error}; no job of yours is about to end, so waiting won't help"
                    ) from None
                say(
                    f"The queue is full, with {formatting.count(len(tasks), 'task')} of {script} to go; waiting"
                )
                time.sleep(FEED_SECONDS)
            size = len(tasks) if size == 1 else (size + 1) // 2
        else:
            where = f" on {job.cluster}" if job.cluster else ""
            say(
                f"Submitted {formatting.count(len(tasks[:size]), 'block')} of {script} as job {job.id}{where}"
            )
            tasks = tasks[size:]


def _unwritable(campaign: Campaign) -> Path | None:
    needed = (campaign.directory, campaign.directory / RECORDS, campaign.directory / "slurm")
    return next((path for path in needed if not os.access(path, os.W_OK)), None)


def submit(directory: Path, say: Say, retry: bool = False, keeps_time: bool = False) -> int:
    """Queue every block that is neither done nor queued, and return how many. With `keeps_time`, they ask for the
    time that was planned."""
    campaign = Campaign(directory)
    if not campaign.header.get("arrays"):
        raise InputError(f"{directory}: holds imported results, so there is nothing to submit")
    planned_at = Path(campaign.header["location"])
    if not is_in_place(campaign):
        raise InputError(
            f"{directory}: its jobs were planned to run in {planned_at}; move it there, or plan again"
        )
    if closed := _unwritable(campaign):
        raise InputError(f"{closed}: {UNWRITABLE}")
    queue = queue_of(campaign)
    jobs = by_block((job for job in patiently(queue.jobs, say) if not job.has_ended), campaign)
    blocks = progress.blocks(Campaign(directory, brief=True), time.time(), jobs)
    wanted = {
        b.name: b for b in blocks if b.name not in jobs and progress.remaining(b.planned, b.attempts, retry)
    }
    plan = campaign.plan()
    for text in frozen.changes(campaign) or (frozen.reminder(campaign) if retry and wanted else ()):
        say(text)
    earlier, fixed_time = EarlierTimes(plan, planned_at.parent), "time" in plan["site"]["slurm"]["options"]
    for array in campaign.header["arrays"]:
        due = {task: wanted.get(f"b{array['first'] + task:05}") for task in range(array["blocks"])}
        tasks = {task: block for task, block in due.items() if block}
        options = []
        if (
            tasks
            and not (fixed_time or keeps_time)
            and (earlier or any(block.attempts for block in tasks.values()))
        ):
            # Of the blocks that have not begun, the first has the most runs, so it stands for them all.
            begun = [block for block in tasks.values() if block.attempts]
            fresh = [block for block in tasks.values() if not block.attempts][:1]
            options = [f"--time={max(_minutes(plan, earlier, block, retry) for block in begun + fresh)}"]
        arguments = [*options, str(planned_at / array["file"]), *(["--retry"] if retry else [])]
        _submit_tasks(queue, array, list(tasks), arguments, say)
    if not wanted:
        say("Nothing to submit: every block is done or queued")
    return len(wanted)


def cancel(directory: Path, say: Say) -> None:
    campaign = Campaign(directory)
    queue = queue_of(campaign)
    own = [job for job in patiently(queue.jobs, say) if not job.has_ended and block_of(job, campaign)]
    if jobs := patiently(lambda: queue.cancel(own), say):
        say(
            f"Cancelled {formatting.plural(len(jobs), 'job')} {formatting.series(jobs)}. Finished runs are kept."
        )
    else:
        say("None of its jobs is queued.")


def _counts(counts: Counter[str]) -> str:
    return formatting.tally(counts.most_common()) or "none yet"


def _next_step(campaign: Campaign, blocks: list[BlockProgress], states: Counter[str], bad: int) -> str:
    where = shlex.quote(str(campaign.directory))
    if states[progress.NEVER_STARTS]:
        return (
            f"Next: shakedown cancel {where}; then run the playbook, which reads the limits, and plan again"
        )
    if states[progress.UNKNOWN]:
        return "Next: ask again when Slurm answers"
    if "fleet" in campaign.header and any(map(progress.waits_for_a_node, blocks)):
        return f"Next: shakedown resume {where}, which goes on without any node that is out of service"
    if states[progress.HELD]:
        return f"Next: release its job; or shakedown cancel {where}, and then resume"
    if states["new"] and len(states) == 1:
        return f"Next: shakedown submit {where}" + (
            "" if queue_of(campaign).has("squeue") else " (unless it is queued)"
        )
    if set(states) - {"done", "new", *ACTIVE} or (states["new"] and not any(states[s] for s in ACTIVE)):
        return f"Next: shakedown resume {where}"
    if set(states) - {"done"}:
        return "Next: wait"
    if search := campaign.header.get("search"):
        return f"Next: shakedown {'search' if 'confirm_from' in search else 'submit --follow'} {where}"
    if bad and not any(run["status"] == "ok" for run in campaign.runs):
        return f"Next: shakedown show {where} {campaign.runs[0]['run'] if campaign.runs else '--runs'}"
    factors = campaign.header.get("factors")  # An import lists none.
    varies = factors is None or any(len(levels) > 1 for levels in factors.values())
    reader = "outliers" if campaign.header.keys() & {"retest", "fleet"} else "findings" if varies else "show"
    may_retry = bad and "fleet" not in campaign.header  # There, a failure is a finding.
    return f"Next: shakedown {reader} {where}" + (
        f", or shakedown resume --retry {where}" if may_retry else ""
    )


def _warnings(campaign: Campaign, states: Counter[str]) -> Iterator[str]:
    if (states["new"] or states[progress.NOT_LAUNCHED]) and (closed := _unwritable(campaign)):
        yield f"  {closed}: {UNWRITABLE}"
    errors = {host: error for attempt in campaign.attempts for host, error in attempt.clock_errors.items()}
    for host, error in list(errors.items())[:8]:
        yield f"  {host}'s clock is {error:+,.0f} s from the file server's. This shifts its dashboards, but no result."
    if campaign.is_edited("study.yml"):
        yield "  study.yml has been edited, which changes nothing here; plan it into a new directory."


def describe(campaign: Campaign, blocks: list[BlockProgress]) -> Iterator[str]:
    planned, tally = sum(len(block.planned) for block in blocks), progress.tally(campaign)
    states, done = Counter(block.state for block in blocks), sum(tally.values())
    filled = round(30 * min(done / planned, 1)) if planned else 30
    yield f"{campaign.header['id']}  [{'#' * filled}{'.' * (30 - filled)}]  {done:,} of {planned or done:,} runs"
    yield f"runs: {_counts(tally)}   blocks: {_counts(states)}"
    for block in [block for block in blocks if block.state == "running" and block.attempts][:8]:
        if now := block.attempts[-1].running:
            hosts = formatting.series(now["hosts"], 2)
            yield f"  now on {hosts}: {formatting.labelled(now['workload'], now['factors'])}"
    stuck: dict[tuple[str, str], list[str]] = {}
    for block in blocks:
        if block.reason:
            stuck.setdefault((block.state, block.reason), []).append(block.name)
    for (state, reason), names in list(stuck.items())[:8]:
        yield f"  {formatting.series(names, 3)} {state}: {reason}"
    bad = [run for run in campaign.runs if run["status"] != "ok"]
    yield from run_faults.lines(campaign, bad)
    yield from _warnings(campaign, states)
    if bad or campaign.stopped or set(states) - {"done"}:
        yield from (f"  {text}" for text in frozen.changes(campaign))
    yield _next_step(campaign, blocks, states, len(bad) + len(campaign.stopped))


def is_bad(campaign: Campaign, blocks: list[BlockProgress]) -> bool:
    broken = any(block.state not in ("done", "new", *ACTIVE) for block in blocks)
    return broken or bool(campaign.stopped) or any(run["status"] != "ok" for run in campaign.runs)


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["submit", "status", "cancel", "resume"])
    parser.add_argument("campaign", type=Path)
    parser.add_argument(
        "--retry", action="store_true", help="also run again what failed, timed out or was invalid"
    )
    options = parser.parse_args(argv)
    if options.action == "status":
        gc.disable()  # Else a third of the time goes on looking for cycles among the records.
        campaign = Campaign(options.campaign, brief=True)
        blocks = survey(campaign)
        terminal.say(terminal.page(describe(campaign, blocks)))
        return int(is_bad(campaign, blocks))
    if options.action == "cancel":
        cancel(options.campaign, terminal.say)
    else:
        submit(options.campaign, terminal.say, options.retry)
    return 0
