"""An array task: run each of a block's configurations once, and record each as it ends."""

from __future__ import annotations

import argparse
import contextlib
import gzip
import io
import json
import os
import signal
import sys
import threading
import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from statistics import median
from typing import Literal

from shakedown.core import amendments, formatting, hostlist, progress, records, slurm, terminal
from shakedown.core.campaign import (
    HEARTBEAT_SECONDS,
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
    Begin,
    Clocks,
    End,
    HealthCheck,
    JobOutput,
    PlannedRun,
    Run,
    RunContext,
    RunIdentity,
    Span,
    Start,
    Stop,
)
from shakedown.node.runner.allocation import find_slurm, require_cluster
from shakedown.node.runner.collector_step import CollectorLost, Collectors
from shakedown.node.runner.live_counters import relaying
from shakedown.node.runner.run import Execution, Watching, execute, restore
from shakedown.node.runner.streaks import Streaks

RESERVE_BYTES = 16 << 10
MOST_CLOCK_ERROR = 30
SUSPENDED = "its job was suspended while it ran, so its times are wrong; `resume --retry` runs it again"


class Interrupted(BaseException):
    """Slurm is ending the job."""


def _interrupt(number: int, frame: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise Interrupted


def _slurm_output() -> JobOutput:
    name = f"{os.environ.get('SLURM_ARRAY_JOB_ID')}_{os.environ['SLURM_ARRAY_TASK_ID']}.out"
    return {"name": name, "offset": os.fstat(sys.stdout.fileno()).st_size}


def _now() -> float:
    return round(time.time(), 3)


class Recorder:
    """The files of one attempt. Making one claims the attempt's number, or raises FileExistsError."""

    def __init__(self, directory: Path, block: str, number: int) -> None:
        self._directory, self._stem = directory, f"{RECORDS}/{block}.{number:03}"
        self.path = directory / f"{self._stem}.jsonl"
        self.path.touch(exist_ok=False)
        self.begin: Begin = {
            "block": block,
            "attempt": str(number),
            "job": os.environ["SLURM_JOB_ID"],
            "hosts": hostlist.expand(os.environ["SLURM_JOB_NODELIST"]),
            "output": _slurm_output(),
            "time": _now(),
        }
        self._output: tuple[str, Span] | None = None
        self._clock_error = time.time() - self.path.stat().st_mtime
        # Given back at the end, so that a full disk still has room for the reason.
        self._reserve = self.path.with_suffix(".reserve")
        self._append("begin", self.begin)
        with contextlib.suppress(OSError):
            self._reserve.write_bytes(os.urandom(RESERVE_BYTES))
        threading.Thread(target=self._beat, daemon=True).start()

    def _beat(self) -> None:
        while True:
            time.sleep(HEARTBEAT_SECONDS)
            with contextlib.suppress(OSError):
                os.utime(self.path)

    def _append(self, kind: str, entry: Begin | Clocks | HealthCheck | Start | Stop | Run | End) -> None:
        records.append(self.path, records.encode(kind, entry))

    def _clock_errors(self, collectors: Collectors) -> dict[str, float]:
        """How far each node's clock is from the file server's, at the least."""
        asked = time.time() - self._clock_error
        answers = collectors.clocks()
        heard = time.time() - self._clock_error
        return {host: told - min(max(told, asked), heard) for host, told in answers.items()}

    def check_health(self, collectors: Collectors, when: Literal["before", "after"]) -> None:
        errors, nodes = self._clock_errors(collectors), collectors.examine()
        usual = median(errors.values())
        told = {
            host: {**node, "clock_offset": round(errors[host] - usual, 2)} for host, node in nodes.items()
        }
        self._append("health", HealthCheck(when=when, detail=self._pack_nodes(told), time=_now()))

    def check_clocks(self, collectors: Collectors) -> None:
        """Note the nodes whose clocks differ from the file server's. Nothing that is counted depends on them."""
        errors = self._clock_errors(collectors)
        if wrong := {host: round(error) for host, error in errors.items() if abs(error) > MOST_CLOCK_ERROR}:
            self._append("clocks", Clocks(errors=wrong, time=_now()))

    def end(self, outcome: AttemptOutcome, reason: str, all_ok: bool) -> None:
        with contextlib.suppress(OSError):
            self._reserve.unlink(missing_ok=True)
            self._append("end", End(outcome=outcome, reason=reason, time=_now(), all_ok=all_ok))

    def _keep(self, suffix: str, data: bytes) -> Span:
        name = f"{self._stem}.{suffix}"
        return {"file": name, "offset": records.append(self._directory / name, data), "length": len(data)}

    def _pack(self, value: object) -> Span:
        return self._keep("detail.gz", gzip.compress(json.dumps(value).encode() + b"\n"))

    def _pack_nodes(self, nodes: Mapping[str, object]) -> Span:
        """Node by node, so that the whole is never in memory as text."""
        packed = io.BytesIO()
        with gzip.open(packed, "wt", compresslevel=5) as file:
            file.write('{"nodes": {')
            for place, (host, node) in enumerate(nodes.items()):
                file.write(f"{', ' if place else ''}{json.dumps(host)}: {json.dumps(node)}")
            file.write("}}\n")
        return self._keep("detail.gz", packed.getvalue())

    def start(self, run: PlannedRun) -> None:
        hosts = self.begin["hosts"]
        entry = Start(
            run=run["run"], workload=run["workload"], factors=run["factors"], hosts=hosts, time=_now()
        )
        self._append("start", entry)

    def stop(self, run: PlannedRun) -> None:
        self._append(
            "stop", Stop(run=run["run"], workload=run["workload"], factors=run["factors"], time=_now())
        )

    def keep_output(self, run: PlannedRun, output: str) -> Span:
        text = f"=== {run['run']}\n{output}"
        if not (self._output and self._output[0] == text):
            self._output = text, self._keep("log", text.encode())
        return self._output[1]

    def finish(self, run: PlannedRun, result: Execution) -> None:
        """The record goes last, so all that it points to is on the disk."""
        begin, output = self.begin, self.keep_output(run, result.output)
        identity = RunIdentity(
            run=run["run"],
            block=begin["block"],
            attempt=begin["attempt"],
            workload=run["workload"],
            factors=run["factors"],
        )
        kept = RunContext(job=begin["job"], hosts=begin["hosts"], output=output)
        if run.get("profiled"):
            kept["profiled"] = True
        if result.nodes:
            kept["detail"] = self._pack_nodes(result.nodes)
        if result.profile:
            kept["profile"] = self._pack(result.profile)
        self._append("run", {**identity, **result.record, **kept})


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
