"""Why an attempt ended early. Slurm writes the cause in the job's output, so its accounting is not needed."""

from __future__ import annotations

import contextlib
import re
import shutil
from pathlib import Path

from shakedown.core.campaign import Attempt
from shakedown.core.slurm_queue import Job

LEAST_FREE_BYTES = 1 << 20
MOST_OUTPUT_BYTES = 4 << 20
OUT_OF_TIME = "out of time"

_NOTICE = re.compile(rb"\*\*\* JOB \d+ ON \S+ CANCELLED AT \S+(?: DUE TO ([^*]*))? \*\*\*", re.IGNORECASE)
_CAUSES = {
    b"TIME LIMIT": (OUT_OF_TIME, "its job met its time limit; `resume` asks for more"),
    b"PREEMPTION": ("preempted", "a job of higher priority took its nodes"),
    b"JOB REQUEUE": ("requeued", "its job was put back in the queue"),
    b"NODE FAILURE": ("node failed", "Slurm lost one of its nodes; `sinfo -R` says which"),
}
_NO_ROOM = ("No space left on device", "Disk quota exceeded")
_DISK_FULL = ("disk full", "its records could not be written; make room first")


def _slurm_notice(attempt: Attempt) -> tuple[str, str] | None:
    """The state and reason from Slurm's line "*** JOB ... CANCELLED" in the job's output, if it is there."""
    output = attempt.begin.get("output") if attempt.begin else None
    if not output:
        return None
    with (
        contextlib.suppress(OSError),
        (attempt.path.parents[1] / "slurm" / output["name"]).open("rb") as file,
    ):
        file.seek(output["offset"])
        if notice := _NOTICE.search(file.read(MOST_OUTPUT_BYTES)):
            said = (notice[1] or b"").upper()
            known = (ending for cause, ending in _CAUSES.items() if said.startswith(cause))
            return next(known, ("cancelled", "its job was cancelled"))
    return None


def ending(attempt: Attempt) -> tuple[str, str]:
    """A state and a reason, for an attempt that is over and has runs left."""
    end = attempt.end
    if end and end["outcome"] == "complete":
        return (
            "damaged",
            f"line {attempt.damaged[0] if attempt.damaged else '?'} of {attempt.path.name} is cut",
        )
    if end and any(sign in end["reason"] for sign in _NO_ROOM):
        return _DISK_FULL
    if notice := _slurm_notice(attempt):
        return notice
    if end:
        return end["outcome"], end["reason"]
    if shutil.disk_usage(attempt.path).free < LEAST_FREE_BYTES:
        return _DISK_FULL
    if attempt.damaged:
        return "damaged", f"line {attempt.damaged[-1]} of {attempt.path.name} is cut"
    return "lost", "its job vanished: it was killed, or its first node died"


def launch_failure(campaign: Path, job: Job) -> str:
    """The reason for a block whose job failed before it recorded anything."""
    if job.state in ("BOOT_FAIL", "NODE_FAIL"):
        return f"its job ended as {job.state}; `sinfo -R` says what is wrong with the node"
    try:
        with (campaign / "slurm" / f"{job.id}.out").open(errors="replace") as file:
            said = file.read(MOST_OUTPUT_BYTES).strip().rpartition("\n")[2]
    except OSError:
        return (
            f"its job ended as {job.state} and left no output; "
            "check that the compute nodes see the campaign's directory, and that you can write in it there"
        )
    return f"its job ended as {job.state}" + (f", saying: {said[-300:]}" if said else "")
