"""Read a node's CPU, memory and energy values from /proc and /sys. What can't be read is left out."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

CPU_MODES = ("user", "nice", "system", "idle", "iowait", "irq", "softirq", "steal")
CPU_SENSORS = ("coretemp", "k10temp", "zenpower", "cpu_thermal")
CPUS = "sys/devices/system/cpu"
FREQUENCY_CPUS = 4  # Few, because on some kernels each read of a frequency takes 20 ms.
_TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")

CpuSeconds = dict[int, dict[str, float]]  # By CPU, then by mode.


def text(path: Path) -> str:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read().decode(errors="replace").strip()
    except OSError:
        return ""


def number(path: Path) -> int | None:
    """None for a file that is missing, forbidden, or says something like `N/A (no PMA)`."""
    try:
        return int(text(path))
    except ValueError:
        return None


def _proc_stat(root: Path) -> tuple[CpuSeconds, dict[str, int]]:
    """Each CPU's seconds by mode, and the first number of every other line."""
    cpus: CpuSeconds = {}
    events: dict[str, int] = {}
    for line in text(root / "proc/stat").splitlines():
        name, *fields = line.split(None, len(CPU_MODES) + 1) or [""]
        ticks = fields[: len(CPU_MODES)]
        if not ticks or not all(map(str.isdigit, ticks)):
            continue
        if name.startswith("cpu") and name[3:].isdigit() and len(ticks) == len(CPU_MODES):
            cpus[int(name[3:])] = {m: int(t) / _TICKS_PER_SECOND for m, t in zip(CPU_MODES, ticks)}
        else:
            events[name] = int(ticks[0])
    return cpus, events


class Sensors(NamedTuple):
    """Files that take a search to find. They are found before a run starts, and not again while it is timed."""

    core_throttles: list[Path]
    package_throttles: list[Path]
    temperatures: list[Path]  # One per package, in thousandths of a degree.


def find_sensors(root: Path) -> Sensors:
    # One file per core and per package, because their hardware threads all repeat the same count.
    cores: dict[tuple[str, str], Path] = {}
    packages: dict[str, Path] = {}
    for directory in sorted((root / CPUS).glob("cpu[0-9]*/thermal_throttle")):
        package = text(directory.parent / "topology/physical_package_id")
        core = text(directory.parent / "topology/core_id") or directory.parent.name
        cores.setdefault((package, core), directory / "core_throttle_count")
        packages.setdefault(package, directory / "package_throttle_count")
    chips = sorted((root / "sys/class/hwmon").glob("hwmon*"))
    zones = sorted((root / "sys/class/thermal").glob("thermal_zone*"))
    heat = [chip / "temp1_input" for chip in chips if text(chip / "name") in CPU_SENSORS] or [
        zone / "temp" for zone in zones if text(zone / "type") == "x86_pkg_temp"
    ]
    return Sensors(list(cores.values()), list(packages.values()), heat)


class EnergyZone(NamedTuple):
    domain: str
    file: Path
    range_microjoules: int | None


def energy_zones(root: Path, domains: Collection[str]) -> list[EnergyZone]:
    """The RAPL zones of these domains. `core`, `psys` and the MMIO zones overlap `package`: don't add them to it."""
    zones = []
    for zone in sorted((root / "sys/class/powercap").glob("intel-rapl:*")):
        domain = text(zone / "name").partition("-")[0]
        if domain in domains:
            zones.append(EnergyZone(domain, zone / "energy_uj", number(zone / "max_energy_range_uj")))
    return zones


class Reading:
    """One look at a node, which all counters share, so that /proc/stat and each table are parsed only once."""

    def __init__(self, root: Path, sensors: Sensors, earlier_cpus: CpuSeconds | None = None) -> None:
        self.root = root
        self.sensors = sensors
        self.earlier_cpus = earlier_cpus or {}  # At the previous reading of this run.
        self.cpus, self.events = _proc_stat(root)
        self._tables: dict[str, dict[str, int]] = {}

    def table(self, path: str) -> dict[str, int]:
        """A file whose lines each start with a name and a number. `path` has no leading slash."""
        if path not in self._tables:
            rows = (line.split(None, 2) for line in text(self.root / path).splitlines())
            self._tables[path] = {r[0].rstrip(":"): int(r[1]) for r in rows if len(r) > 1 and r[1].isdigit()}
        return self._tables[path]


