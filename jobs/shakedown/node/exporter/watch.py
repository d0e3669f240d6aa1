"""Following a directory of campaigns as it grows, reading each byte once."""

from __future__ import annotations

import contextlib
import itertools
import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, cast

from shakedown.core import amendments, records, results
from shakedown.core.amendments import Amendments
from shakedown.core.campaign import HEADER, MANIFEST, RECORDS, Attempt, Campaign
from shakedown.core.errors import InputError
from shakedown.core.schema import Begin, End, Run
from shakedown.node.exporter import runs
from shakedown.node.exporter.runs import FollowedRun

MALFORMED = (KeyError, TypeError, ValueError, AttributeError)
UNREADABLE = (OSError, InputError, *MALFORMED)

log = logging.getLogger("exporter")
_versions = itertools.count()


class Limits(NamedTuple):
    """What is served, and so the number of series. Prometheus keeps what it has already scraped."""

    campaigns: int = 30
    campaign_seconds: float = 7 * 86400
    runs: int = 500
    run_seconds: float = 6 * 3600
    configurations: int = 1000
    timeline: int = 5000
    history: int = 100_000


class FollowedAttempt:
    def __init__(self, path: Path, amended: Amendments) -> None:
        self._amended = amended
        self._forget(path)

    def _forget(self, path: Path, inode: int = 0) -> None:
        self.attempt = Attempt(path, 0)
        self.block, self.job = path.name.partition(".")[0], ""
        self.began: float | None = None
        self.running: FollowedRun | None = None
        self.hosts: list[str] = []  # Of its latest run, until it ends.
        self.runs: list[FollowedRun] = []
        self.stops: dict[str, results.ConfigurationKey] = {}  # By run.
        self._nodes = runs.nodes_of([])
        self._inode, self._offset, self._lines = inode, 0, 0

    def refresh(self) -> bool:
        """Whether there was more to read."""
        if self.attempt.end is not None:
            return False
        # Opening the file makes NFS fetch its attributes afresh, which stat alone does not.
        with self.attempt.path.open("rb") as file:
            status = os.fstat(file.fileno())
            is_new = status.st_ino != self._inode or status.st_size < self._offset
            if is_new:
                self._forget(self.attempt.path, status.st_ino)
            self.attempt.touched = status.st_mtime
            before = file.seek(self._offset)
            for line in file:
                if not line.endswith(b"\n"):
                    break
                self._offset, self._lines = self._offset + len(line), self._lines + 1
                try:
                    self._take(line)
                except (InputError, *MALFORMED):
                    self.attempt.damaged += [self._lines] * bool(line.strip())
        return is_new or self._offset != before

    def _on(self, hosts: list[str]) -> runs.Nodes:
        if hosts != self.hosts:
            self.hosts = [str(host) for host in hosts]
            self._nodes = runs.nodes_of(self.hosts)
        return self._nodes

    def _take(self, line: bytes) -> None:
        entry = records.decode(line) or {}
        records.require_format(entry["format"], self.attempt.path)
        if entry["kind"] == "begin":
            self.attempt.begin = cast(Begin, {**entry, "hosts": []})  # They would take memory.
            self.job, self.began = str(entry.get("job", "")), float(entry["time"])
        elif entry["kind"] == "start":
            self.running = runs.begun(entry, self._on(entry["hosts"]), self.job, float(entry["time"]))
        elif entry["kind"] == "run":
            self.running, nodes = None, self._on(entry.get("hosts", []))
            record = self._amended.as_read_last(cast(Run, entry))
            run = runs.recorded(record, nodes, self.job, self.attempt.touched)
            if reason := self._amended.exclusions.get(amendments.key_of(record)):
                run.status, run.reason, run.timed = amendments.EXCLUDED, reason[: runs.MOST_CHARACTERS], False
            self.runs.append(run)
        elif entry["kind"] == "stop":
            self.stops[entry["run"]] = results.configuration_key(entry["workload"], entry["factors"])
        elif entry["kind"] == "end":
            self.attempt.end, self.hosts = cast(End, {"reason": "", **entry}), []
            self._nodes = runs.nodes_of([])


def _modified(path: str | Path) -> float:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0.0


def _names(directory: str | Path) -> list[str]:
    with contextlib.suppress(OSError):
        return os.listdir(directory)
    return []


