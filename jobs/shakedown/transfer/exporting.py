"""A campaign as a tidy table: a row for each measurement, and one for a run that has none."""

import io
import json
from collections.abc import Iterator

from shakedown.core import results, spreadsheet
from shakedown.core.campaign import Campaign
from shakedown.core.schema import FORMAT, Run
from shakedown.transfer import columns
from shakedown.transfer.columns import ExportedRow

MOST_REPEATED_HOSTS = 16  # A run with more has them in its first row only, since it may have rows for each.


def _rows_of(run: Run, campaign_id: str) -> Iterator[ExportedRow]:
    shared: ExportedRow = {
        "workload": run["workload"],
        "status": run["status"],
        "block": run["block"],
        **{columns.for_factor(name): level for name, level in run["factors"].items()},
        "run.id": run["run"],
        "run.campaign": campaign_id,
        "run.attempt": run["attempt"],
        "run.profiled": "yes" if run.get("profiled") else None,
        "run.reason": run.get("reason"),
        **{
            f"run.{name}": count
            for name, count in run.get("shape", {}).items()
            if name in columns.SHAPE and isinstance(count, int)
        },
        "run.hosts": " ".join(run.get("hosts", [])),
        "run.unproved": " ".join(results.unknown_claims(run)),
        "run.flags": " ".join(run.get("flags", {})),
        "run.format": FORMAT,
        **{columns.PROVENANCE + name: text for name, text in run.get("provenance", {}).items()},
    }
    shared = {name: cell for name, cell in shared.items() if cell not in (None, "")}
    if not run["measurements"]:
        yield shared
    for measurement in run["measurements"]:
        yield {
            **shared,
            "metric": measurement["metric"],
            "value": measurement["value"],
            "unit": measurement["unit"],
            "better": measurement.get("better"),
            **{columns.AT + name: place for name, place in measurement.get("at", {}).items()},
        }
        if len(run.get("hosts", ())) > MOST_REPEATED_HOSTS:
            shared.pop("run.hosts", None)


def rows(campaign: Campaign) -> list[ExportedRow]:
    """Rows hold only the columns that they fill."""
    return [row for run in campaign.runs for row in _rows_of(run, campaign.header["id"])]


def header(table: list[ExportedRow]) -> list[str]:
    used = dict.fromkeys(name for row in table for name in row if name not in columns.FIXED)

    def group(name: str) -> tuple[bool, int, bool]:
        among_run = columns.RUN.index(name) if name in columns.RUN else -1
        return name.startswith(columns.PROVENANCE), among_run, name.startswith(columns.AT)

    return [*columns.FIXED, *sorted(used, key=group)]


def to_csv(table: list[ExportedRow]) -> bytes:
    names = header(table)
    return spreadsheet.as_csv(names, (map(row.get, names) for row in table)).encode(errors="replace")


def to_json(table: list[ExportedRow]) -> bytes:
    names = header(table)
    lines = (json.dumps({name: row.get(name) for name in names}) for row in table)
    return ("[\n" + ",\n".join(lines) + "\n]\n").encode()


def to_parquet(table: list[ExportedRow]) -> bytes:
    import polars

    series = []
    for name in header(table):
        cells = [row.get(name) for row in table]
        kinds = {type(cell) for cell in cells if cell is not None}
        if name == "value" or (float in kinds and str not in kinds):
            series.append(polars.Series(name, cells, polars.Float64, strict=False))
        elif kinds == {int}:
            series.append(polars.Series(name, cells, polars.Int64))
        else:
            series.append(polars.Series(name, [None if c is None else str(c) for c in cells], polars.String))
    file = io.BytesIO()
    polars.DataFrame(series).write_parquet(file)
    return file.getvalue()


WRITERS = {"csv": to_csv, "json": to_json, "parquet": to_parquet}
