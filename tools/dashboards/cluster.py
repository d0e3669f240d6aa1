"""A made-up cluster of 500 nodes, up to NOW. The real exporter follows its campaigns into a real Prometheus."""

import contextlib
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from shakedown.monitor.prometheus import Prometheus
from shakedown.node.exporter.history import History
from shakedown.node.exporter.series import Results
from shakedown.node.exporter.watch import Limits, Watcher
from tools.dashboards import nodes
from tools.dashboards.campaigns import KILLED, Load, Study, Write, perform
from tools.dashboards.store import Store, store

NOW = 1_781_100_000  # 2026-06-10 14:00 UTC.
MINUTE, DAY = 60, 86400
HOSTS = [f"node{number:03}" for number in range(1, 501)]
MONTHS, STEP_MONTH = 36, 25  # A new kernel then makes the patrol's runs slower.

_WRONG_NETWORK = "another device carried 96% of the traffic; check UCX_NET_DEVICES in the site's modules"
_FAULTS = {
    (0, 4): ("invalid", _WRONG_NETWORK),
    (2, 9): ("failed", "it exited with status 139 (a segmentation fault) on node010"),
    (3, 6): KILLED,
}


def _on(first: int, size: int, begins: Sequence[float], at_once: int) -> list[tuple[float, Sequence[str]]]:
    return [(time, HOSTS[first + number % at_once * size :][:size]) for number, time in enumerate(begins)]


_TWO = {"interconnect": ["ib", "tcp"]}
# Its two waves of blocks run on 16 nodes, and the second is under way.
NETWORKS = Study(
    "networks-7f3a",
    ("cg", "pingpong"),
    {"interconnect": ["ib", "ipoib", "tcp"], "tuning": ["default", "transparent-hugepages"], "nodes": ["4"]},
    _on(0, 4, [NOW - 345 + 225 * (block // 4) + 3 * (block % 4) for block in range(8)], 4),
    _FAULTS,
)
WIDE = Study(
    "scaling-c210", ("lattice",), _TWO, _on(16, 484, [NOW - 400 + 110 * block for block in range(5)], 1)
)
PAIRS = Study(
    "acceptance-09be",
    ("pingpong",),
    _TWO,
    _on(0, 2, [NOW - 10 * MINUTE + block % 40 for block in range(250)], 250),
)
ENDED = Study(
    "a-first-look-51d0",
    ("cg", "pingpong"),
    _TWO,
    _on(0, 2, [NOW - 2 * DAY + 2 * block for block in range(4)], 4),
)
# The exporter no longer serves it, but Prometheus scraped it in its time.
FORGOTTEN = Study(
    "last-month-e4c7", ("cg",), _TWO, _on(0, 2, [NOW - 20 * DAY + 2 * block for block in range(3)], 3)
)
# Prometheus never saw these.
PATROL = [
    Study(
        f"patrol-{month:02}",
        ("cg",),
        _TWO,
        _on(0, 2, [NOW - (MONTHS - month) * 30 * DAY + block for block in range(3)], 3),
        kernel="5.14.0-427" if month < STEP_MONTH else "5.14.0-503",
        slowness=0.88 if month < STEP_MONTH else 1,
    )
    for month in range(MONTHS)
]


class Disk:
    """Makes each write when its time has come, with that as the file's time."""

    def __init__(self, writes: Sequence[Write]) -> None:
        self._left = sorted(writes, key=lambda write: write.time)[::-1]
        self._ends = {write.path: write.time for write in reversed(self._left)}
        self._open: set[Path] = set()

    def advance(self, now: float) -> None:
        while self._left and self._left[-1].time <= now:
            time, path, data = self._left.pop()
            is_new = not path.exists()
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.write(data)
            for changed in (path, path.parent)[: 1 + is_new]:
                os.utime(changed, (time, time))
            self._open.add(path)
        self._open = {path for path in self._open if self._ends[path] > now}
        for path in self._open:  # Its job's heartbeat.
            os.utime(path, (now, now))


@dataclass
class Cluster:
    prometheus: Prometheus
    campaigns: Path
    scrape_seconds: int

    def directory(self, study: Study) -> Path:
        return self.campaigns / ("patrol" if study in PATROL else "") / study.name


def _watch(cluster: Cluster, samples: Store, minutes: int) -> None:
    writes, loads = list[Write](), list[Load]()
    for study in (NETWORKS, WIDE, PAIRS, ENDED, FORGOTTEN, *PATROL):
        own_writes, own_loads = perform(study, cluster.directory(study))
        writes, loads = writes + own_writes, loads + own_loads
    disk, watcher, step = Disk(writes), Watcher(cluster.campaigns, Limits()), cluster.scrape_seconds
    results, history = Results(watcher, python=sys.executable), History(watcher, sys.executable)
    periods = [(NOW - days * DAY + 4 * MINUTE, 5, HOSTS[:8]) for days in (20, 2)] + [(NOW, minutes, HOSTS)]
    for end, length, hosts in periods:
        times = range(end - length * MINUTE + step, end + 1, step)
        for now in times:
            disk.advance(now)
            watcher.refresh(now)
            samples.scrape("shakedown-results", results.render(now), now)
            results.analyst.wait()
            if NOW - now < 3 * step:
                samples.scrape("shakedown-history", history.render(now), now)
                history.analyst.wait()
        nodes.add(samples, hosts, loads, times, step)
        samples.flush()


@contextlib.contextmanager
def cluster(directory: Path, scrape_seconds: int = 15, minutes: int = 12) -> Iterator[Cluster]:
    """Prometheus has watched it for the last `minutes`, an hour at most, and also during its two earlier campaigns."""
    with store(directory) as samples:
        made = Cluster(samples.prometheus, directory / "campaigns", scrape_seconds)
        _watch(made, samples, minutes)
        yield made
