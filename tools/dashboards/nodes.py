"""Made-up node counters, as the recording rules give them. The cluster has no RAPL and counts no throttling."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from tools.dashboards.campaigns import CPUS, Load
from tools.dashboards.store import Store

NOISY, ERRING, SLOW = "node317", "node208", "node144"
_Values = NDArray[np.float64]


def _series(
    host: str, busy: _Values, rdma: _Values, ip: _Values, noise: _Values
) -> Iterator[tuple[str, dict[str, str], _Values]]:
    """As many series as a node with one port of each kind has."""
    busy = np.minimum(busy + (0.12 if host == NOISY else 0.002) * noise, 1)
    none = 0 * noise
    yield "instance:node:info", {}, none + 1
    yield "node:cpu_busy:ratio", {}, busy
    kernel = busy * np.where(ip > 0, 0.2, 0.01)
    modes = {"user": busy - kernel, "system": kernel, "idle": 1 - busy}
    for mode in (*modes, "nice", "iowait", "irq", "softirq", "steal"):
        yield "node:cpu_seconds:irate", {"mode": mode}, CPUS * modes.get(mode, none)
    for resource in ("cpu", "memory", "io"):
        yield "node:pressure:ratio", {"resource": resource}, 0.02 * busy * noise * (resource == "cpu")
    yield "node:context_switches:irate", {}, 900 * noise + 6e4 * kernel
    yield "node:interrupts:irate", {}, (9000 if host == NOISY else 700) * noise + 64_000 * busy
    yield "node:memory_used_bytes:sum", {}, 6e9 + 8e10 * busy
    yield "node:huge_page_bytes:sum", {}, 2e10 * busy
    yield "node:numa_misses:irate", {}, none
    yield "node:cpu_frequency_hertz:avg", {}, (2.1e9 if host == SLOW else 2.9e9) + 1e8 * noise - 3e8 * busy
    yield "node:temperature_celsius:max", {}, 38 + 3 * noise + 35 * busy
    yield "node:tcp_retransmits:irate", {}, ip / 5e7
    yield "node:scrape_seconds:max", {}, 0.012 * noise
    errors = {"rdma": ("receive", "symbol", "link_down", "link_recovery"), "ip": ("transmit", "receive")}
    for kind, device, sent in (("rdma", "mlx5_0:1", rdma), ("ip", "eth0", ip + 2e4 * noise)):
        port = {"kind": kind, "device": device}
        yield "port:transmit_bytes:irate", port, sent
        yield "port:receive_bytes:irate", port, sent
        yield "port:drops:irate", {**port, "direction": "transmit"}, none
        for error in errors[kind]:
            yield (
                "port:errors:irate",
                {**port, "error": error},
                (host == ERRING and error == "symbol") * rdma / 1e8,
            )
    yield "port:transmit_waits:irate", {"kind": "rdma", "device": "mlx5_0:1"}, rdma / 1e4 * noise


def add(
    store: Store, hosts: Sequence[str], loads: Sequence[Load], times: Sequence[float], step: float
) -> None:
    """Each sample is the mean over the step before it."""
    at, chance = np.array(times), np.random.default_rng(round(times[0]))
    use = {host: np.zeros((3, len(at))) for host in hosts}
    for load in loads:
        if load.end > at[0] - step and load.start < at[-1]:
            share = np.clip(np.minimum(at, load.end) - np.maximum(at - step, load.start), 0, None) / step
            added = np.outer(
                [load.busy, load.bytes_a_second * load.is_rdma, load.bytes_a_second * (not load.is_rdma)],
                share,
            )
            for host in load.hosts:
                use[host] += added
    counts: Counter[str] = Counter()
    for host in hosts:
        busy, rdma, ip = use[host]
        for name, labels, values in _series(host, busy, rdma, ip, chance.uniform(0.8, 1.2, len(at))):
            store.add({"__name__": f"shakedown_{name}", "node": host, **labels}, at, values)
            counts[f"shakedown_{name}"] += 1
    for name, count in counts.items():
        store.add({"__name__": "shakedown_record:series:count", "record": name}, at, 0 * at + count)
