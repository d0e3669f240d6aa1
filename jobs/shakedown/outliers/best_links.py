"""What each node's best link of `all-pairs` tells. A slow adapter slows that link too, and a long path does not."""

from __future__ import annotations

import math
from collections.abc import Collection
from statistics import median

from shakedown.outliers.measurements import FleetData, NodeMetric
from shakedown.outliers.peers import slowness


def only_far(metric: NodeMetric, fleet: FleetData, slow: Collection[str], margin: float) -> tuple[str, ...]:
    """Those of the `slow` nodes whose best link is as fast as the other nodes' faster ones."""
    samples = fleet.metrics.get(metric._replace(name=f"{metric.name}_best"), {})
    best = {node: slowness(metric, median(values)) for (node, *peer), values in samples.items() if not peer}
    others = sorted(value for node, value in best.items() if node not in slow)
    if not others:
        return ()
    bound = others[len(others) // 10] - math.log1p(-margin)
    found = tuple(sorted(node for node in slow if best.get(node, math.inf) < bound))
    return found if len(found) > 1 else ()  # Such a link has two ends.
