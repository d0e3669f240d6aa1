"""Live counters through the shared directory, where the nodes can run no exporter."""

from __future__ import annotations

import contextlib
import json
import threading
from collections.abc import Iterator
from pathlib import Path

from shakedown.core.counters import relay
from shakedown.node.runner.collector_step import CollectorLost, Collectors

RELAY_SECONDS = 10


def _is_wanted(site_directory: Path) -> bool:
    try:
        return bool(json.loads((site_directory / "monitoring/endpoints.json").read_bytes())["relay"])
    except (OSError, ValueError, KeyError):
        return False


@contextlib.contextmanager
def relaying(collectors: Collectors, records: Path, site_directory: Path) -> Iterator[None]:
    ended = threading.Event()

    def publish() -> None:
        with contextlib.suppress(CollectorLost, ValueError):  # The runs' own orders will meet that too.
            while not ended.is_set():
                relay.publish(records, collectors.snapshots())
                ended.wait(RELAY_SECONDS)

    thread = threading.Thread(target=publish, daemon=True)
    if _is_wanted(site_directory):
        thread.start()
    try:
        yield
    finally:
        ended.set()
        if thread.is_alive():
            thread.join(2)
        relay.publish(records, {})
