"""The changes of the whole system that `shakedown history` finds."""

import calendar
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from shakedown.history import changes, formats
from shakedown.node.exporter.analyst import Row

MOST = 2000  # The latest.


def rows(campaigns: Iterable[Path]) -> Iterator[Row]:
    for mark in [mark for mark in changes.trace(campaigns).marks if not mark.node][-MOST:]:
        labels = {
            "campaign": mark.campaign,
            "workload": mark.workload,
            "metric": mark.metric if mark.kind in ("step", "drift") else "",
            "kind": mark.kind,
            "text": f"{mark.figure} {formats.what_happened(mark)}",
            "changed": "; ".join(mark.changed) or "nothing that is recorded",
        }
        yield "shakedown_history_step", labels, calendar.timegm(time.strptime(mark.date, changes.DATE))
