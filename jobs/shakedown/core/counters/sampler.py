"""The change in a node's counters over a run. A figure that can't be trusted is withheld, with the reason."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from shakedown.core.counters import kernel, network, perf
from shakedown.core.counters.catalog import COUNTERS, KINDS
from shakedown.core.counters.stored import DeviceEntry, NodeCounters

ABSENT = "this node does not report it"
RESET = "the counter was reset during the run"
VANISHED = "it could not be read throughout the run"
STUCK = "the counter is stuck at its maximum; have it cleared (perfquery -R)"
FILLED = "the counter rose to its maximum during the run; have it cleared (perfquery -R)"
UNSAMPLED = "the run ended before it could be sampled"
ENERGY_FORBIDDEN = "energy_uj can't be read: recent kernels keep it for root, unless the site grants access"
ENERGY_WRAPPED = "the energy counter may have wrapped unseen"

# No zone draws more. This bounds how soon its counter can wrap, and tells a wrap from a reset.
_MOST_WATTS = {"energy_joules": 1000, "dram_energy_joules": 500}
_FREQUENCY_CPUS = 4
_MODES = {
    "cpu_user_seconds": ("user", "nice"),
    "cpu_system_seconds": ("system",),
    "cpu_irq_seconds": ("irq", "softirq"),
    "cpu_iowait_seconds": ("iowait",),
    "cpu_steal_seconds": ("steal",),
    "cpu_idle_seconds": ("idle",),
}
# These describe the ranks only while they live, so they are read by `sample` and not at either end.
_WHILE_RUNNING = ("cpu_frequency_hertz", "memory_used_bytes", "transparent_huge_bytes", "reserved_huge_bytes")


class _Reading(NamedTuple):
    time: float
    cpus: dict[int, dict[str, float]]
    counts: dict[str, float]  # Those that only rise. A device's are named DEVICE/COUNTER.
    devices: dict[str, network.Device]
    microjoules: list[int | None]


def _busy_seconds(before: _Reading, after: _Reading) -> dict[int, float]:
    """Interrupts are left out, since a run's own traffic raises them on any CPU."""
    return {
        cpu: sum(modes[mode] - before.cpus[cpu][mode] for mode in ("user", "nice", "system"))
        for cpu, modes in after.cpus.items()
        if cpu in before.cpus
    }


