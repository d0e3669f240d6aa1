"""Add files to a campaign: all of them, or none.

A campaign's imported runs are in one file of records. Each import rewrites that file and renames it into place,
because a new file can add factors to earlier runs. The runs' raw text is in a log that is only appended to.
"""

import dataclasses
import fcntl
import json
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import cast

from shakedown.core import records, results
from shakedown.core.campaign import HEADER, RECORDS, Campaign, read_attempt
from shakedown.core.errors import InputError
from shakedown.core.schema import FORMAT, Header, Run
from shakedown.transfer import columns, sources
from shakedown.transfer.ledger import FileOutcome, Ledger, assign_factors
from shakedown.transfer.sources import ImportedFile, ImportedRun

RUNS = f"{RECORDS}/import-results.jsonl"
LOG = f"{RECORDS}/import-results.log"
_LOCK = ".import.lock"


def parse_labels(arguments: Iterable[str]) -> dict[str, str]:
    labels: dict[str, str] = {}
    for argument in arguments:
        factor, _, level = (part.strip() for part in argument.partition("="))
        if not factor or not level:
            raise InputError(f"--label {argument}: is not FACTOR=LEVEL; write it like --label network=ib")
        if factor.casefold() in columns.FIXED:
            raise InputError(f"--label {argument}: '{factor}' can't be a factor; choose another name")
        if labels.setdefault(factor, level) != level:
            raise InputError(
                f"--label {argument}: {factor} is '{labels[factor]}' already; import each level in turn"
            )
    return labels


@contextmanager
def _locked(directory: Path) -> Iterator[None]:
    directory.mkdir(parents=True, exist_ok=True)
    with (directory / _LOCK).open("a") as lock:
        with suppress(OSError):  # Some parallel file systems are mounted without locks.
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _require_one_direction(known: Iterable[Run], loaded: Sequence[ImportedFile]) -> None:
    directions = {
        (run["workload"], row["metric"], row["unit"]): row["better"]
        for run in known
        for row in run["measurements"]
        if "better" in row
    }
    for source in loaded:
        for run in source.runs:
            for row in run["measurements"]:
                key = (run["workload"], row["metric"], row["unit"])
                if "better" in row and directions.setdefault(key, row["better"]) != row["better"]:
                    raise InputError(
                        f"{source.name}: says that {row['better']} is better for {key[1]} of {key[0]}, "
                        f"and other rows say {directions[key]}; correct the column `better`"
                    )


def _earlier_runs(directory: Path) -> list[ImportedRun]:
    if not (directory / RUNS).exists():
        return []
    attempt = read_attempt(directory / RUNS)
    if attempt.damaged:
        raise InputError(
            f"{attempt.path}:{attempt.damaged[0]}: is damaged; restore the file, or delete that line"
        )
    return cast(list[ImportedRun], attempt.runs)


def _merge(
    directory: Path, loaded: list[ImportedFile], replace: bool
) -> tuple[list[ImportedRun], list[FileOutcome]]:
    def text_of(run: ImportedRun) -> bytes:
        offset, length = run["imported"]["text"]
        with suppress(FileNotFoundError), (directory / LOG).open("rb") as log:
            log.seek(offset)
            return log.read(length)
        return b""

    own: list[Run] = []
    own_names = set()
    if (directory / HEADER).exists():
        campaign = Campaign(directory)
        own = [run for run in campaign.runs if "imported" not in run]
        own_names = {results.imported_name(campaign.header["id"], run["run"]) for run in own}
    ledger = Ledger(_earlier_runs(directory), text_of, replace)
    outcomes = []
    for source in loaded:
        foreign = [run for run in source.runs if run["run"] not in own_names]
        outcomes.append(ledger.admit(dataclasses.replace(source, runs=foreign)))
        outcomes[-1].known += len(source.runs) - len(foreign)
    fresh = {source.digest for source in loaded}
    _require_one_direction(
        [*own, *(r for r in ledger.runs.values() if r["imported"]["digest"] not in fresh)], loaded
    )
    runs = list(ledger.runs.values())
    assign_factors(runs)
    return runs, outcomes


def _store(
    directory: Path, runs: list[ImportedRun], loaded: list[ImportedFile], outcomes: list[FileOutcome]
) -> None:
    if not (directory / HEADER).exists():
        header: Header = {"format": FORMAT, "id": uuid.uuid4().hex[:12], "name": directory.resolve().name}
        records.replace(directory / HEADER, json.dumps(header, indent=2).encode() + b"\n")
    (directory / RECORDS).mkdir(exist_ok=True)
    for source, outcome in zip(loaded, outcomes, strict=True):
        if source.text and outcome.added:
            offset = records.append(directory / LOG, source.text)
            for run in outcome.added:
                run["imported"]["text"] = [offset, len(source.text)]
                run["output"].update({"file": LOG, "offset": offset + run["output"]["offset"]})
    records.replace(directory / RUNS, b"".join(records.encode("run", run) for run in runs))


def _require_campaign_or_empty(directory: Path) -> None:
    if (directory / HEADER).exists() or not directory.exists():
        return
    if not directory.is_dir() or any(not entry.name.startswith(".") for entry in directory.iterdir()):
        raise InputError(f"{directory}: exists and is not a campaign; name a campaign or a new directory")


def import_files(
    paths: Sequence[Path],
    directory: Path,
    labels: dict[str, str] | None = None,
    decimal: str | None = None,
    replace: bool = False,
    encoding: str | None = None,
) -> list[FileOutcome]:
    """Nothing is written until every file has been read and accepted."""
    loaded = [sources.load(path, labels or {}, decimal, encoding) for path in paths]
    # Tables that come in one command may share blocks. A later table's "block 1" is some other allocation.
    attempt = "import-" + sources.digest_of(sorted(source.digest for source in loaded))
    for source in loaded:
        for run in source.runs:
            run["attempt"] = run["attempt"] or attempt
    if not directory.exists():
        _merge(directory, loaded, replace)  # So that a refusal leaves no directory behind.
    elif not (directory / _LOCK).exists():
        _require_campaign_or_empty(directory)
    with _locked(directory):
        runs, outcomes = _merge(directory, loaded, replace)
        if any(outcome.added for outcome in outcomes):
            _store(directory, runs, loaded, outcomes)
    return outcomes
