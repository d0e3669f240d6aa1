"""Turn the rows of a tidy table into runs."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from typing import get_args

from shakedown.core import records, results
from shakedown.core.errors import InputError, suggest
from shakedown.core.schema import Better, Measurement, Run, Shape, Status
from shakedown.transfer import columns, directions, numerals
from shakedown.transfer.tables import TidyTable

_STATUSES: dict[str, Status] = {status: status for status in get_args(Status)}
_DIRECTIONS: dict[str, Better] = {better: better for better in get_args(Better)}
_NO_VALUE = {"", "-", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "inf", "-inf"}


def _prefixed(row: dict[str, str], prefix: str) -> dict[str, str]:
    return {name.removeprefix(prefix): cell for name, cell in row.items() if name.startswith(prefix)}


def _factors(row: dict[str, str]) -> dict[str, str]:
    return {
        name.removeprefix(columns.FACTOR): cell
        for name, cell in row.items()
        if name not in columns.FIXED + columns.RUN and not name.startswith((columns.AT, columns.PROVENANCE))
    }


def _spell_counts_plainly(row: dict[str, str], mark: str) -> None:
    """1,024 and 1024.0 ranks are one level. In other columns they may be a list and a version."""
    for name in ("block", "nodes", "ranks", "threads", *(f"run.{name}" for name in columns.SHAPE)):
        if name in row and not row[name].isdigit():
            count = numerals.read(row[name], mark)
            if count is not None and count.is_integer() and "e" not in row[name].lower():
                row[name] = str(int(count))


def near_spellings(runs: list[Run]) -> list[str]:
    """Warn of names that differ only in case, spaces or a final dot, since their runs would not be compared."""
    spellings: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for run in runs:
        metrics = (("metric", each["metric"]) for each in run["measurements"])
        for column, text in (("workload", run["workload"]), *run["factors"].items(), *metrics):
            spellings[column, "".join(text.casefold().split()).rstrip(".")][text] = None
    return [
        f"{column} is spelled {' and '.join(map(repr, texts))}, which count as different; "
        "if they are one, correct the file and import it with --replace"
        for (column, _), texts in spellings.items()
        if len(texts) > 1
    ]


def _status(place: str, row: dict[str, str]) -> Status:
    status = row.get("status", "ok").casefold()
    if status not in _STATUSES:
        raise InputError(
            f"{place}: the status '{row['status']}' is unknown; use one of {', '.join(_STATUSES)}"
        )
    return _STATUSES[status]


def _better(place: str, row: dict[str, str]) -> Better | None:
    # An export states every direction, so in one a blank means that the metric has none.
    stated = row.get("better", "neither" if "run.id" in row else "").casefold()
    if stated in _DIRECTIONS:
        return _DIRECTIONS[stated]
    if stated == "neither":
        return None
    if stated:
        raise InputError(
            f"{place}: better is '{row['better']}'; {suggest(stated, (*_DIRECTIONS, 'neither'))}"
        )
    if better := directions.if_sure(row["metric"], row.get("unit", "")):
        return better
    raise InputError(
        f"{place}: the unit '{row.get('unit', '')}' doesn't say which way {row['metric']} is better; "
        "add a column `better` that says higher, lower or neither"
    )


def _coordinate(text: str, mark: str) -> float | str:
    value = None if re.match(r"0\d", text) else numerals.read(text, mark)
    if value is None:
        return text
    return int(value) if text.lstrip("-").isdigit() else value


def _measurement(place: str, row: dict[str, str], status: Status, mark: str) -> Measurement | None:
    text = row.get("value", "")
    if text.casefold() in _NO_VALUE and (status != "ok" or ("run.id" in row and "metric" not in row)):
        return None
    value = numerals.read(text, mark)
    if value is None:
        fault = f"the value '{text}' is not a finite number" if text else "has no value"
        raise InputError(
            f"{place}: {fault}; write a bare number such as 12{mark}5, "
            "or say in a column `status` that the run failed"
        )
    if "metric" not in row:
        raise InputError(f"{place}: has a value and no metric; fill in every row")
    measurement: Measurement = {"metric": row["metric"], "value": value, "unit": row.get("unit", "")}
    if better := _better(place, row):
        measurement["better"] = better
    if at := _prefixed(row, columns.AT):
        measurement["at"] = {name: _coordinate(cell, mark) for name, cell in at.items()}
    return measurement


def _new_run(place: str, row: dict[str, str], status: Status) -> Run:
    """`run` and `attempt` stay empty unless the table is an export, whose runs have names already."""
    run: Run = {
        "run": "",
        "block": row.get("block", ""),
        "attempt": "",
        "workload": row["workload"],
        "factors": _factors(row),
        "status": status,
        "measurements": [],
    }
    if stored := row.get("run.format"):
        records.require_format(numerals.read(stored.replace(",", "."), ".") or stored, place)
    if "run.id" in row and "run.campaign" in row:
        campaign = row["run.campaign"]
        run["run"] = results.imported_name(campaign, row["run.id"])
        run["attempt"] = f"{campaign}/{row.get('run.attempt', '')}"
    if status != "ok":
        run["reason"] = row.get("run.reason", "the imported table says so")
    if row.get("run.profiled", "").casefold() in ("yes", "true", "1"):
        run["profiled"] = True
    counts = (row.get(f"run.{name}", "") for name in columns.SHAPE)
    nodes, ranks, threads, cores, full = (int(n) if re.fullmatch("[0-9]{1,12}", n) else 0 for n in counts)
    if nodes and ranks and threads and cores:
        run["shape"] = Shape(nodes=nodes, ranks=ranks, threads=threads, cores_per_node=cores)
        if full:
            run["shape"]["ranks_per_full_node"] = full
    if provenance := _prefixed(row, columns.PROVENANCE):
        run["provenance"] = provenance
    if claims := row.get("run.unproved", "").split():
        run["proof"] = [{"claim": claim, "verdict": "unknown", "detail": "as exported"} for claim in claims]
    if flags := row.get("run.flags", "").split():
        run["flags"] = {
            flag: f"Flagged '{flag}' in the campaign that it was exported from." for flag in flags
        }
    return run


def _numbers_repeats(name: str, cells: Collection[str]) -> bool:
    """It counts from 0 or 1 without gaps, as a count of iterations would not. A run may have any number."""
    if name.casefold() not in columns.REPEAT:
        return False
    whole = [
        re.fullmatch(r"([0-9]{1,18})([.,]0{1,2})?", cell) for cell in cells
    ]  # A spreadsheet may write 1.0.
    if None in whole:
        return False
    numbers = {int(each[1]) for each in whole if each}
    return name.casefold().startswith("run") or (
        min(numbers) < 2 and max(numbers) - min(numbers) < len(numbers)
    )


def _repeat_columns(table: TidyTable) -> list[str]:
    names = dict.fromkeys(name for _, row in table.rows for name in row)
    return [
        name
        for name in names
        if "run.id" not in names
        and _numbers_repeats(name, {row[name] for _, row in table.rows if name in row})
    ]


def to_runs(table: TidyTable, decimal: str | None) -> list[Run]:
    """Rows that agree in all but their measurement are one run, until a metric comes again."""
    if not table.separator:
        mark = "."
    elif decimal:
        mark = numerals.MARKS[decimal]
    else:
        values = ((place, row.get("value", "")) for place, row in table.rows)
        mark = numerals.decimal_mark(values, point_is_usual=table.separator == ",")
    runs: dict[object, Run] = {}
    repeats: Counter[object] = Counter()
    named: dict[tuple[str, str], object] = {}
    numbering = _repeat_columns(table)
    for place, cells in table.rows:
        row = {name: cell for name, cell in cells.items() if name not in numbering} if numbering else cells
        repeat = tuple(map(cells.get, numbering))
        if "workload" not in row:
            raise InputError(
                f"{place}: has no workload; fill in every row, and remove rows that are no result"
            )
        _spell_counts_plainly(row, mark)
        status = _status(place, row)
        measurement = _measurement(place, row, status, mark)
        name = (row.get("run.campaign", ""), row.get("run.id", ""))
        owner = (name, row["workload"], row.get("block"), status, frozenset(_factors(row).items()), repeat)
        series = (owner, row.get("metric"), frozenset(_prefixed(row, columns.AT).items()))
        if all(name) and named.setdefault(name, owner) != owner:
            raise InputError(
                f"{place}: differs from an earlier row of run {name[1]} in its status, block or factors; "
                "make them agree, or remove the run.campaign column"
            )
        key = (owner, row.get("run.profiled"), 0 if all(name) else repeats[series])
        if key not in runs:
            runs[key] = _new_run(place, row, status)
        if "run.hosts" in row and "hosts" not in runs[key]:
            runs[key]["hosts"] = row["run.hosts"].split()
        if measurement and not (all(name) and repeats[series] and measurement in runs[key]["measurements"]):
            runs[key]["measurements"].append(measurement)
        repeats[series] += 1
    return list(runs.values())
