"""Live counters by way of the shared directory, for nodes that can run no exporter or open no port.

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
from shakedown.core.schema import FORMAT

Series = tuple[str, dict[str, str], float]

_NETDEV = {
    "tx_bytes": "transmit_bytes",
    "rx_bytes": "receive_bytes",
    "tx_errors": "transmit_errs",
    "rx_errors": "receive_errs",
    "tx_drops": "transmit_drop",
    "rx_drops": "receive_drop",
}
_PORT = {
    "tx_bytes": "port_data_transmitted_bytes",
    "rx_bytes": "port_data_received_bytes",
    "tx_wait_ticks": "port_transmit_wait",
    "tx_drops": "port_discards_transmitted",
    "rx_errors": "port_errors_received",
    "symbol_errors": "symbol_error",
    "link_downs": "link_downed",
    "link_recoveries": "link_error_recovery",
}
_EVENTS = {"context_switches": "node_context_switches_total", "interrupts": "node_intr_total"}
_FREQUENCY_CPUS = 4


def _processors(root: Path) -> Iterator[Series]:
    cpus, events = kernel.stat(root)
    for mode in kernel.CPU_MODES if cpus else ():
        yield "node_cpu_seconds_total", {"mode": mode}, sum(cpu[mode] for cpu in cpus.values())
    for name, count in events.items():
        yield _EVENTS[name], {}, count
    spread = sorted(cpus)[:: max(1, -(-len(cpus) // _FREQUENCY_CPUS))]
    for cpu, hertz in kernel.frequencies_hertz(root, spread).items():
        yield "node_cpu_scaling_frequency_hertz", {"cpu": str(cpu)}, hertz
    throttles = [kernel.number(file) for file in kernel.throttle_files(root)["core_throttles"]]
    if throttles and None not in throttles:
        yield "node_cpu_core_throttles_total", {}, sum(filter(None, throttles))
    for index, zone in enumerate(kernel.energy_zones(root)):
        if zone.counter == "energy_joules" and (microjoules := kernel.number(zone.file)) is not None:
            yield "node_rapl_package_joules_total", {"index": str(index)}, microjoules / 1e6
    heat = [value for value in map(kernel.number, kernel.temperature_files(root)) if value is not None]
    if heat:
        yield "node_hwmon_temp_celsius", {"chip": "cpu"}, max(heat) / 1e3
        yield "node_hwmon_chip_names", {"chip": "cpu", "chip_name": "cpu_thermal"}, 1


def _memory(root: Path) -> Iterator[Series]:
    meminfo, vmstat = kernel.table(root / "proc/meminfo"), kernel.table(root / "proc/vmstat")
    for field in meminfo.keys() & {"MemTotal", "MemAvailable", "AnonHugePages"}:
        yield f"node_memory_{field}_bytes", {}, 1024 * meminfo[field]
    if "numa_miss" in vmstat:
        yield "node_vmstat_numa_miss", {}, vmstat["numa_miss"]
    for resource, seconds in kernel.pressure_seconds(root).items():
        yield f"node_pressure_{resource}_waiting_seconds_total", {}, seconds


def _networks(root: Path) -> Iterator[Series]:
    for name, device in network.netdevs(root).items():
        for counter, metric in _NETDEV.items():
            yield f"node_network_{metric}_total", {"device": name}, device.values[counter]
    for name, port in network.rdma_ports(root).items():
        adapter, _, number = name.rpartition(":")
        for counter in _PORT.keys() & port.values.keys() - port.saturated:
            labels = {"device": adapter, "port": number}
            yield f"node_infiniband_{_PORT[counter]}_total", labels, port.values[counter]
    if (retransmits := kernel.tcp(root).get("tcp_retransmits")) is not None:
        yield "node_netstat_Tcp_RetransSegs", {}, retransmits


class Snapshot(TypedDict):
    time: float
    series: list[Series]


def snapshot(root: Path = Path("/")) -> Snapshot:
    """This node's raw counters now, fit for JSON."""
    return {"time": time.time(), "series": [*_networks(root), *_processors(root), *_memory(root)]}


def path_for(records: Path) -> Path:
    return records.parents[1] / "live" / f"{records.stem}.json"


def publish(records: Path, snapshots: Mapping[str, Snapshot]) -> None:
    """Replace the live counters of the attempt that writes `records`, by host; with none, remove them.

    Never raises and never syncs: a lost sample is not worth a run.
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