class Sampler:
    """Call `start`, then `sample` at least every minute while the run lasts, then `stop`. Reusable."""

    def __init__(self, root: Path = Path("/"), clock: Callable[[], float] = time.monotonic) -> None:
        self._root = Path(root)
        self._clock = clock
        self._events: perf.Events | None = None

    def start(self) -> None:
        if self._events:
            self._events.close()
        self._throttles = kernel.throttle_files(self._root)
        self._sensors = kernel.temperature_files(self._root)
        self._zones = kernel.energy_zones(self._root)
        self._withheld: dict[str, str] = {}
        self._joules: dict[str, float] = defaultdict(float)
        self._seen: dict[str, list[float]] = defaultdict(list)
        self._sampled = False
        self._first = self._last = self._read()
        self._events = perf.Events(self._first.cpus) if self._root == Path("/") else None

    def sample(self) -> None:
        before = self._last
        self._advance()
        self._sampled = True
        for name, value in kernel.memory_bytes(self._root).items():
            self._seen[name].append(value)
        busy = _busy_seconds(before, self._last)
        busiest = sorted(busy, key=busy.__getitem__, reverse=True)[:_FREQUENCY_CPUS]
        working = [cpu for cpu in busiest if busy[cpu] > busy[busiest[0]] / 2]
        self._seen["cpu_frequency_hertz"].extend(kernel.frequencies_hertz(self._root, working).values())

    def stop(self) -> NodeCounters:
        counters = self._events.close() if self._events else {}
        self._withheld.update(self._events.unavailable if self._events else {})
        self._advance()
        first, last = self._first, self._last
        seconds = last.time - first.time
        changes = {name: last.counts[name] - first.counts[name] for name in first.counts.keys() & last.counts}
        devices = self._devices(changes, counters)
        counters.update({name: change for name, change in changes.items() if name in COUNTERS})
        counters.update(self._cpu_seconds())
        counters.update(self._joules)
        if "energy_joules" in self._withheld:
            self._withheld["power_watts"] = self._withheld["energy_joules"]
        elif "energy_joules" in counters and seconds > 0:
            counters["power_watts"] = counters["energy_joules"] / seconds
        for name, seen in self._seen.items():
            if seen:
                counters[name] = sum(seen) / len(seen) if COUNTERS[name].over_nodes == "mean" else max(seen)
        kept = {
            n: round(float(counters[n]), 6) for n in COUNTERS if n in counters and n not in self._withheld
        }
        missing = {
            name: UNSAMPLED if name in _WHILE_RUNNING and not self._sampled else ABSENT
            for name in COUNTERS
            if name not in kept and name.partition("_")[0] not in KINDS
        }
        return {
            "seconds": seconds,
            "counters": kept,
            "devices": devices,
            "unavailable": {**missing, **self._withheld},
            "busy_cpus": {str(c): round(s, 2) for c, s in _busy_seconds(first, last).items() if s > 0},
        }

    def _read(self) -> _Reading:
        root = self._root
        now = self._clock()
        cpus, counts = kernel.stat(root)
        devices = {**network.netdevs(root), **network.rdma_ports(root)}
        for name, device in devices.items():
            counts.update({f"{name}/{counter}": value for counter, value in device.values.items()})
        vmstat = kernel.table(root / "proc/vmstat")
        counts.update({name: vmstat[field] for field, name in kernel.VMSTAT.items() if field in vmstat})
        counts.update({f"{what}_pressure_seconds": s for what, s in kernel.pressure_seconds(root).items()})
        counts.update(kernel.tcp(root))
        for name, files in self._throttles.items():
            values = [value for value in map(kernel.number, files) if value is not None]
            if files and len(values) == len(files):
                counts[name] = sum(values)
        return _Reading(now, cpus, counts, devices, [kernel.number(zone.file) for zone in self._zones])

    def _advance(self) -> None:
        before, after = self._last, self._read()
        self._last = after
        for name in before.counts.keys() | after.counts:
            if name not in before.counts or name not in after.counts:
                self._withheld.setdefault(name, VANISHED)
            elif after.counts[name] < before.counts[name]:
                self._withheld.setdefault(name, RESET)
        for zone, old, new in zip(self._zones, before.microjoules, after.microjoules):
            self._add_energy(zone, old, new, after.time - before.time)
        self._seen["temperature_celsius"].extend(
            value / 1e3 for value in map(kernel.number, self._sensors) if value is not None
        )

    def _add_energy(self, zone: kernel.EnergyZone, old: int | None, new: int | None, seconds: float) -> None:
        most = 1e6 * _MOST_WATTS[zone.counter] * (seconds + 1)
        wraps_at = zone.range_microjoules
        if old is None or new is None:
            self._withheld.setdefault(zone.counter, ENERGY_FORBIDDEN)
        elif not wraps_at or most >= wraps_at:
            self._withheld.setdefault(zone.counter, ENERGY_WRAPPED)
        elif new < old and new + wraps_at - old > most:
            self._withheld.setdefault(zone.counter, RESET)
        elif new == old and seconds > 1:
            self._withheld.setdefault(zone.counter, "the energy counter does not move")
        else:
            self._joules[zone.counter] += (new - old) % wraps_at / 1e6

    def _cpu_seconds(self) -> dict[str, float]:
        before, after = self._first.cpus, self._last.cpus
        if before.keys() != after.keys():
            self._withheld.update(dict.fromkeys(_MODES, "CPUs came or went during the run"))
        if not before or before.keys() != after.keys():
            return {}
        # The kernel's count of iowait can step back a little.
        return {
            name: max(0.0, sum(after[cpu][mode] - before[cpu][mode] for cpu in after for mode in modes))
            for name, modes in _MODES.items()
        }

    def _devices(self, changes: dict[str, float], sums: dict[str, float]) -> dict[str, DeviceEntry]:
        """Each device's changes, which are also added to the `sums` of its kind."""
        entries: dict[str, DeviceEntry] = {}
        for name, device in self._first.devices.items():
            if not device.values:
                self._withheld[name] = "the port has no InfiniBand, RoCE or EFA counters that can be read"
                continue
            entries[name] = {"kind": device.kind}
            saturated = self._last.devices.get(name, device).saturated
            for counter in device.values:
                key, summed = f"{name}/{counter}", f"{device.kind}_{counter}"
                if counter in saturated:
                    self._withheld[key] = FILLED if changes.get(key) else STUCK
                if key not in self._withheld:
                    entries[name][counter] = changes[key]
                if device.stacked:
                    continue
                if key in self._withheld:
                    self._withheld[summed] = f"{name}: {self._withheld[key]}"
                else:
                    sums[summed] = sums.get(summed, 0) + changes[key]
        return entries
