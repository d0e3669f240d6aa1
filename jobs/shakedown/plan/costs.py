"""What a plan asks of the cluster: its arrays, their node-hours, and how long they take."""

import math
import sys
from collections.abc import Iterator

from shakedown.core import formatting, slurm, terminal
from shakedown.core.model.site import SlurmDict
from shakedown.core.schema import Header, JobArray

MOST_ARRAYS, MOST_WORKLOADS = 20, 12


def _hours(node_hours: float) -> str:
    return formatting.number(node_hours, 3)


def _limit(array: JobArray, settings: SlurmDict) -> int:
    """In minutes. The inventory's own `time` overrules the plan's."""
    return slurm.parse_time_option(settings["options"].get("time", "")) or array["minutes"]


def requested(array: JobArray, settings: SlurmDict) -> float:
    return array["blocks"] * array["nodes"] * _limit(array, settings) / 60


def _at_once(array: JobArray, nodes: int) -> int:
    return max(min(array["throttle"], array["blocks"], nodes // array["nodes"]), 1)


def _hours_alone(array: JobArray, nodes: int) -> float:
    each = array["node_hours"] / array["nodes"] / array["blocks"]
    return math.ceil(array["blocks"] / _at_once(array, nodes)) * each


def _elapsed(header: Header, nodes: int) -> float:
    """Hours. Arrays run side by side as far as the nodes allow, but on a node list they take turns."""
    alone = [_hours_alone(array, nodes) for array in header["arrays"]]
    return sum(alone) if header["nodelist"] else max(*alone, header["node_hours"] / nodes)


def lines(header: Header, settings: SlurmDict) -> Iterator[str]:
    # Where a limit on each job's nodes is all that is known, the throttle alone says how many run at once.
    arrays, nodes = header["arrays"], sys.maxsize if "nodes" in settings["limited_by"] else settings["nodes"]
    rows = [["array", "nodes", "blocks", "at once", "time limit", "node-hours: expected", "requested"]]
    for array in arrays[:MOST_ARRAYS]:
        counts = (f"{count:,}" for count in (array["nodes"], array["blocks"], _at_once(array, nodes)))
        costs = _hours(array["node_hours"]), _hours(requested(array, settings))
        rows.append(
            [array["file"].removesuffix(".sbatch"), *counts, f"{_limit(array, settings):,} min", *costs]
        )
    if rest := arrays[MOST_ARRAYS:]:
        costs = _hours(sum(a["node_hours"] for a in rest)), _hours(sum(requested(a, settings) for a in rest))
        rows.append([f"{len(rest):,} more", *[""] * 4, *costs])
    yield from terminal.columns(rows, range(1, 7), "  ")
    if len(by_cost := sorted(header["costs"].items(), key=lambda pair: -pair[1])) > 1:
        shares = formatting.series((f"{name} {_hours(cost)}" for name, cost in by_cost), MOST_WORKLOADS, ", ")
        yield from terminal.paragraph(f"node-hours by workload: {shares}", hanging="  ")
    yield f"time: about {formatting.span(3600 * _elapsed(header, nodes))}, if no job waits for others' to end"
