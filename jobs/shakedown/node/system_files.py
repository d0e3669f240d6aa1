"""A copy of the files from which the probe and the counters learn a node's CPUs and network devices."""

from __future__ import annotations

import contextlib
import glob
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from shakedown.core.model.selftest import Tree

_ADAPTER, _INTERFACE = "sys/class/infiniband/*", "sys/class/net/*"
_FILES = {
    "etc": "os-release",
    "proc": "meminfo net/dev sys/kernel/osrelease sys/vm/nr_hugepages",
    "sys/kernel/mm": "transparent_hugepage/enabled",
    "sys/devices/system/cpu": "online isolated cpufreq/policy0/scaling_available_governors",
    "sys/devices/system/cpu/cpu[0-9]*/topology": "thread_siblings_list physical_package_id",
    "sys/devices/system/node/node[0-9]*": "cpulist distance meminfo",
    _ADAPTER: "node_type fw_ver parent device/numa_node device/../numa_node",
    f"{_ADAPTER}/ports/*": "link_layer rate state phys_state counters/* hw_counters/* gids/* gid_attrs/*/*",
    _INTERFACE: "type speed operstate dev_port parent device/numa_node device/../numa_node",
    "sys/class/cxi/*/device": "numa_node telemetry/hni_sts_?x_ok_octets",
}
# Of these, only the name is read.
_LINKS = {
    _ADAPTER: "device/driver",
    _INTERFACE: "lower_* device/infiniband/*",
    "sys/class/cxi/*/device": "net/*",
}
_UNUSED_GID = ":".join(["0000"] * 8)  # A port has hundreds.


def _matches(patterns: dict[str, str], root: Path) -> Iterator[str]:
    top = os.path.join(root, "")
    for directory, names in patterns.items():
        for name in names.split():
            found: Iterable[str] = glob.glob(f"{glob.escape(top)}{directory}/{name}")
            yield from sorted(path.removeprefix(top) for path in found)


def copy(root: Path = Path("/")) -> Tree:
    files = {"proc/cpuinfo": (root / "proc/cpuinfo").read_text().partition("\n\n")[0]}
    for path in _matches(_FILES, root):
        with contextlib.suppress(OSError):
            if (text := (root / path).read_text(errors="replace")).strip() != _UNUSED_GID:
                files[path] = text
    return {"files": files, "links": {path: (root / path).resolve().name for path in _matches(_LINKS, root)}}
