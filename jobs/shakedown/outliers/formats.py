"""The findings for a person, a program, a vendor and Slurm."""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable

from shakedown.core import formatting, spreadsheet, terminal
from shakedown.core.errors import InputError
from shakedown.core.hostlist import fold
from shakedown.outliers.findings import Diagnosis, Finding

_RESULTS = ("fail", "untested", "suspect", "not judged", "pass")
_MOST_LINES = 50


def sheet(diagnosis: Diagnosis) -> dict[str, tuple[str, list[str]]]:
    """Each node's result, and the remarks on it. A slow link fails neither end, nor does it let them pass."""
    results: dict[str, set[str]] = defaultdict(set)
    remarks: dict[str, list[str]] = defaultdict(list)
    words = {"node": "fail", "switch": "fail", "link": "suspect", "cleared": "pass", "differs": "pass"}
    for finding in diagnosis.findings:
        lead = f"{finding.kind} {finding.name}: " if finding.kind in ("link", "switch") else ""
        for node in finding.nodes:
            results[node].add(words.get(finding.kind, finding.kind))
            remarks[node] += (lead + reason.text for reason in finding.reasons)
    for node in diagnosis.nodes:
        unjudged = diagnosis.unjudged.get(
            node, "" if node in diagnosis.judged else "no metric of its own was compared"
        )
        results[node].add("not judged" if unjudged else "pass")
        remarks[node] += filter(None, [unjudged])
    nodes = sorted(diagnosis.nodes, key=formatting.natural)
    return {node: (min(results[node], key=_RESULTS.index), remarks[node]) for node in nodes}


def tally(diagnosis: Diagnosis) -> str:
    counts = Counter(word for word, _ in sheet(diagnosis).values())
    return f"Nodes: {formatting.tally((word, counts[word]) for word in _RESULTS)}."


def as_table(diagnosis: Diagnosis) -> str:
    lines = []
    shown: Counter[str] = Counter()
    for finding in diagnosis.findings:
        shown[finding.kind] += 1
        if shown[finding.kind] <= _MOST_LINES:
            members = f" ({fold(finding.nodes)})" if finding.kind == "switch" else ""
            lines.append(f"{finding.kind:9}{finding.name}{members}")
            lines += (f"{'':11}{reason.text}" for reason in finding.reasons)
        elif shown[finding.kind] == _MOST_LINES + 1:
            lines.append(f"{finding.kind:9}and more, which --format json lists")
    lines += (f"{'note':9}{note}" for note in diagnosis.notes)
    return terminal.page([*lines, tally(diagnosis)])


def _entry(finding: Finding) -> dict[str, object]:
    """Only a named node has the key `node`, so that no script takes a suspect or a link's end for one."""
    entry: dict[str, object] = {"kind": finding.kind}
    if finding.kind in ("node", "switch", "link"):
        entry[finding.kind] = finding.name
    reasons = [{"text": reason.text, **reason.facts} for reason in finding.reasons]
    return entry | {"nodes": finding.nodes, "reasons": reasons}


def as_json(diagnosis: Diagnosis) -> str:
    return json.dumps([_entry(finding) for finding in diagnosis.findings], indent=2, allow_nan=False)


def as_csv(diagnosis: Diagnosis) -> str:
    rows = ((node, word, " | ".join(remarks)) for node, (word, remarks) in sheet(diagnosis).items())
    return spreadsheet.as_csv(["node", "result", "remarks"], rows).removesuffix("\n")


def as_hostlist(diagnosis: Diagnosis) -> str:
    failed = [node for node, (word, _) in sheet(diagnosis).items() if word == "fail"]
    for node in failed:
        if not re.fullmatch(r"\w[\w.-]*", node, re.ASCII):
            raise InputError(f"node {node!r}: can't stand in a host list; rename it, or use --format json")
    return fold(failed)


FORMATS: dict[str, Callable[[Diagnosis], str]] = {
    "table": as_table,
    "json": as_json,
    "csv": as_csv,
    "hostlist": as_hostlist,
}
