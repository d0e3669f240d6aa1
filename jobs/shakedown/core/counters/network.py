"""Read network devices and RDMA ports. Each is read separately, so a broken one can't hide the others."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from shakedown.core.counters.catalog import DEVICE_COUNTERS
from shakedown.core.counters.kernel import number, text

_NETDEV_KINDS = {"1": "ethernet", "32": "ipoib"}


class DeviceReading(NamedTuple):
    kind: str
    values: dict[str, int]
    saturated: frozenset[str] = frozenset()
    stacked: bool = False  # A bond, bridge or VLAN, whose traffic is also counted by a device beneath it.


def netdevs(root: Path) -> dict[str, DeviceReading]:
    """Ethernet and IPoIB devices. Loopback and tunnels are neither."""
    columns = {c.name: c.netdev_column for c in DEVICE_COUNTERS.values() if c.netdev_column is not None}
    devices = {}
    for line in text(root / "proc/net/dev").splitlines():
        name, _, rest = line.strip().rpartition(":")
        fields = rest.split()
        if name in ("", "lo") or len(fields) < 16 or not all(map(str.isdigit, fields)):
            continue
        directory = root / "sys/class/net" / name
        kind = _NETDEV_KINDS.get(text(directory / "type") or ("32" if name.startswith("ib") else "1"))
        if kind:
            values = {counter: int(fields[column]) for counter, column in columns.items()}
            # An IPoIB partition names its parent as lower, but counts its own traffic.
            stacked = any(directory.glob("lower_*")) and not (directory / "parent").exists()
            devices[name] = DeviceReading(kind, values, stacked=stacked)
    return devices


def _read_port(port: Path, kind: str) -> DeviceReading:
    values, saturated = {}, set()
    for name, counter in DEVICE_COUNTERS.items():
        file = counter.port_file
        if file and (value := number(port / file.path)) is not None:
            values[name] = file.scale * value
            if value in (2**file.bits - 1, 2**64 - 1):
                saturated.add(name)
        for driver_file in counter.driver_files:
            if name not in values and (value := number(port / "hw_counters" / driver_file)) is not None:
                values[name] = value
    return DeviceReading(kind, values, frozenset(saturated))


def _read_cassini(adapter: Path) -> DeviceReading:
    """Slingshot's adapter gives each count as VALUE@TIME."""
    told = {
        name: text(adapter / "device/telemetry" / counter.cassini_file).partition("@")[0]
        for name, counter in DEVICE_COUNTERS.items()
        if counter.cassini_file
    }
    return DeviceReading("slingshot", {name: int(value) for name, value in told.items() if value.isdigit()})


def rdma_ports(root: Path) -> dict[str, DeviceReading]:
    """Named as UCX names them. A port that is unreadable, or of another kind (iWARP), has no values."""
    ports = {}
    for port in sorted((root / "sys/class/infiniband").glob("*/ports/*")):
        adapter = port.parents[1]
        kind = {"InfiniBand": "infiniband", "Ethernet": "roce"}.get(text(port / "link_layer"), "")
        if (adapter / "device/driver").resolve().name == "efa" or adapter.name.startswith(("efa", "rdmap")):
            kind = "efa"
        is_known = kind and "RNIC" not in text(adapter / "node_type")
        ports[f"{adapter.name}:{port.name}"] = _read_port(port, kind) if is_known else DeviceReading(kind, {})
    return ports | {path.name: _read_cassini(path) for path in sorted(root.glob("sys/class/cxi/cxi[0-9]*"))}
