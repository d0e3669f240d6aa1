"""The list of runs, and what each opens to. The page's script draws both from plain text."""

import time
from collections.abc import Iterator, Mapping
from typing import Any

from shakedown.core.campaign import Campaign
from shakedown.core.counters import DEVICE_COUNTERS
from shakedown.core.schema import Run, Span
from shakedown.report import counters, words
from shakedown.report.material import Material
from shakedown.report.packing import Packs

# What all runs together may add, before compression. A run that went wrong gets more than its share.
OUTPUT_BYTES = 16_000_000
LEAST_OUTPUT, MOST_OUTPUT = 1_000, 64_000
NODE_COLUMNS = 8_000
MOST_NODES = 32
_MOST_MEASUREMENTS = 200
_RUNS_A_PACK = 100

Part = dict[str, Any]  # title, note, text, wrapped, columns, rows, links


def _output(campaign: Campaign, run: Run, room: int) -> Part:
    """The start and the end, where the settings and the verdict tend to be."""
    part = {"title": "Output"}
    if "output" not in run:
        return part | {"note": "None was recorded."}
    span = run["output"]

    def read(skip: int, length: int) -> str:
        return campaign.output(
            {**run, "output": Span(file=span["file"], offset=span["offset"] + skip, length=length)}
        )

    cut = span["length"] - room
    text = read(0, room // 2 if cut > 0 else span["length"])
    if not text:
        return part | {
            "note": f"It is gone from {span['file']}." if span["length"] else "It printed nothing."
        }
    if cut > 0:
        text += f"\n\n[... {cut:,} bytes cut ...]\n\n{read(room // 2 + cut, room - room // 2)}"
        part["note"] = (
            f"Cut to fit. All {span['length']:,} bytes are in {span['file']}, from byte {span['offset']:,}."
        )
    return part | {"text": text}


def _counters(run: Run, nodes: Mapping[str, Any], left_out: int) -> Iterator[Part]:
    totals = run.get("counters", {})
    columns = {"all nodes": totals} | {host: node.get("counters", {}) for host, node in nodes.items()}
    rows = [
        [counter.label, *(counters.text(column.get(name), counter.unit) for column in columns.values())]
        for name in dict.fromkeys(name for column in columns.values() for name in column)
        for counter in [counters.describe(name)]
    ]
    note = ""
    if left_out and "detail" in run:
        note = (
            f"Cut to fit: {run['detail']['file']} has the counters of {words.count(left_out, 'more node')}."
        )
    if rows or note:
        yield {"title": "Counters", "note": note, "columns": ["", *columns], "rows": rows}
    devices = [
        [
            host,
            name,
            device.get("kind", ""),
            ", ".join(
                f"{counter.label} {counters.text(device[key], counter.unit)}"
                for key, counter in DEVICE_COUNTERS.items()
                if device.get(key)
            )
            or "idle",
        ]
        for host, node in nodes.items()
        for name, device in node.get("devices", {}).items()
    ]
    if devices:
        yield {"title": "Network devices", "columns": ["node", "device", "kind", "counted"], "rows": devices}


def _facts(run: Run, status: str) -> Iterator[list[str]]:
    yield ["run", run["run"]]
    yield ["status", status + (f": {run['reason']}" if run.get("reason") else "")]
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
        yield ["whole launch", f"{words.number(run['seconds'])} s"]
    if "shape" in run:
        yield ["shape", words.levels(run["shape"])]
    if run.get("hosts"):
        yield ["nodes", words.series(run["hosts"], 64)]
    yield from ([name, value] for name, value in run.get("provenance", {}).items())


def _measurements(run: Run) -> Part:
    found = run["measurements"]
    rows = [
        [each["metric"], words.point(each.get("at", {})), f"{each['value']:.12g} {each['unit']}"]
        for each in found[:_MOST_MEASUREMENTS]
    ]
    rows += [[f"phase {name}", "", f"{seconds:.6g} s"] for name, seconds in run.get("phases", {}).items()]
    note = "" if run["status"] == "ok" or not rows else "These are in no figure of the report."
    if len(found) > _MOST_MEASUREMENTS:
        note += (
            f" Cut to the first {_MOST_MEASUREMENTS} of {len(found):,}; `shakedown export` gives them all."
        )
    return {"title": "Measurements", "note": note, "rows": rows} if rows else {}


def _parts(campaign: Campaign, run: Run, status: str, room: int, most_nodes: int) -> Iterator[Part]:
    yield {"rows": list(_facts(run, status))}
    if "command" in run:
        yield {"title": "Command", "text": run["command"], "wrapped": True}
    claims = [[claim["claim"], claim["verdict"], claim["detail"]] for claim in run.get("proof", ())]
    yield {"title": "Proof", "rows": claims} if claims else {"title": "Proof", "note": "None was recorded."}
    yield _measurements(run)
    nodes = campaign.unpack(run.get("detail")).get("nodes", {}) if most_nodes else {}
    shown = dict(list(nodes.items())[:most_nodes])
    yield from _counters(run, shown, len(nodes) - len(shown) if most_nodes else len(run.get("hosts", ())))
    yield _output(campaign, run, room)


def _row(material: Material, campaign: str, run: Run, status: str) -> dict[str, Any]:
    setting = material.setting(campaign, run["factors"])
    doubts = [
        (claim["verdict"], claim["claim"]) for claim in run.get("proof", ()) if claim["verdict"] != "proved"
    ]
    flags = [*run.get("flags", {}), *["profiled"] * bool(run.get("profiled"))]
    main = material.main_metric.get(run["workload"])
    result = next(
        (each for each in run["measurements"] if each["metric"] == main and not each.get("at")), None
    )
    notes = [run.get("reason", "")[:160], *flags, *(f"{claim} {verdict}" for verdict, claim in doubts)]
    tags = [("workload", run["workload"]), *setting, *doubts, *(("flag", flag) for flag in flags)]
    return {
        "id": run["run"],
        "workload": run["workload"],
        "configuration": material.label(run["workload"], setting),
        "status": status,
        "result": f"{main} {words.number(result['value'])} {result['unit']}" if result else "",
        "notes": "; ".join(filter(None, notes)),
        "hosts": " ".join(run.get("hosts", [])[:64]),
        "tags": [f"{name}={value}" for name, value in tags],
    }


def _is_suspect(run: Run) -> bool:
    return run["status"] != "ok" or bool(run.get("flags", {}).keys() - {"lab", "oversubscribed"})


def pack(material: Material, packs: Packs) -> int:
    """Returns the number of the pack that holds the list."""
    listed = [(name, run, str(run["status"])) for name, run in material.runs()]
    listed += [
        (name, run, "superseded") for name, each in material.campaigns.items() for run in each.superseded
    ]
    suspects = sum(_is_suspect(run) for _, run, _ in listed)
    room = {
        suspect: min(
            max(OUTPUT_BYTES // max(suspects if suspect else len(listed), 1), LEAST_OUTPUT), MOST_OUTPUT
        )
        for suspect in (True, False)
    }
    most_nodes, left = {}, NODE_COLUMNS
    for _, run, _ in sorted(listed, key=lambda entry: not _is_suspect(entry[1])):
        if "detail" in run and left > 0:
            most_nodes[id(run)] = MOST_NODES
            left -= len(run.get("hosts", ())) or 1

    rows = []
    for first in range(0, len(listed), _RUNS_A_PACK):
        batch = listed[first : first + _RUNS_A_PACK]
        number = packs.add(
            [
                list(
                    _parts(
                        material.campaigns[name],
                        run,
                        status,
                        room[_is_suspect(run)],
                        most_nodes.get(id(run), 0),
                    )
                )
                for name, run, status in batch
            ]
        )
        rows += [
            _row(material, *entry) | {"pack": number, "place": place} for place, entry in enumerate(batch)
        ]
    return packs.add(rows)
