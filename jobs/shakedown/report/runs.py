"""The list of runs, and how much detail each gets so that the file stays small."""

from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from shakedown.core import formatting, results
from shakedown.core.amendments import EXCLUDED
from shakedown.core.schema import Run
from shakedown.monitor import series
from shakedown.report import run_detail
from shakedown.report.dataset import Dataset
from shakedown.report.packing import Packs
from shakedown.report.run_detail import Allowance

# What all runs together may add, before compression. Runs that went wrong are served first.
OUTPUT_BYTES = 16_000_000
LEAST_OUTPUT, MOST_OUTPUT = 1_000, 64_000
NODES, MOST_NODES = 4_000, 32
POINTS = 150_000
_POINTS_PER_SERIES = 50  # Each series' axes and legend take as much room as this many points.
_RUNS_PER_PACK = 100


class _ListedRun(TypedDict):
    """A row of the list of runs. report.js reads these keys."""

    id: str
    workload: str
    configuration: str
    status: str
    result: str
    notes: str
    hosts: str
    tags: list[str]
    pack: int  # The pack that holds its details, and its place in that pack.
    place: int


class _Entry(NamedTuple):
    campaign: str
    run: Run
    status: str
    saved: Sequence[series.Series]

    @property
    def suspect(self) -> bool:
        return self.run["status"] != "ok" or bool(
            self.run.get("flags", {}).keys() - {"lab", "oversubscribed"}
        )


def _row(dataset: Dataset, entry: _Entry, pack: int, place: int) -> _ListedRun:
    campaign, run, status, _ = entry
    setting = dataset.setting(campaign, run["factors"])
    doubts = [
        (claim["verdict"], claim["claim"]) for claim in run.get("proof", ()) if claim["verdict"] != "proved"
    ]
    flags = [*run.get("flags", {}), *["profiled"] * bool(run.get("profiled"))]
    main = dataset.main_metric.get(run["workload"])
    result = results.find(run["measurements"], main) if main else None
    notes = [run.get("reason", "")[:160], *flags, *(f"{claim} {verdict}" for verdict, claim in doubts)]
    tags = [("workload", run["workload"]), *setting, *doubts, *(("flag", flag) for flag in flags)]
    return {
        "id": run["run"],
        "workload": run["workload"],
        "configuration": dataset.label(run["workload"], setting),
        "status": status,
        "result": f"{main} {formatting.number(result['value'])} {result['unit']}" if result else "",
        "notes": "; ".join(filter(None, notes)),
        "hosts": " ".join(run.get("hosts", [])[:64]),
        "tags": [formatting.level(name, value) for name, value in tags],
        "pack": pack,
        "place": place,
    }


def _allowances(entries: list[_Entry]) -> list[Allowance]:
    suspects = sum(entry.suspect for entry in entries)
    shares = (OUTPUT_BYTES // (suspects if entry.suspect else len(entries)) for entry in entries)
    rooms = [Allowance(min(max(share, LEAST_OUTPUT), MOST_OUTPUT)) for share in shares]
    nodes, points = NODES, POINTS
    for entry, room in sorted(zip(entries, rooms, strict=True), key=lambda pair: not pair[0].suspect):
        if "detail" in entry.run and nodes > 0:
            room.nodes = MOST_NODES
            nodes -= len(entry.run.get("hosts", ())) or 1
        if entry.saved and points > 0:
            room.series = True
            points -= sum(len(each["points"]) + _POINTS_PER_SERIES for each in entry.saved)
    return rooms


def pack(dataset: Dataset, packs: Packs) -> int:
    """Returns the number of the pack that holds the list."""
    entries = []
    for name, campaign in dataset.campaigns.items():
        saved = series.load(campaign)
        entries += [_Entry(name, run, run["status"], saved.get(run["run"], ())) for run in campaign.runs]
        entries += [_Entry(name, {**run, "reason": why}, EXCLUDED, ()) for run, why in campaign.excluded]
        entries += [_Entry(name, run, "superseded", ()) for run in campaign.superseded]
    listed = list(zip(entries, _allowances(entries), strict=True))
    rows = []
    for first in range(0, len(listed), _RUNS_PER_PACK):
        batch = listed[first : first + _RUNS_PER_PACK]
        number = packs.add(
            [
                list(run_detail.panels(dataset.campaigns[name], run, status, saved, room))
                for (name, run, status, saved), room in batch
            ]
        )
        for place, (entry, _) in enumerate(batch):
            rows.append(_row(dataset, entry, number, place))
    return packs.add(rows)
