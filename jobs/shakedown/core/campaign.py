"""Reading a campaign directory: the plan, the attempts at its blocks, and the runs that count."""

from __future__ import annotations

import gzip
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from shakedown.core import records
from shakedown.core.amendments import Amendments, key_of
from shakedown.core.errors import InputError, match_name
from shakedown.core.integrity import sha256
from shakedown.core.migrations import with_defaults
from shakedown.core.schema import Begin, End, Header, HealthCheck, PlannedRun, Run, Span, Start, Stop

if TYPE_CHECKING:  # `status` has no use for them, and should start quickly.
    from shakedown.core.model.evidence import NodeEvidence
    from shakedown.core.model.plan import Plan

HEADER = "campaign.json"
MANIFEST = "manifest.jsonl"
CONTRACT = "contract.yml"
PLAN = "plan.json"
RECORDS = "records"

# A live attempt touches its file every HEARTBEAT_SECONDS, so that a killed job doesn't look live for long.
HEARTBEAT_SECONDS = 10
SILENCE_SECONDS = 90


@dataclass
class Attempt:
    """One file of records: one try at a block, or one import.

    Its entries are a `begin`, then a `start` and a `run` for each run, then an `end`.
    An import has only `run` entries.
    """

    path: Path
    touched: float
    begin: Begin | None = None
    running: Start | None = None  # The last one, if no `run` followed it.
    end: End | None = None
    runs: list[Run] = field(default_factory=list)
    stops: list[Stop] = field(default_factory=list)
    health: list[HealthCheck] = field(default_factory=list)
    clock_errors: dict[str, int] = field(default_factory=dict)  # Seconds, of the nodes that are far out.
    damaged: list[int] = field(default_factory=list)

    def is_live(self, now: float) -> bool:
        return self.begin is not None and self.end is None and now - self.touched < SILENCE_SECONDS


def read_attempt(path: Path, brief: bool = False, amendments: Amendments | None = None) -> Attempt:
    """With `amendments`, its runs are as they were read last."""
    attempt = Attempt(path, path.stat().st_mtime)
    entries, attempt.damaged = records.read(path, brief)
    for entry in entries:
        kind = entry.pop("kind")
        if kind == "run":
            attempt.runs.append(cast(Run, entry))
            attempt.running = None
        elif kind == "start":
            attempt.running = cast(Start, entry)
        elif kind == "begin":
            attempt.begin = cast(Begin, entry)
        elif kind == "stop":
            attempt.stops.append(cast(Stop, entry))
        elif kind == "health":
            attempt.health.append(cast(HealthCheck, entry))
        elif kind == "clocks":
            attempt.clock_errors = entry["errors"]
        elif kind == "end":
            attempt.end = cast(End, entry)
    if amendments and amendments.readings:
        attempt.runs = list(map(amendments.as_read_last, attempt.runs))
    return attempt


