"""What a node did during a run, from /proc and /sys. A counter that a node lacks is absent, never zero."""

from shakedown.core.counters.catalog import COUNTERS, DEVICE_COUNTERS
from shakedown.core.counters.model import Counter
from shakedown.core.counters.sampler import Sampler
from shakedown.core.counters.summary import flags, total
from shakedown.core.model.node_counters import DeviceEntry, NodeCounters, device_counts

__all__ = [
    "COUNTERS",
    "DEVICE_COUNTERS",
    "Counter",
    "DeviceEntry",
    "NodeCounters",
    "Sampler",
    "device_counts",
    "flags",
    "total",
]
