"""What users have said of a campaign since it was planned: notes, exclusions and corrected patterns.

Each is a line added to one file. The records are never changed, so everything here can be undone.
"""

from __future__ import annotations

import json
import time
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from shakedown.core import records
from shakedown.core.schema import Reading, Run

if TYPE_CHECKING:
    from shakedown.core.model.workload import PatternsDict

FILE = "amendments.jsonl"
EXCLUDED = "excluded"  # Where a status is shown, an excluded run has this one.

RecordKey = tuple[str, str]  # A run's id and its attempt: a run that is made again starts afresh.


class Note(NamedTuple):
    run: str  # Empty for one on the whole campaign.
    text: str
    time: float


def key_of(run: Run) -> RecordKey:
    return run["run"], run.get("attempt", "")


def naming(run: Run) -> dict[str, str]:
    return dict(zip(("run", "attempt"), key_of(run)))


def checksum(patterns: PatternsDict) -> str:
    """By which a record says which corrected patterns read it."""
    return f"{zlib.crc32(json.dumps(patterns, sort_keys=True).encode()):08x}"


class Amendments:
    def __init__(self, campaign: Path) -> None:
        self.path = campaign / FILE
        self.notes: list[Note] = []
        self.exclusions: dict[RecordKey, str] = {}  # With the reason.
        self.readings: dict[RecordKey, Reading] = {}
        self.patterns: dict[str, PatternsDict] = {}  # By workload.
        # Of a workload's file, if the patterns were all that had changed in it.
        self.digests: dict[str, str] = {}
        try:
            entries, self.damaged = records.read(self.path)
        except FileNotFoundError:
            entries, self.damaged = [], []
        for entry in entries:
            self._take(entry)

    def _take(self, entry: Mapping[str, Any]) -> None:
        kind, key = entry["kind"], (entry.get("run", ""), entry.get("attempt", ""))
        if kind == "note":
            self.notes.append(Note(entry["run"], entry["text"], entry["time"]))
        elif kind == "clear":
            self.notes = [note for note in self.notes if note.run != entry["run"]]
        elif kind == "exclude":
            self.exclusions[key] = entry["reason"]
        elif kind == "include":
            self.exclusions.pop(key, None)
        elif kind == "patterns":
            self.patterns[entry["workload"]] = entry["patterns"]
            self.digests[entry["workload"]] = entry["sha256"]
        elif kind == "reading":
            self.readings[key] = entry["reading"]

    def add(self, entries: Iterable[tuple[str, Mapping[str, Any]]]) -> None:
        """Each with its kind. The line break before them ends any line that a crash has cut."""
        now = round(time.time(), 3)
        lines = (records.encode(kind, {**entry, "time": now}) for kind, entry in entries)
        records.append(self.path, b"\n" * bool(self.damaged) + b"".join(lines))

    def as_read_last(self, run: Run) -> Run:
        if not (self.readings and (reading := self.readings.get(key_of(run)))):
            return run
        amended = run.copy()
        amended.pop("check", None)
        return {**amended, **reading}
