"""The details that open when a run is clicked. The page's script draws each panel from plain text."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypedDict

from shakedown.core import formatting
from shakedown.core.campaign import Campaign
from shakedown.core.counters import DEVICE_COUNTERS, wording
from shakedown.core.model.node_counters import NodeCounters, device_counts
from shakedown.core.schema import Run, Span
from shakedown.monitor.series import Series
from shakedown.report import monitoring
from shakedown.report.dataset import source
from shakedown.report.packing import as_csv

_MOST_MEASUREMENTS = 200


class SavedPlot(TypedDict):
    title: str
    svg: str
    csv: str


class Panel(TypedDict, total=False):
    """One part of a run's details. `describe` in report.js reads these keys."""

    title: str
    note: str
    text: str
    wrapped: bool
    columns: list[str]
    rows: Sequence[Sequence[str]]
    links: list[tuple[str, str]]
    figures: list[SavedPlot]


@dataclass
class Allowance:
    """How much of one run's detail the report has room for."""

    output_bytes: int
    nodes: int = 0
    series: bool = False


def _output(campaign: Campaign, run: Run, room: int) -> Panel:
    """The run's output. If it is too long, its start and end, where settings and verdicts tend to be."""
    panel: Panel = {"title": "Output"}
    if "output" not in run:
        return panel | {"note": "None was recorded."}
    span = run["output"]

    def read(skip: int, length: int) -> str:
        return campaign.output(
            {**run, "output": Span(file=span["file"], offset=span["offset"] + skip, length=length)}
        )

    cut = span["length"] - room
    text = read(0, room // 2 if cut > 0 else span["length"])
    if not text:
        return panel | {
            "note": f"It is gone from {span['file']}." if span["length"] else "It printed nothing."
        }
    if cut > 0:
        text += f"\n\n[... {cut:,} bytes cut ...]\n\n{read(room // 2 + cut, room - room // 2)}"
        panel["note"] = (
            f"Cut to fit. All {span['length']:,} bytes are in {span['file']}, from byte {span['offset']:,}."
        )
    return panel | {"text": text}


def _counters(run: Run, nodes: Mapping[str, NodeCounters], left_out: int) -> Iterator[Panel]:
    totals = run.get("counters", {})
    columns = {"all nodes": totals} | {host: node.get("counters", {}) for host, node in nodes.items()}
    rows = [
        [counter.label, *(wording.text(column.get(name), counter.unit) for column in columns.values())]
        for name in dict.fromkeys(name for column in columns.values() for name in column)
        for counter in [wording.describe(name)]
    ]
    note = ""
    if left_out and "detail" in run:
        note = f"Cut to fit: {run['detail']['file']} has the counters of {formatting.count(left_out, 'more node')}."
    if rows or note:
        yield {"title": "Counters", "note": note, "columns": ["", *columns], "rows": rows}
    devices = [
        [
            host,
            name,
            str(device.get("kind", "")),
            ", ".join(
                f"{counter.label} {wording.text(counts[key], counter.unit)}"
                for key, counter in DEVICE_COUNTERS.items()
                if counts.get(key)
            )
            or "idle",
        ]
        for host, node in nodes.items()
        for name, device in node.get("devices", {}).items()
        for counts in [device_counts(device)]
    ]
    if devices:
        yield {"title": "Network devices", "columns": ["node", "device", "kind", "counted"], "rows": devices}


def _facts(run: Run, status: str) -> Iterator[list[str]]:
    yield ["run", run["run"]]
    yield ["status", status + (f": {run['reason']}" if run.get("reason") else "")]
    if path := source(run):
        yield ["imported from", path]
    if "check" in run:
        yield ["check", f"{'passed' if run['check']['passed'] else 'failed'}: {run['check']['detail']}"]
    yield from ([f"flag {name}", text] for name, text in run.get("flags", {}).items())
    if run["block"]:
        yield [
            "block",
            f"{run['block']}, attempt {run['attempt']}" + (f", job {run['job']}" if "job" in run else ""),
        ]
    if "started" in run:
        yield ["started", time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(run["started"]))]
    if "seconds" in run:
        yield ["whole launch", f"{formatting.number(run['seconds'])} s"]
    if "shape" in run:
        yield ["shape", formatting.levels(run["shape"])]
    if run.get("hosts"):
        yield ["nodes", formatting.series(run["hosts"], 64)]


def _measurements(run: Run) -> Panel:
    found = run["measurements"]
    rows = [
        [each["metric"], formatting.point(each.get("at", {})), f"{each['value']:.12g} {each['unit']}"]
        for each in found[:_MOST_MEASUREMENTS]
    ]
    rows += [
        [f"phase {name}", "", f"{formatting.number(seconds, 6)} s"]
        for name, seconds in run.get("phases", {}).items()
    ]
    note = "" if run["status"] == "ok" or not rows else "The rest of the report does not use these."
    if len(found) > _MOST_MEASUREMENTS:
        note += (
            f" Cut to the first {_MOST_MEASUREMENTS} of {len(found):,}. The export command gives them all."
        )
    return {"title": "Measurements", "note": note, "rows": rows} if rows else {}


def _over_time(run: Run, saved: Sequence[Series], room: Allowance) -> Panel:
    if not room.series:
        return {"title": "Over time", "note": "Cut to fit: its time series are in the campaign's series/."}
    plots: list[SavedPlot] = [
        {"title": each.chart.title, "svg": each.chart.svg, "csv": as_csv(each.data)}
        for each in monitoring.draw(saved, run)
    ]
    return {"title": "Over time", "figures": plots}


def panels(
    campaign: Campaign, run: Run, status: str, saved: Sequence[Series], room: Allowance
) -> Iterator[Panel]:
    yield {"rows": list(_facts(run, status)), "links": monitoring.run_links(campaign, run)}
    if "command" in run:
        yield {"title": "Command", "text": run["command"], "wrapped": True}
    claims = [[claim["claim"], claim["verdict"], claim["detail"]] for claim in run.get("proof", ())]
    yield {"title": "Proof", "rows": claims} if claims else {"title": "Proof", "note": "None was recorded."}
    nodes = campaign.unpack(run.get("detail")).get("nodes", {}) if room.nodes else {}
    shown = dict(list(nodes.items())[: room.nodes])
    yield from _counters(run, shown, len(nodes) - len(shown) if room.nodes else len(run.get("hosts", ())))
    if saved:
        yield _over_time(run, saved, room)
    yield _output(campaign, run, room.output_bytes)
    yield _measurements(run)
    if run.get("provenance"):
        yield {"title": "What it ran on", "rows": list(run["provenance"].items())}
