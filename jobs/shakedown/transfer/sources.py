"""Read one file to import: recognise its kind from its content, and extract its runs."""

import gzip
import hashlib
import json
import zlib
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import TypedDict

from shakedown import textfile
from shakedown.core import parsers
from shakedown.core.errors import InputError
from shakedown.core.parsers.reading import RunBuilder
from shakedown.core.schema import Run
from shakedown.transfer import tables, tidy

LARGEST_BYTES = 256 * 2**20
_NAME_IT = "name its encoding, as in --encoding windows-1251 (latin-1 accepts any byte)"

# Two results that agree in this many values are copies of one result: that doesn't happen by chance.
DISTINCTIVE = 4


class Origin(TypedDict):
    """What a later import needs to know about an earlier one."""

    path: str
    digest: str
    labels: dict[str, str]
    factors: dict[str, str]  # From a table's own columns.
    problem: dict[str, str]  # Ranks, threads and parameters, as the output gave them.
    text: list[int]  # The whole file's offset and length in the log; empty for a table.


class ImportedRun(Run):
    imported: Origin


@dataclass
class ImportedFile:
    name: str  # As the user gave it.
    path: str
    digest: str
    text: bytes  # A benchmark's output, which its runs' `output` spans index. Empty for a table.
    runs: list[ImportedRun]
    warnings: list[str]


def digest_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


def _read(path: Path) -> bytes:
    if path.is_dir():
        raise InputError(f"{path}: is a directory; name the files in it, as in {path / '*'}")
    with path.open("rb") as file:
        try:
            opened = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
            data = opened.read(LARGEST_BYTES + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{path}: is a damaged gzip file ({error}); copy it again") from None
    if len(data) > LARGEST_BYTES:
        raise InputError(f"{path}: is larger than {LARGEST_BYTES / 2**20:g} MiB; split it")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path}: is a workbook or an archive; save the sheet as CSV, or unpack it")
    return data


def _as_run(result: RunBuilder, name: str) -> tuple[Run, dict[str, str]]:
    run: Run = {
        "run": name,
        "block": "",
        "attempt": "",
        "workload": result.workload,
        "factors": {},
        "status": result.status,
        "measurements": result.measurements,
    }
    counts = {"ranks": result.ranks, "threads": result.threads}
    problem = {key: str(value) for key, value in counts.items() if value}
    problem |= {f"param.{key}": value for key, value in result.parameters.items()}
    run["provenance"] = problem | ({"version": result.version} if result.version else {})
    if result.reason:
        run["reason"] = result.reason
    if result.check:
        run["check"] = result.check
    if result.phases:
        run["phases"] = result.phases
    if result.flags:
        run["flags"] = result.flags
    if result.profiled:
        run["profiled"] = True
    return run, problem


def _from_output(text: str, digest: str) -> list[tuple[Run, dict[str, str]]]:
    """A run is named after its own text, so that it is recognised again inside another log."""
    offsets = [0, *accumulate(len(line) + 1 for line in text.encode().split(b"\n"))]
    offsets[-1] -= 1
    seen: Counter[str] = Counter()
    found = []
    for excerpt, results in parsers.recognise(text):
        values = sum(len(result.measurements) for result in results)
        content = digest_of(excerpt.text.strip("\n#=- "), "" if values >= DISTINCTIVE else digest)
        start, end = offsets[excerpt.first_line], offsets[excerpt.last_line + 1]
        for result in results:
            seen[content] += 1
            run, problem = _as_run(result, f"import-{digest_of(content, seen[content])}")
            run["output"] = {"file": "", "offset": start, "length": end - start}
            found.append((run, problem))
    return found


def load(path: Path, labels: dict[str, str], decimal: str | None, encoding: str | None) -> ImportedFile:
    name, data = str(path), _read(path)
    warnings = []
    table: tables.TidyTable | None
    if data.startswith(b"PAR1"):
        text, table = "", tables.from_parquet(name, data)
    else:
        decoded = textfile.decode(data, name, encoding) if encoding else textfile.detect(data, name, _NAME_IT)
        if notice := decoded.notice("import it again with --encoding NAME --replace"):
            warnings.append(notice)
        text = decoded.text
        table = tables.from_json(name, text) or tables.from_csv(name, text)
    if table:
        runs = tidy.to_runs(table, decimal)
        if not runs:
            raise InputError(f"{name}: has no rows of results; add some, or leave the file out")
        text, digest = "", digest_of(runs, labels)
        for number, run in enumerate(runs):
            run["run"] = run["run"] or f"import-{digest}-{number}"
        warnings += tidy.near_spellings(runs)
        found: list[tuple[Run, dict[str, str]]] = [(run, {}) for run in runs]
    else:
        digest = digest_of(text.rstrip(), labels)
        found = _from_output(text, digest)
    if not found:
        tables.from_csv(name, text, least=2)  # Says which columns are missing, if it is nearly a table.
        known = ", ".join(parsers.MODULES)
        raise InputError(
            f"{name}: {'holds no results that can be recognised' if text.strip() else 'is empty'}; "
            f"give the output of a known program ({known}), "
            "or a table with the columns workload, metric, value and unit"
        )
    source = ImportedFile(name, str(path.resolve()), digest, text.encode(), [], warnings)
    for run, problem in found:
        for factor, level in labels.items():
            if run["factors"].get(factor, level) != level:
                raise InputError(
                    f"{name}: its column {factor} says '{run['factors'][factor]}', "
                    f"and --label says '{level}'; drop the label or give it another name"
                )
        origin = Origin(
            path=source.path, digest=digest, labels=labels, factors=run["factors"], problem=problem, text=[]
        )
        source.runs.append(ImportedRun(**run, imported=origin))
    return source
