"""Readers of the CPU, memory and energy figures in /proc and /sys. What can't be read is left out."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

CPU_MODES = ("user", "nice", "system", "idle", "iowait", "irq", "softirq", "steal")
VMSTAT = {
    "pgfault": "page_faults",
    "pgmajfault": "major_page_faults",
    "thp_fault_alloc": "huge_page_faults",
    "thp_fault_fallback": "huge_page_fallbacks",
    "pswpout": "pages_swapped_out",
    "numa_miss": "numa_misses",
    "numa_pages_migrated": "numa_migrations",
}
TCP = {
    "tcp_retransmits": ("proc/net/snmp", "Tcp:", "RetransSegs"),
    "tcp_needless_retransmits": ("proc/net/netstat", "TcpExt:", "TCPDSACKRecvSegs"),
}
CPU_SENSORS = ("coretemp", "k10temp", "zenpower", "cpu_thermal")
CPUS = "sys/devices/system/cpu"
_TICKS_A_SECOND = os.sysconf("SC_CLK_TCK")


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


def table(path: Path) -> dict[str, int]:
    """A file whose lines each start with a name and a number."""
    rows = (line.split(None, 2) for line in text(path).splitlines())
    return {row[0].rstrip(":"): int(row[1]) for row in rows if len(row) > 1 and row[1].isdigit()}


def stat(root: Path) -> tuple[dict[int, dict[str, float]], dict[str, float]]:
    """Each CPU's seconds by mode, and the node's context switches and interrupts."""
    cpus: dict[int, dict[str, float]] = {}
    events: dict[str, float] = {}
    for line in text(root / "proc/stat").splitlines():
        name, *fields = line.split(None, len(CPU_MODES) + 1) or [""]
        ticks = fields[: len(CPU_MODES)]
        if not ticks or not all(map(str.isdigit, ticks)):
            continue
        if name.startswith("cpu") and name[3:].isdigit() and len(ticks) == len(CPU_MODES):
            cpus[int(name[3:])] = {m: int(t) / _TICKS_A_SECOND for m, t in zip(CPU_MODES, ticks)}
        elif name in ("ctxt", "intr"):
            events["context_switches" if name == "ctxt" else "interrupts"] = int(ticks[0])
    return cpus, events


def pressure_seconds(root: Path) -> dict[str, float]:
    found = {}
    for resource in ("cpu", "memory", "io"):
        some = text(root / "proc/pressure" / resource).partition("\n")[0]
        microseconds = some.partition("total=")[2]
        if microseconds.isdigit():
            found[resource] = int(microseconds) / 1e6
    return found


def tcp(root: Path) -> dict[str, int]:
    """Each file has a line of names, and then one of values, for each protocol."""
    found = {}
    for counter, (file, protocol, field) in TCP.items():
        rows = [line.split() for line in text(root / file).splitlines() if line.startswith(protocol)]
        value = dict(zip(*rows)).get(field, "") if len(rows) == 2 else ""
        if value.isdigit():
            found[counter] = int(value)
    return found


def memory_bytes(root: Path) -> dict[str, float]:
    info = table(root / "proc/meminfo")
    found: dict[str, float] = {}
    if {"MemTotal", "MemAvailable"} <= info.keys():
        found["memory_used_bytes"] = 1024 * (info["MemTotal"] - info["MemAvailable"])
    if "AnonHugePages" in info:
        found["transparent_huge_bytes"] = 1024 * info["AnonHugePages"]
    if {"HugePages_Total", "HugePages_Free", "Hugepagesize"} <= info.keys():
        pages = info["HugePages_Total"] - info["HugePages_Free"]
        found["reserved_huge_bytes"] = 1024 * pages * info["Hugepagesize"]
    return found


def frequencies_hertz(root: Path, cpus: Iterable[int]) -> dict[int, float]:
    """Ask for few CPUs: on some kernels each read takes 20 ms."""
    read = {cpu: number(root / CPUS / f"cpu{cpu}/cpufreq/scaling_cur_freq") for cpu in cpus}
    return {cpu: 1e3 * kilohertz for cpu, kilohertz in read.items() if kilohertz}


def throttle_files(root: Path) -> dict[str, list[Path]]:
    """One file for each core and each package, since their hardware threads all repeat the same count."""
    cores: dict[tuple[str, str], Path] = {}
    packages: dict[str, Path] = {}
    for directory in sorted((root / CPUS).glob("cpu[0-9]*/thermal_throttle")):
        package = text(directory.parent / "topology/physical_package_id")
        core = text(directory.parent / "topology/core_id") or directory.parent.name
        cores.setdefault((package, core), directory / "core_throttle_count")
        packages.setdefault(package, directory / "package_throttle_count")
    return {"core_throttles": list(cores.values()), "package_throttles": list(packages.values())}


def temperature_files(root: Path) -> list[Path]:
    """Each package's sensor, in thousandths of a degree."""
    chips = sorted((root / "sys/class/hwmon").glob("hwmon*"))
    zones = sorted((root / "sys/class/thermal").glob("thermal_zone*"))
    return [chip / "temp1_input" for chip in chips if text(chip / "name") in CPU_SENSORS] or [
        zone / "temp" for zone in zones if text(zone / "type") == "x86_pkg_temp"
    ]


class EnergyZone(NamedTuple):
    counter: str
    file: Path
    range_microjoules: int | None


def energy_zones(root: Path) -> list[EnergyZone]:
    """Packages and memory. The core, psys and MMIO zones overlap the packages, and would count twice."""
    zones = []
    for zone in sorted((root / "sys/class/powercap").glob("intel-rapl:*")):
        name = text(zone / "name").partition("-")[0]
        counter = {"package": "energy_joules", "dram": "dram_energy_joules"}.get(name)
        if counter:
            zones.append(EnergyZone(counter, zone / "energy_uj", number(zone / "max_energy_range_uj")))
    return zones
