"""An array task: run each of a block's configurations once, and record each as it ends."""

from __future__ import annotations

import argparse
import contextlib
import gzip
import json
import os
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Any

from shakedown.core import hostlist, progress, records, slurm
from shakedown.core.campaign import (
    HEARTBEAT_SECONDS,
    MANIFEST,
    RECORDS,
    Attempt,
    Campaign,
    read_attempt,
)
from shakedown.core.errors import InputError
from shakedown.core.integrity import ImageGuard
from shakedown.core.levels import Spec
from shakedown.core.run.configuration import configure
from shakedown.core.schema import PlannedRun, Span
from shakedown.node.runner.collector_step import Crew, CrewLost
from shakedown.node.runner.live_counters import relaying
from shakedown.node.runner.run import Result, execute

RESERVE_BYTES = 16 << 10
MOST_CLOCK_ERROR = 30
SUSPENDED = "its job was suspended while it ran, so its times are wrong; `resume --retry` runs it again"


class Interrupted(BaseException):
    """Slurm is ending the job."""


def _interrupt(number: int, frame: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise Interrupted


def _slurm_output() -> Spec:
    """Where this attempt's part of the job's output begins. A requeued job adds to the same file."""
    name = f"{os.environ.get('SLURM_ARRAY_JOB_ID')}_{os.environ['SLURM_ARRAY_TASK_ID']}.out"
    return {"name": name, "offset": os.fstat(sys.stdout.fileno()).st_size}


class Recorder:
    """The files of one attempt. Making one claims the attempt's number, or raises FileExistsError."""

    def __init__(self, directory: Path, block: str, number: int) -> None:
        self._directory, self._stem = directory, f"{RECORDS}/{block}.{number:03}"
        self.path = directory / f"{self._stem}.jsonl"
        self.path.touch(exist_ok=False)
        self.identity = {"block": block, "attempt": str(number), "job": os.environ["SLURM_JOB_ID"]}
        self._hosts = hostlist.expand(os.environ["SLURM_JOB_NODELIST"])
        self._clock_error = time.time() - self.path.stat().st_mtime
        # Given back at the end, so that a full disk still has room for the reason.
        self._reserve = self.path.with_suffix(".reserve")
        self.note("begin", **self.identity, hosts=self._hosts, output=_slurm_output())
        with contextlib.suppress(OSError):
            self._reserve.write_bytes(os.urandom(RESERVE_BYTES))
        threading.Thread(target=self._beat, daemon=True).start()

    def _beat(self) -> None:
        while True:
            time.sleep(HEARTBEAT_SECONDS)
            with contextlib.suppress(OSError):
                os.utime(self.path)

    def note(self, kind: str, **fields: Any) -> None:
        records.append(self.path, records.encode(kind, {**fields, "time": round(time.time(), 3)}))

    def check_clocks(self, crew: Crew) -> None:
        """Note the nodes whose clocks differ from the file server's. Nothing that is counted depends on them."""
        asked = time.time() - self._clock_error
        answers = crew.order("clock")
        heard = time.time() - self._clock_error
        errors = {host: told["time"] - min(max(told["time"], asked), heard) for host, told in answers.items()}
        if wrong := {host: round(error) for host, error in errors.items() if abs(error) > MOST_CLOCK_ERROR}:
            self.note("clocks", errors=wrong)

    def end(self, outcome: str, reason: str) -> None:
        with contextlib.suppress(OSError):
            self._reserve.unlink(missing_ok=True)
            self.note("end", outcome=outcome, reason=reason)

    def _keep(self, suffix: str, data: bytes) -> Span:
        name = f"{self._stem}.{suffix}"
        return {"file": name, "offset": records.append(self._directory / name, data), "length": len(data)}

    def _pack(self, value: object) -> Span:
        return self._keep("detail.gz", gzip.compress(json.dumps(value).encode() + b"\n"))

    def start(self, run: PlannedRun) -> None:
        self.note(
            "start", run=run["run"], workload=run["workload"], factors=run["factors"], hosts=self._hosts
        )

    def finish(self, run: PlannedRun, result: Result) -> None:
        """The record goes last, so all that it points to is on the disk."""
        record: Spec = {
            "run": run["run"],
            **self.identity,
            "workload": run["workload"],
            "factors": run["factors"],
        }
        record |= {**result.record, "hosts": self._hosts}
        record["output"] = self._keep("log", f"=== {run['run']}\n{result.output}".encode())
        if run.get("profiled"):
            record["profiled"] = True
        if result.nodes:
            record["detail"] = self._pack({"nodes": result.nodes})
        if result.profile:
            record["profile"] = self._pack(result.profile)
        records.append(self.path, records.encode("run", record))


def _is_running(attempt: Attempt) -> bool:
    """Is another job at this block? Slurm is asked, since a node's clock may be wrong."""
    if attempt.end or not attempt.begin or attempt.begin["job"] == os.environ["SLURM_JOB_ID"]:
        return False
    try:
        state = slurm.call(
            ["squeue", "--noheader", "--format=%A %T", f"--jobs={attempt.begin['job']}"]
        ).stdout
    except InputError as error:
        return "Invalid job id" not in str(error) and attempt.is_live(time.time())
    return f"{attempt.begin['job']} RUNNING" in state.splitlines()


def _planned(directory: Path, block: str) -> list[PlannedRun]:
    mark = f'"block":"{block}"'.encode()
    with (directory / MANIFEST).open("rb") as lines:
        return [run for run in (json.loads(line) for line in lines if mark in line) if run["block"] == block]


def _run_all(directory: Path, plan: Spec, runs: list[PlannedRun], recorder: Recorder) -> bool:
    guard, all_ok, continued = ImageGuard(), True, []
    signal.signal(signal.SIGCONT, lambda *_: continued.append(True))
    crew = Crew(plan["site"]["privileged"]["program"])
    with contextlib.closing(crew), relaying(crew, recorder.path, Path(plan["site"]["directory"])):
        recorder.check_clocks(crew)
        for run in runs:
            config = configure(plan, run["workload"], run["factors"])
            guard.check(config.image)
            recorder.start(run)
            continued.clear()
            result = execute(config, crew, directory, plan["timeline"] if run.get("profiled") else None)
            if continued:
                result.record |= {"status": "invalid", "reason": SUSPENDED}
            if result.record["status"] != "ok":
                time.sleep(0.5)  # Slurm signals the steps before the script: a cancelled run has not failed.
            recorder.finish(run, result)
            all_ok &= result.record["status"] == "ok"
            levels = " ".join(f"{name}={level}" for name, level in run["factors"].items())
            print(
                run["run"],
                run["workload"],
                levels,
                result.record["status"],
                result.record["reason"],
                flush=True,
            )
            if config.tuning.spec["profile"]:
                for host, answer in crew.order("restore").items():
                    if answer["failure"]:
                        raise CrewLost(f"{host} could not be restored after tuning: {answer['failure']}")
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
    block = f"b{options.first + int(os.environ['SLURM_ARRAY_TASK_ID']):05}"
    attempts = [
        read_attempt(path, brief=True) for path in sorted((directory / RECORDS).glob(f"{block}.*.jsonl"))
    ]
    runs = progress.remaining(_planned(directory, block), attempts, options.retry)
    if not runs:
        print(f"{block} is done already")
        return 0
    try:
        if attempts and _is_running(attempts[-1]):
            raise FileExistsError
        recorder = Recorder(
            directory, block, int(attempts[-1].path.name.split(".")[1]) + 1 if attempts else 1
        )
    except FileExistsError:
        print(f"{block} is running in another job")
        return 0
    signal.signal(signal.SIGTERM, _interrupt)
    outcome, reason, all_ok = "complete", "", False
    try:
        try:
            all_ok = _run_all(directory, campaign.plan(), runs, recorder)
        except (CrewLost, InputError, OSError) as error:
            outcome, reason = "error", str(error)
            time.sleep(2)  # The collectors may have gone only because Slurm is ending the job.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    except Interrupted:
        outcome, reason = "interrupted", "Slurm ended its job: cancelled, preempted, requeued or out of time"
    recorder.end(outcome, reason)
    with contextlib.suppress(OSError):
        print(block, outcome, reason, flush=True)
    return 0 if all_ok else 1
