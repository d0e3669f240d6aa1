"""Each counter's label and unit, and how the figures of a run's nodes combine."""

from __future__ import annotations

from typing import Literal, NamedTuple


class Counter(NamedTuple):
    label: str
    unit: str  # s, B, J, W, Hz, °C, or empty for a count.
    over_nodes: Literal["sum", "mean", "max"] = "sum"


# The keys of a device's entry, beside `kind`.
DEVICE_COUNTERS = {
    "tx_bytes": Counter("sent", "B"),
    "rx_bytes": Counter("received", "B"),
    "tx_packets": Counter("packets sent", ""),
    "rx_packets": Counter("packets received", ""),
    "tx_errors": Counter("send errors", ""),
    "rx_errors": Counter("receive errors", ""),
    "tx_drops": Counter("packets dropped on sending", ""),
    "rx_drops": Counter("packets dropped on receipt", ""),
    "tx_wait_ticks": Counter("ticks waiting to send", ""),
    "symbol_errors": Counter("symbol errors", ""),
    "link_downs": Counter("link losses", ""),
    "link_recoveries": Counter("link recoveries", ""),
    "integrity_errors": Counter("link integrity errors", ""),
    "congestion_notices_sent": Counter("congestion notices sent", ""),
    "congestion_notices_handled": Counter("congestion notices handled", ""),
    "ecn_marked_packets": Counter("packets marked by ECN", ""),
    "out_of_sequence": Counter("packets out of sequence", ""),
    "sequence_errors": Counter("sequence errors", ""),
    "out_of_buffer": Counter("packets without a receive buffer", ""),
}

# Drops are left out: a healthy Ethernet port drops every frame of a protocol that it doesn't speak.
LINK_ERRORS = ("tx_errors", "rx_errors", "symbol_errors", "link_downs", "link_recoveries", "integrity_errors")

KINDS = {"ethernet": "Ethernet", "ipoib": "IPoIB", "infiniband": "InfiniBand", "roce": "RoCE", "efa": "EFA"}

# The keys of `counters`. Those named KIND_COUNTER are sums over a node's devices of that kind.
COUNTERS = {
    "cpu_user_seconds": Counter("CPU time in programs", "s"),
    "cpu_system_seconds": Counter("CPU time in the kernel", "s"),
    "cpu_irq_seconds": Counter("CPU time in interrupts", "s"),
    "cpu_iowait_seconds": Counter("CPU time waiting for I/O", "s"),
    "cpu_steal_seconds": Counter("CPU time taken by the hypervisor", "s"),
    "cpu_idle_seconds": Counter("CPU time idle", "s"),
    "cpu_frequency_hertz": Counter("Sampled frequency of the busiest CPUs", "Hz", "mean"),
    "core_throttles": Counter("Thermal throttlings of cores", ""),
    "package_throttles": Counter("Thermal throttlings of packages", ""),
    "context_switches": Counter("Context switches", ""),
    "interrupts": Counter("Interrupts", ""),
    "cpu_pressure_seconds": Counter("Time with a task waiting for a CPU, mean of nodes", "s", "mean"),
    "memory_pressure_seconds": Counter("Time with a task waiting for memory, mean of nodes", "s", "mean"),
    "io_pressure_seconds": Counter("Time with a task waiting for I/O, mean of nodes", "s", "mean"),
    "memory_used_bytes": Counter("Most memory seen in use on a node", "B", "max"),
    "transparent_huge_bytes": Counter("Most transparent huge pages seen on a node", "B", "max"),
    "reserved_huge_bytes": Counter("Most reserved huge pages seen in use on a node", "B", "max"),
    "page_faults": Counter("Page faults", ""),
    "major_page_faults": Counter("Major page faults", ""),
    "huge_page_faults": Counter("Faults served by a transparent huge page", ""),
    "huge_page_fallbacks": Counter("Faults that found no transparent huge page", ""),
    "pages_swapped_out": Counter("Pages swapped out", ""),
    "numa_misses": Counter("Pages placed off the preferred NUMA domain", ""),
    "numa_migrations": Counter("Pages moved by NUMA balancing", ""),
    "tcp_retransmits": Counter("TCP segments sent again", ""),
    "tcp_needless_retransmits": Counter("TCP segments sent again that had arrived already", ""),
    "energy_joules": Counter("CPU package energy", "J"),
    "dram_energy_joules": Counter("Memory energy", "J"),
    "power_watts": Counter("Mean CPU package power", "W"),
    "temperature_celsius": Counter("Highest CPU temperature seen", "°C", "max"),
    "cycles": Counter("CPU cycles", ""),
    "instructions": Counter("Instructions", ""),
    "cache_misses": Counter("Last-level cache misses", ""),
    **{
        f"{kind}_{name}": Counter(f"{title} {counter.label}", counter.unit)
        for kind, title in KINDS.items()
        for name, counter in DEVICE_COUNTERS.items()
    },
}
