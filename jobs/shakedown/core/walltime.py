"""How long runs take, by their workloads' estimates or by earlier runs, and so what a job asks for."""

from __future__ import annotations

import contextlib
import json
import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from shakedown.core import results
from shakedown.core.amendments import key_of
from shakedown.core.campaign import RECORDS, Campaign, read_attempt
from shakedown.core.errors import InputError
from shakedown.core.schema import Run

if TYPE_CHECKING:
    from shakedown.core.model.plan import Plan

LAUNCH_SECONDS = 2  # For each run, beside its own time.
BLOCK_SECONDS = 60  # For starting the collectors and checking the image.
SLACK = 3  # A slow level may take this many times a workload's estimate...
MEASURED_SLACK = 1.5  # ...and a run this many times the longest of its like.
MOST_CAMPAIGNS, MOST_RECORDS = 20, 5000


class Duration(NamedTuple):
    seconds: float
    timeout: float
    measured: bool = False

    @property
    def allowance(self) -> float:
        """No run outlasts its timeout by much."""
        least = MEASURED_SLACK * self.seconds
        return LAUNCH_SECONDS + (
            least if self.measured else max(min(SLACK * self.seconds, self.timeout), least)
        )


def minutes(runs: Iterable[Duration]) -> int:
    """Enough for every run to be slow, and for one to hang."""
    total, hang = 0.0, 0.0
    for run in runs:
        total, hang = total + run.allowance, max(hang, run.timeout - run.allowance + LAUNCH_SECONDS)
    return math.ceil((BLOCK_SECONDS + total + hang) / 60)


def runs_within(limit_minutes: float, run: Duration) -> float:
    """How many such runs a block can hold."""
    return (60 * limit_minutes - BLOCK_SECONDS - run.timeout) / run.allowance


def _finished(campaign: Campaign, workloads: set[str]) -> Iterator[Run]:
    amended = campaign.amendments
    for path in sorted((campaign.directory / RECORDS).glob("*.jsonl")):
        for run in read_attempt(path, amendments=amended).runs:
            is_wanted = run["workload"] in workloads and key_of(run) not in amended.exclusions
            if is_wanted and run["status"] in ("ok", "timeout") and "seconds" in run:
                yield run


def _alike(plan: Plan, other: Plan) -> set[str]:
    """The workloads that mean the same in both, on the same kind of node."""
    ours, theirs = plan["site"]["node"], other["site"]["node"]
    if (ours["cpu"], ours["cores"]) != (theirs["cpu"], theirs["cores"]):
        return set()
    return {name for name, workload in plan["workloads"].items() if other["workloads"].get(name) == workload}


class EarlierTimes:
    """The longest time of each configuration in the newest campaigns of a directory."""

    def __init__(self, plan: Plan, directory: Path) -> None:
        self._longest: dict[object, float] = {}
        self.runs: list[tuple[str, Run]] = []  # That they come from, each with its campaign.
        plan, left = json.loads(json.dumps(plan)), MOST_RECORDS
        with contextlib.suppress(OSError):
            newest = sorted(directory.glob(f"*/{RECORDS}"), key=lambda path: -path.stat().st_mtime)
            for campaign in (path.parent for path in newest[:MOST_CAMPAIGNS] if any(path.iterdir())):
                if not left:
                    break
                # Somebody else's campaign may be closed to us, or of another release.
                with contextlib.suppress(OSError, ValueError, KeyError, TypeError, InputError):
                    if workloads := _alike(plan, (opened := Campaign(campaign)).plan()):
                        for run in islice(_finished(opened, workloads), left):
                            self.runs.append((campaign.name, run))
                            key, left = results.configuration_key(run["workload"], run["factors"]), left - 1
                            self._longest[key] = max(self._longest.get(key, 0), run["seconds"])

    def __bool__(self) -> bool:
        return bool(self._longest)

    def seconds(self, workload: str, factors: Mapping[str, str]) -> float | None:
        return self._longest.get(results.configuration_key(workload, factors))