class Campaign:
    """A snapshot: open the directory again to see newer records.

    A `brief` one opens several times as fast, and tells how each run went but not what it measured.
    """

    def __init__(self, directory: Path | str, brief: bool = False) -> None:
        self.directory, self._brief = Path(directory), brief
        self._files: dict[str, Path | None] = {}  # Those that records point to, if they are inside it.
        path = self.directory / HEADER
        try:
            self.header: Header = json.loads(path.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            raise InputError(
                f"{directory}: is not a campaign, since it has no {HEADER}; "
                "name a directory made by `shakedown plan` or `shakedown import`"
            ) from None
        except ValueError as error:
            raise InputError(f"{path}: is damaged ({error}); restore it from a copy") from None
        records.require_format(self.header.get("format") if isinstance(self.header, dict) else None, path)
        for key in ("id", "name"):
            if not isinstance(self.header.get(key), str):
                raise InputError(f"{path}: is damaged (it has no {key}); restore it from a copy")

    def planned(self) -> Iterator[PlannedRun]:
        withdrawn = set(self.header["fleet"]["withdrawn"]) if "fleet" in self.header else None
        return (
            (run for run in self.manifest() if run["run"] not in withdrawn) if withdrawn else self.manifest()
        )

    def manifest(self) -> Iterator[PlannedRun]:
        """All that was ever planned."""
        path = self.directory / MANIFEST
        if not path.exists():
            return
        with path.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    run = records.parse(line.decode())[0]
                except ValueError:
                    run = None
                if not (isinstance(run, dict) and run.keys() >= PlannedRun.__required_keys__):
                    raise InputError(f"{path}:{number}: is damaged; restore it from a copy")
                yield cast(PlannedRun, run)

    @cached_property
    def attempts(self) -> list[Attempt]:
        """Oldest first within a block: attempts are numbered as they claim their file, not by any clock."""
        paths = sorted((self.directory / RECORDS).glob("*.jsonl"))
        return [read_attempt(path, self._brief, self.amendments) for path in paths]

    @cached_property
    def amendments(self) -> Amendments:
        return Amendments(self.directory)

    @cached_property
    def recorded(self) -> dict[str, Run]:
        """By its id, each run's record from the last attempt that has one."""
        return {run["run"]: run for attempt in self.attempts for run in attempt.runs}

    @cached_property
    def runs(self) -> list[Run]:
        """The runs that count: those recorded, but not excluded."""
        excluded = self.amendments.exclusions
        return [run for run in self.recorded.values() if not (excluded and key_of(run) in excluded)]

    @cached_property
    def excluded(self) -> list[tuple[Run, str]]:
        """Those that the user has set aside, each with the reason."""
        reasons = self.amendments.exclusions
        runs = self.recorded.values() if reasons else ()
        return [(run, reasons[key_of(run)]) for run in runs if key_of(run) in reasons]

    @cached_property
    def stopped(self) -> dict[str, Stop]:
        """By id, the runs that were never launched, since their configuration kept failing."""
        stops = (stop for attempt in self.attempts for stop in attempt.stops)
        return {stop["run"]: stop for stop in stops if stop["run"] not in self.recorded}

    def run(self, name: str) -> Run:
        """The record that a user means, by its id or its number."""
        wanted = f"r{int(name):06}" if name.isdecimal() and name not in self.recorded else name
        if found := match_name(wanted, self.recorded):
            return self.recorded[found]
        if wanted in self.stopped or any(run["run"] == wanted for run in self.planned()):
            raise InputError(f"{self.directory}: {wanted} has not been run; `shakedown status` says why")
        raise InputError(f"{self.directory}: has no run '{name}'; `shakedown show --runs` lists them")

    @cached_property
    def superseded(self) -> list[Run]:
        """Records that a later attempt made again. They are kept and shown, but never counted."""
        counted = {id(run) for run in self.recorded.values()}
        return [run for attempt in self.attempts for run in attempt.runs if id(run) not in counted]

    def is_edited(self, name: str) -> bool:
        """Has plan.json or study.yml changed since the campaign was planned?"""
        path, digest = self.directory / name, self.header.get("digests", {}).get(name)
        return bool(digest) and path.exists() and sha256(path) != digest

    def plan(self) -> Plan:
        path = self.directory / PLAN
        if self.is_edited(PLAN):
            raise InputError(
                f"{path}: has changed since the campaign was planned, so one label would mean two things; "
                "restore it, or plan the changed study into a new directory"
            )
        plan = json.loads(path.read_bytes())
        for name, corrected in self.amendments.patterns.items():
            plan["workloads"][name] = {**plan["workloads"][name], **corrected}
        return with_defaults(plan)

    def _read(self, span: Span) -> bytes | None:
        name = span["file"]
        if name not in self._files:
            path = (self.directory / name).resolve()
            self._files[name] = path if self.directory.resolve() in path.parents and path.is_file() else None
        if not (found := self._files[name]):
            return None
        with found.open("rb") as file:
            file.seek(span["offset"])
            return file.read(span["length"])

    def output(self, run: Run) -> str:
        """What the run printed; empty if that is gone."""
        return ((self._read(run["output"]) if "output" in run else None) or b"").decode(errors="replace")

    def printed(self, run: Run) -> str:
        """As `output`, without the line that opens each run's part of an attempt's log."""
        return self.output(run).removeprefix(f"=== {run['run']}\n")

    def unpack(self, span: Span | None) -> dict[str, Any]:
        """A run's `detail` or `profile`; empty if it has none, or that is gone."""
        try:
            return dict(json.loads(gzip.decompress((span and self._read(span)) or b"")))
        except (OSError, EOFError, ValueError, zlib.error):
            return {}

    def evidence(self, run: Run) -> dict[str, NodeEvidence]:
        """By host, what was gathered during a run; empty if it has none, or that is gone."""
        return dict(self.unpack(run.get("detail")).get("nodes", {}))
