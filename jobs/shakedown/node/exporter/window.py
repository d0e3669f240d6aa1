"""The time that a dashboard shows around a run or a campaign."""

from __future__ import annotations

import math

LEAD_SECONDS = 10
TAIL_SECONDS = 75  # A rate reaches Prometheus only at the scrape after it.


def window(start: float, end: float | None) -> dict[str, str]:
    """The parameters of its address. With no end, it follows the present."""
    return {
        "from": str(math.floor((start - LEAD_SECONDS) * 1000)),
        "to": "now" if end is None else str(math.ceil((end + TAIL_SECONDS) * 1000)),
    }
