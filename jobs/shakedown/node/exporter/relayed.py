"""The node counters that jobs pass through the shared directory, under the node exporter's names."""

from __future__ import annotations

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import BinaryIO

from shakedown.core.campaign import Attempt
from shakedown.core.counters import relay
from shakedown.core.schema import FORMAT
from shakedown.node.exporter.page import Memo, Page, Part, pairs
from shakedown.node.exporter.watch import UNREADABLE

_NAME = re.compile(r"[a-zA-Z_][a-zA-Z0-9_]*")


@lru_cache(maxsize=4096)
def _opening(name: str, *labels: tuple[str, str]) -> str:
    """A series' line up to its node; empty if it is no series of the node exporter's."""
    own = {key: text for key, text in labels if key not in ("node", "instance")}
    if not (name.startswith("node_") and all(map(_NAME.fullmatch, [name, *own]))):
        return ""
    text = pairs(own)
    return f"{name}{{{text}," if text else f"{name}{{"


def _node(host: str, snapshot: relay.Snapshot) -> Part:
    # With its own time, a sample that is scraped twice is stored once, and rates come out right.
    where, taken = pairs({"node": host, "instance": host}), round(snapshot["time"] * 1000)
    lines: dict[str, str] = defaultdict(
        str, shakedown_node_relayed=f"shakedown_node_relayed{{{where}}} 1.0\n"
    )
    for name, labels, value in snapshot["series"]:
        if opening := _opening(name, *labels.items()):
            lines[name] += f"{opening}{where}}} {float(value)!r} {taken}\n"
    return {name: text.encode(errors="replace") for name, text in lines.items()}


def _by_node(file: BinaryIO) -> Mapping[str, Part]:
    try:
        content = json.load(file)
        nodes = content["nodes"] if content["format"] == FORMAT else {}
        return {host: _node(host, snapshot) for host, snapshot in nodes.items()}
    except UNREADABLE:
        return {}  # It is not ours.


def _joined(files: Iterable[Mapping[str, Part]]) -> Part:
    """A killed job looks live for a little while. If its node is in a later file, that is the one."""
    page = Page()
    for part in {host: part for nodes in files for host, part in nodes.items()}.values():
        page.include(part)
    return page.part()


def counters(live: Iterable[Attempt], memo: Memo) -> Part:
    files = {}
    for attempt in sorted(live, key=lambda attempt: attempt.touched):
        try:
            with relay.path_for(attempt.path).open("rb") as file:
                status = os.fstat(file.fileno())
                key = attempt.path, status.st_ino, status.st_mtime_ns
                files[key] = memo.get(key, _by_node, file)
        except OSError:
            continue  # It is not written yet.
    return memo.get(tuple(files), _joined, files.values())
