"""Pass live counters through the shared directory, for nodes that can't run an exporter or open a port.

Each collector takes a `snapshot`, the block runner `publish`es them all in one file, and the results
exporter serves them under the node exporter's names, so that the same rules and dashboards work.
"""

from __future__ import annotations

import contextlib
import json
import os
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TypedDict

from shakedown.core.counters import kernel, network
from shakedown.core.counters.catalog import COUNTERS, DEVICE_COUNTERS
from shakedown.core.counters.model import Rising
from shakedown.core.schema import FORMAT

LiveSeries = tuple[str, dict[str, str], float]


class Snapshot(TypedDict):
    time: float
    series: list[LiveSeries]


def _counts(now: kernel.Reading) -> Iterator[LiveSeries]:
    for counter in COUNTERS.values():
        source = counter.source
        if isinstance(source, Rising) and source.live and (value := source.read(now)) is not None:
            yield source.live, {}, value


def _networks(root: Path) -> Iterator[LiveSeries]:
    for name, device in network.netdevs(root).items():
        for counter, value in device.values.items():
            if live := DEVICE_COUNTERS[counter].live_netdev:
                yield f"node_network_{live}_total", {"device": name}, value
    for name, port in network.rdma_ports(root).items():
        adapter, _, number = name.partition(":")
        for counter, value in port.values.items():
            if (live := DEVICE_COUNTERS[counter].live_port) and counter not in port.saturated:
                yield f"node_infiniband_{live}_total", {"device": adapter, "port": number or "1"}, value


def _raw_inputs(now: kernel.Reading) -> Iterator[LiveSeries]:
    """The series from which the recording rules compute CPU use, frequency, power, temperature and memory."""
    for mode in kernel.CPU_MODES if now.cpus else ():
        yield "node_cpu_seconds_total", {"mode": mode}, sum(cpu[mode] for cpu in now.cpus.values())
    spread = sorted(now.cpus)[:: max(1, -(-len(now.cpus) // kernel.FREQUENCY_CPUS))]
    for cpu, hertz in kernel.frequencies_hertz(now.root, spread).items():
        yield "node_cpu_scaling_frequency_hertz", {"cpu": str(cpu)}, hertz
    for index, zone in enumerate(kernel.energy_zones(now.root, ("package", "dram"))):
        if zone.domain == "package" and (microjoules := kernel.number(zone.file)) is not None:
            yield "node_rapl_package_joules_total", {"index": str(index)}, microjoules / 1e6
    if heat := list(kernel.temperatures(now)):
        yield "node_hwmon_temp_celsius", {"chip": "cpu"}, max(heat)
        yield "node_hwmon_chip_names", {"chip": "cpu", "chip_name": "cpu_thermal"}, 1
    for field in ("MemTotal", "MemAvailable", "AnonHugePages"):
        for size in kernel.meminfo(field)(now):
            yield f"node_memory_{field}_bytes", {}, size


def snapshot(root: Path = Path("/")) -> Snapshot:
    """This node's raw counters now."""
    taken = time.time()
    networks = list(_networks(root))
    now = kernel.Reading(root, kernel.find_sensors(root))
    return {"time": taken, "series": [*networks, *_counts(now), *_raw_inputs(now)]}


def path_for(records: Path) -> Path:
    return records.parents[1] / "live" / f"{records.stem}.json"


def publish(records: Path, snapshots: Mapping[str, Snapshot]) -> None:
    """Replace the live counters of the attempt that writes `records`. With no snapshots, remove them.

    Never raises and never syncs: losing a sample is better than failing or slowing a run.
    """
    path = path_for(records)
    partial = path.with_name(f".{path.name}")
    with contextlib.suppress(OSError):
        if not snapshots:
            path.unlink()
            return
        path.parent.mkdir(exist_ok=True)
        partial.write_text(json.dumps({"format": FORMAT, "nodes": snapshots}, separators=(",", ":")))
        os.replace(partial, path)
