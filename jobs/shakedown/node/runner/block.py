"""An array task: run each of a block's configurations once, and record each as it ends."""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import signal
import time
from functools import partial
from pathlib import Path

from shakedown.core import amendments, formatting, progress, slurm, terminal
from shakedown.core.campaign import (
    MANIFEST,
    RECORDS,
    Attempt,
    Campaign,
    read_attempt,
)
from shakedown.core.errors import InputError
from shakedown.core.factors import configure
from shakedown.core.integrity import ImageGuard
from shakedown.core.schema import (
    AttemptOutcome,
    PlannedRun,
)
from shakedown.node.runner.allocation import find_slurm, require_cluster
from shakedown.node.runner.collector_step import CollectorLost, Collectors
from shakedown.node.runner.live_counters import relaying
from shakedown.node.runner.recorder import Recorder
from shakedown.node.runner.run import Watching, execute, restore
from shakedown.node.runner.streaks import Streaks

SUSPENDED = "its job was suspended while it ran, so its times are wrong; `resume --retry` runs it again"


class Interrupted(BaseException):
    """Slurm is ending the job."""


def _interrupt(number: int, frame: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise Interrupted


def _is_running(attempt: Attempt) -> bool:
    """Is another job at this block? Slurm is asked, since a node's clock may be wrong."""
    if attempt.end or not attempt.begin or attempt.begin["job"] == os.environ["SLURM_JOB_ID"]:
        return False
    try:
        state = slurm.call(
            ["squeue", "--all", "--noheader", "--format=%A %T", f"--jobs={attempt.begin['job']}"]
        ).stdout
    except InputError as error:
        return "Invalid job id" not in str(error) and attempt.is_live(time.time())
    return f"{attempt.begin['job']} RUNNING" in state.splitlines()


def _planned(directory: Path, block: str) -> list[PlannedRun]:
    mark = f'"block":"{block}"'.encode()
    with (directory / MANIFEST).open("rb") as lines:
        return [run for run in (json.loads(line) for line in lines if mark in line) if run["block"] == block]


def _run_all(campaign: Campaign, runs: list[PlannedRun], recorder: Recorder, streaks: Streaks | None) -> bool:
    directory, plan, corrected = campaign.directory.resolve(), campaign.plan(), campaign.amendments.patterns
    guard, all_ok, continued = ImageGuard(), True, []
    require_cluster(plan["site"])
    signal.signal(signal.SIGCONT, lambda *_: continued.append(True))
    collectors = Collectors(plan["site"]["privileged"]["program"])
    with contextlib.closing(collectors), relaying(collectors, recorder.path, Path(plan["site"]["directory"])):
        recorder.check_clocks(collectors)
        if "fleet" in campaign.header:
            recorder.check_health(collectors, "before")
        for run in runs:
            what = f"{run['run']} {formatting.labelled(run['workload'], run['factors'])}"
            if streaks and streaks.is_hopeless(run):
                recorder.stop(run)
                terminal.say(f"{what} {progress.STOPPED}: {progress.WHY_STOPPED}")
                all_ok = False
                continue
            config = configure(plan, run["workload"], run["factors"])
            guard.check(config.image)
            recorder.start(run)
            continued.clear()
            timeline = plan["timeline"] if run.get("profiled") else None
            watching = Watching(keep=partial(recorder.keep_output, run))
            result = execute(config, collectors, directory, timeline, watching)
            if run["workload"] in corrected:
                result.record["patterns"] = amendments.checksum(corrected[run["workload"]])
            if continued:
                result.record |= {"status": "invalid", "reason": SUSPENDED}
            if result.record["status"] != "ok":
                time.sleep(0.5)  # Slurm signals the steps before the script: a cancelled run has not failed.
            recorder.finish(run, result)
            all_ok &= result.record["status"] == "ok"
            if streaks and not continued:
                streaks.add(run, result.record, result.output)
            terminal.say(f"{what} {result.record['status']} {result.record['reason']}".rstrip())
            if config.tuning["profile"]:
                restore(collectors)
        if "fleet" in campaign.header:
            recorder.check_health(collectors, "after")
    return all_ok


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="block", description=__doc__)
    parser.add_argument("campaign", type=Path)
    parser.add_argument("--first", type=int, required=True, help="the block that task 0 runs")
    parser.add_argument("--retry", action="store_true", help="also run again what did not end well")
    options = parser.parse_args(argv)
    if "SLURM_ARRAY_TASK_ID" not in os.environ:
        raise InputError("a block runs as a task of a job array; submit its file with sbatch")
    campaign = Campaign(options.campaign)
    directory = campaign.directory.resolve()
    with contextlib.suppress(InputError):  # An edited plan is refused below, where the reason is recorded.
        find_slurm(campaign.plan()["site"])
    block = f"b{options.first + int(os.environ['SLURM_ARRAY_TASK_ID']):05}"
    paths, planned = sorted((directory / RECORDS).glob(f"{block}.*.jsonl")), _planned(directory, block)
    attempts = [read_attempt(path, True, campaign.amendments) for path in paths]
    if "fleet" in campaign.header:
        planned = [run for run in planned if run["run"] not in campaign.header["fleet"]["withdrawn"]]
    runs = progress.remaining(planned, attempts, options.retry)
    if not runs:
        terminal.say(f"{block} is done already")
        return 0
    try:
        if attempts and _is_running(attempts[-1]):
            raise FileExistsError
        recorder = Recorder(
            directory, block, int(attempts[-1].path.name.split(".")[1]) + 1 if attempts else 1
        )
    except FileExistsError:
        terminal.say(f"{block} is running in another job")
        return 0
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}; the job must be able to write there") from None
    signal.signal(signal.SIGTERM, _interrupt)
    outcome: AttemptOutcome = "complete"
    reason, all_ok = "", False
    streaks = Streaks(directory, recorder.begin["hosts"], recorder.begin["attempt"], options.retry)
    # Its failures are findings, and the other nodes must be tried.
    seeks_bad_nodes = campaign.header.keys() & {"retest", "fleet"}
    try:
        try:
            all_ok = _run_all(campaign, runs, recorder, None if seeks_bad_nodes else streaks)
        except (CollectorLost, InputError, OSError) as error:
            outcome, reason = "error", str(error)
            time.sleep(2)  # The collectors may have gone only because Slurm is ending the job.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    except Interrupted:
        outcome, reason = "interrupted", "Slurm ended its job: cancelled, preempted, requeued or out of time"
    recorder.end(outcome, reason, all_ok and outcome == "complete" and len(runs) == len(planned))
    with contextlib.suppress(OSError):
        terminal.say(f"{block} {outcome} {reason}".rstrip())
    return 0 if all_ok else 1
