"""Readers of network devices and RDMA ports. Each is read alone, so a broken one can't hide the others."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from shakedown.core.counters.kernel import number, text

_NETDEV_COLUMNS = {
    "rx_bytes": 0,
    "rx_packets": 1,
    "rx_errors": 2,
    "rx_drops": 3,
    "tx_bytes": 8,
    "tx_packets": 9,
    "tx_errors": 10,
    "tx_drops": 11,
}
_NETDEV_KINDS = {"1": "ethernet", "32": "ipoib"}

# The file, what one count is worth, and the width in bits at which the counter may stick.
_PORT_FILES = {
    "tx_bytes": ("counters/port_xmit_data", 4, 32),
    "rx_bytes": ("counters/port_rcv_data", 4, 32),
    "tx_packets": ("counters/port_xmit_packets", 1, 32),
    "rx_packets": ("counters/port_rcv_packets", 1, 32),
    "tx_wait_ticks": ("counters/port_xmit_wait", 1, 32),
    "tx_drops": ("counters/port_xmit_discards", 1, 16),
    "rx_errors": ("counters/port_rcv_errors", 1, 16),
    "symbol_errors": ("counters/symbol_error", 1, 16),
    "link_downs": ("counters/link_downed", 1, 8),
    "link_recoveries": ("counters/link_error_recovery", 1, 8),
    "integrity_errors": ("counters/local_link_integrity_errors", 1, 4),
    "congestion_notices_sent": ("hw_counters/np_cnp_sent", 1, 64),
    "congestion_notices_handled": ("hw_counters/rp_cnp_handled", 1, 64),
    "ecn_marked_packets": ("hw_counters/np_ecn_marked_roce_packets", 1, 64),
    "out_of_sequence": ("hw_counters/out_of_sequence", 1, 64),
    "sequence_errors": ("hw_counters/packet_seq_err", 1, 64),
    "out_of_buffer": ("hw_counters/out_of_buffer", 1, 64),
}
# Where a driver keeps these itself and has no counters/: EFA's names, then Soft-RoCE's, which counts no bytes.
_DRIVER_FILES = {
    "tx_bytes": ("tx_bytes",),
    "rx_bytes": ("rx_bytes",),
    "tx_packets": ("tx_pkts", "sent_pkts"),
    "rx_packets": ("rx_pkts", "rcvd_pkts"),
    "rx_drops": ("rx_drops",),
}


class Device(NamedTuple):
    kind: str
    values: dict[str, int]
    saturated: frozenset[str] = frozenset()
    stacked: bool = False  # A bond, bridge or VLAN, whose traffic a device beneath it counts too.


def netdevs(root: Path) -> dict[str, Device]:
    """Ethernet and IPoIB devices. Loopback and tunnels are neither."""
    devices = {}
    for line in text(root / "proc/net/dev").splitlines():
        name, _, rest = line.strip().rpartition(":")
        fields = rest.split()
        if name in ("", "lo") or len(fields) < 16 or not all(map(str.isdigit, fields)):
            continue
        directory = root / "sys/class/net" / name
        kind = _NETDEV_KINDS.get(text(directory / "type") or ("32" if name.startswith("ib") else "1"))
        if kind:
            values = {counter: int(fields[column]) for counter, column in _NETDEV_COLUMNS.items()}
            # An IPoIB partition names its parent as lower, but counts its own traffic.
            stacked = any(directory.glob("lower_*")) and not (directory / "parent").exists()
            devices[name] = Device(kind, values, stacked=stacked)
    return devices


def rdma_ports(root: Path) -> dict[str, Device]:
    """Named as UCX names them. A port that is unreadable, or of another kind (iWARP), has no values."""
    ports = {}
    for port in sorted((root / "sys/class/infiniband").glob("*/ports/*")):
        adapter = port.parents[1]
        kind = {"InfiniBand": "infiniband", "Ethernet": "roce"}.get(text(port / "link_layer"), "")
        if (adapter / "device/driver").resolve().name == "efa" or adapter.name.startswith(("efa", "rdmap")):
            kind = "efa"
        values, saturated = {}, set()
        if kind and "RNIC" not in text(adapter / "node_type"):
            for counter, (file, scale, bits) in _PORT_FILES.items():
                value = number(port / file)
                if value is not None:
                    values[counter] = scale * value
                    if value in (2**bits - 1, 2**64 - 1):
                        saturated.add(counter)
            for counter, files in _DRIVER_FILES.items():
                for file in files:
                    if counter not in values and (value := number(port / "hw_counters" / file)) is not None:
                        values[counter] = value
        ports[f"{adapter.name}:{port.name}"] = Device(kind, values, frozenset(saturated))
    return ports