class FollowedCampaign:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.header_time = _modified(directory / HEADER)
        self.amended_time = _modified(directory / amendments.FILE)
        opened = Campaign(directory)
        self.header, self._amended = opened.header, opened.amendments
        self.id, self.study = str(self.header["id"]), str(self.header["name"])
        self.version = next(_versions)  # It changes with anything that is read, and no other campaign has it.
        self.planned: int | None = None
        self.manifest_time = 0.0
        self.attempts: dict[str, FollowedAttempt] = {}
        self.open: list[FollowedAttempt] = []  # Those that have no end yet.
        self.touched = 0.0
        self.recorded = 0  # Runs, superseded ones too.
        self.runs: list[FollowedRun] = []  # Those that count, as in Campaign.runs.
        self.configurations: dict[
            results.ConfigurationKey, list[FollowedRun]
        ] = {}  # The runs for each median.
        self.stopped: list[results.ConfigurationKey] = []  # Of each run that was not launched.
        self._names: list[str] = []
        self._manifest, self._records = directory / MANIFEST, directory / RECORDS

    def refresh(self) -> None:
        has_changed = False
        if (modified := _modified(self._manifest)) not in (0, self.manifest_time):
            with self._manifest.open("rb") as lines:
                self.planned = sum(line.endswith(b"\n") for line in lines)
            self.manifest_time, has_changed = modified, True
        if (names := _names(self._records)) != self._names:
            self.attempts = {
                name: self.attempts.get(name) or FollowedAttempt(self._records / name, self._amended)
                for name in sorted(names)
                if name.endswith(".jsonl")
            }
            self._names, self.open, has_changed = names, list(self.attempts.values()), True
        for followed in self.open:
            has_changed |= followed.refresh()
            self.touched = max(self.touched, followed.attempt.touched)
        if has_changed:
            self._take_stock()

    def _take_stock(self) -> None:
        self.version = next(_versions)
        self.open = [followed for followed in self.open if followed.attempt.end is None]
        latest = {run.run: run for followed in self.attempts.values() for run in followed.runs}
        self.recorded = sum(len(followed.runs) for followed in self.attempts.values())
        stops = {run: key for followed in self.attempts.values() for run, key in followed.stops.items()}
        self.stopped = [key for run, key in stops.items() if run not in latest]
        self.runs, self.configurations = list(latest.values()), {}
        for run in self.runs:
            if run.timed and not results.is_selected(self.header, run.block):
                key = results.configuration_key(run.workload, run.factors)
                self.configurations.setdefault(key, []).append(run)

    def live(self, now: float) -> tuple[FollowedAttempt, ...]:
        return tuple(followed for followed in self.open if followed.attempt.is_live(now))

    @property
    def is_complete(self) -> bool:
        return len(self.runs) + len(self.stopped) >= (self.planned or 0)

    @property
    def is_stale(self) -> bool:
        """Whether all of it must be read again."""
        now = (_modified(f"{self.directory}/{name}") for name in (HEADER, amendments.FILE))
        return (self.header_time, self.amended_time) != tuple(now)


def _campaigns_in(directory: str, depth: int = 2) -> Iterator[tuple[str, float]]:
    """Each campaign, and when a file was last added to it. They may be grouped, as a patrol's are."""
    for name in _names(directory):
        path = f"{directory}/{name}"
        if planned := _modified(f"{path}/{HEADER}"):
            yield path, max(planned, *(_modified(f"{path}/{name}") for name in (RECORDS, amendments.FILE)))
        elif depth > 1:
            yield from _campaigns_in(path, depth - 1)


class Watcher:
    def __init__(self, directory: Path, limits: Limits) -> None:
        self.directory, self.limits = directory.absolute(), limits
        self.campaigns: list[FollowedCampaign] = []  # Those that are served, the most recently active first.
        self.found: dict[str, float] = {}  # Every campaign's directory and its last activity, in that order.
        self.unreadable: set[str] = set()

    def refresh(self, now: float) -> None:
        known = {str(campaign.directory): campaign for campaign in self.campaigns}
        active = {
            path: max(changed, known[path].touched if path in known else 0)
            for path, changed in _campaigns_in(str(self.directory))
        }
        self.found = dict(sorted(active.items(), key=lambda pair: -pair[1]))
        recent = (
            path for path, changed in self.found.items() if now - changed < self.limits.campaign_seconds
        )
        by_id: dict[str, FollowedCampaign] = {}
        unreadable = set()
        for path in itertools.islice(recent, self.limits.campaigns):
            try:
                campaign = known.get(path)
                if campaign is None or campaign.is_stale:
                    campaign = FollowedCampaign(Path(path))
                if campaign.id not in by_id:  # Otherwise it is a copy.
                    campaign.refresh()
                    by_id[campaign.id] = campaign
            except UNREADABLE as error:
                unreadable.add(path)
                if path not in self.unreadable:
                    log.warning("leaving out %s: %s", path, error)
        self.campaigns, self.unreadable = list(by_id.values()), unreadable