def busy_seconds(before: CpuSeconds, after: CpuSeconds) -> dict[int, float]:
    """Each CPU's time in programs and the kernel. Interrupts are left out: a run's traffic raises them anywhere."""
    return {
        cpu: sum(modes[mode] - before[cpu][mode] for mode in ("user", "nice", "system"))
        for cpu, modes in after.items()
        if cpu in before
    }


def frequencies_hertz(root: Path, cpus: Iterable[int]) -> dict[int, float]:
    read = {cpu: number(root / CPUS / f"cpu{cpu}/cpufreq/scaling_cur_freq") for cpu in cpus}
    return {cpu: 1e3 * kilohertz for cpu, kilohertz in read.items() if kilohertz}


# Readers for `Rising` counters.


def stat(line: str) -> Callable[[Reading], int | None]:
    return lambda now: now.events.get(line)


def vmstat(field: str) -> Callable[[Reading], int | None]:
    return lambda now: now.table("proc/vmstat").get(field)


def pressure(resource: str) -> Callable[[Reading], float | None]:
    """Seconds in which some task was waiting for the resource."""

    def read(now: Reading) -> float | None:
        some = text(now.root / "proc/pressure" / resource).partition("\n")[0]
        microseconds = some.partition("total=")[2]
        return int(microseconds) / 1e6 if microseconds.isdigit() else None

    return read


def protocol(file: str, name: str, field: str) -> Callable[[Reading], int | None]:
    """A field of /proc/net/snmp or netstat, where each protocol has a line of names and a line of values."""

    def read(now: Reading) -> int | None:
        lines = text(now.root / "proc/net" / file).splitlines()
        rows = [line.split() for line in lines if line.startswith(f"{name}:")]
        value = dict(zip(*rows)).get(field, "") if len(rows) == 2 else ""
        return int(value) if value.isdigit() else None

    return read


def _sum_if_all_readable(files: list[Path]) -> int | None:
    values = [value for value in map(number, files) if value is not None]
    return sum(values) if files and len(values) == len(files) else None


def core_throttles(now: Reading) -> int | None:
    return _sum_if_all_readable(now.sensors.core_throttles)


def package_throttles(now: Reading) -> int | None:
    return _sum_if_all_readable(now.sensors.package_throttles)


# Readers for `Gauge` counters.


def meminfo(field: str) -> Callable[[Reading], Iterator[float]]:
    """A size in /proc/meminfo, in bytes."""

    def read(now: Reading) -> Iterator[float]:
        if field in (info := now.table("proc/meminfo")):
            yield 1024 * info[field]

    return read


def memory_used(now: Reading) -> Iterator[float]:
    info = now.table("proc/meminfo")
    if {"MemTotal", "MemAvailable"} <= info.keys():
        yield 1024 * (info["MemTotal"] - info["MemAvailable"])


def reserved_huge_pages_used(now: Reading) -> Iterator[float]:
    info = now.table("proc/meminfo")
    if {"HugePages_Total", "HugePages_Free", "Hugepagesize"} <= info.keys():
        yield 1024 * (info["HugePages_Total"] - info["HugePages_Free"]) * info["Hugepagesize"]


def busiest_frequencies(now: Reading) -> Iterable[float]:
    """The frequencies of the few CPUs that worked hardest since the previous reading."""
    busy = busy_seconds(now.earlier_cpus, now.cpus)
    busiest = sorted(busy, key=busy.__getitem__, reverse=True)[:FREQUENCY_CPUS]
    return frequencies_hertz(now.root, [cpu for cpu in busiest if busy[cpu] > busy[busiest[0]] / 2]).values()


def temperatures(now: Reading) -> Iterator[float]:
    return (value / 1e3 for value in map(number, now.sensors.temperatures) if value is not None)
