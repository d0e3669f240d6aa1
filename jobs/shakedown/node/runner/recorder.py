"""Write the files of one attempt at a block."""

from __future__ import annotations

import contextlib
import gzip
import io
import json
import os
import sys
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from statistics import median
from typing import Literal

from shakedown.core import hostlist, records
from shakedown.core.campaign import (
    HEARTBEAT_SECONDS,
    RECORDS,
)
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
from shakedown.node.runner.collector_step import Collectors
from shakedown.node.runner.run import Execution

RESERVE_BYTES = 16 << 10
MOST_CLOCK_ERROR = 30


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
