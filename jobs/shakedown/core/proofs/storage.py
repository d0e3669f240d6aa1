"""Proofs that a run measured the file system of its label, and not a cache."""

from __future__ import annotations

import re
from collections.abc import Mapping

from shakedown.core import formatting, results
from shakedown.core.levels import filesystem
from shakedown.core.model.evidence import NodeStorage
from shakedown.core.model.levels import FilesystemDict
from shakedown.core.parsers.base import Parsed
from shakedown.core.proofs.common import proved, refuted, unknown
from shakedown.core.schema import Claim

MOST_CACHED = 1  # Per cent.
_OWN_CACHE = ("gpfs", "zfs", "beegfs", "wekafs", "fuse")  # These keep files apart from the page cache.


def stripes_in(printed: str) -> list[tuple[int, int]]:
    """The count and the size in each component of a layout, from `lfs getstripe`."""
    found = (re.findall(rf"stripe_{what}: +(-?\d+)", printed) for what in ("count", "size"))
    return [(int(count), int(size)) for count, size in zip(*found)]


def _fault(level: FilesystemDict, node: NodeStorage) -> str:
    if node["fault"]:
        return node["fault"]
    if not filesystem.is_type(node["type"], level["type"]):
        return f"{level['directory']} is on {node['type']} ({node['mount']}), not on {level['type']}"
    if level["mount"] and node["mount"] != level["mount"]:
        return f"{level['directory']} is under the mount {node['mount']}, not under {level['mount']}"
    return ""


def mounted(level: FilesystemDict, nodes: Mapping[str, NodeStorage]) -> Claim:
    for host, node in nodes.items():
        if fault := _fault(level, node):
            return refuted("filesystem", f"on {host}, {fault}")
    mounts = dict.fromkeys(f"{node['source']} on {node['mount']} ({node['type']})" for node in nodes.values())
    found = stripes_in("".join(node["stripes"] for node in nodes.values()))
    layout = ", then ".join(
        f"{'all stripes' if n < 0 else formatting.count(n, 'stripe')} of {formatting.size(size)}"
        for n, size in found
    )
    wanted = level["stripe_count"], level["stripe_size"]
    if any(wanted) and (len(found) != 1 or any(a and a != b for a, b in zip(wanted, found[0]))):
        return refuted("filesystem", f"Lustre gave the directory {layout or 'no layout'}")
    return proved("filesystem", formatting.series(mounts) + f", with {layout}" * bool(layout))


def synced(level: FilesystemDict, parsed: Parsed) -> Claim:
    told = parsed.parameters.get("sync")
    if level["type"] in filesystem.IN_MEMORY:
        return proved("synced", f"{level['type']} keeps its files in memory, so there is nothing to sync")
    if told == "true":
        return proved("synced", "the program synced its writes within their time")
    if told is None or parsed.parameters.get("direct") == "true":
        return unknown("synced", "the program doesn't say that it synced its writes")
    return refuted("synced", "writes were not synced, so their rate is that of the page cache")


def uncached(level: FilesystemDict, parsed: Parsed) -> Claim | None:
    cached = results.find(parsed.measurements, "cached_share")
    if not results.find(parsed.measurements, "read_bandwidth"):
        return None
    if level["type"] in filesystem.IN_MEMORY:
        return proved("uncached", f"{level['type']} keeps its files in memory, so it has no cache")
    if parsed.parameters.get("direct") == "true":
        return proved("uncached", "reads went past the page cache, by O_DIRECT")
    if cached and cached["value"] > MOST_CACHED:
        return refuted("uncached", f"{cached['value']:.0f}% of what was read lay in the page cache")
    if parsed.parameters.get("reader") == "another node" and filesystem.is_shared(level):
        return proved("uncached", "each rank read what another node wrote")
    if cached and not level["type"].startswith(_OWN_CACHE):
        return proved("uncached", f"{cached['value']:.0f}% of what was read lay in the page cache")
    return unknown("uncached", "the nodes read what they wrote, and may have had it in a cache")
