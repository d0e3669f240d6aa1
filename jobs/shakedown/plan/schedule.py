"""From configurations to blocks, and from blocks to job arrays that the site's limits allow."""

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from shakedown.core.errors import InputError
from shakedown.core.model.site import SlurmDict
from shakedown.core.schema import FORMAT, PlannedRun
from shakedown.core.walltime import BLOCK_SECONDS, LAUNCH_SECONDS, Duration, minutes
from shakedown.plan.order import Order


class JobShape(NamedTuple):
    """What a job must ask for. Configurations of one shape can share an allocation."""

    nodes: int
    options: tuple[str, ...]
    features: tuple[str, ...]
    group: int = 0  # Counted from 1. Each of an `every_node` study's has arrays of its own.
    hosts: tuple[str, ...] = ()  # Empty if Slurm chooses.


@dataclass(frozen=True)
class PlannedConfig:
    """A configuration, as far as scheduling needs to know it."""

    id: str
    workload: str
    factors: dict[str, str]
    shape: JobShape
    seconds: float
    timeout: float
    repeats: int
    profiled: bool = False
    measured: bool = False  # `seconds` is from earlier runs, not from the workload's estimate.
    contends: bool = False  # It loads a file system that other jobs share.

    @property
    def duration(self) -> Duration:
        return Duration(self.seconds, self.timeout, self.measured)

    @property
    def node_hours(self) -> float:
        """Of one run."""
        return self.shape.nodes * (self.seconds + LAUNCH_SECONDS) / 3600


@dataclass
class Array:
    shape: JobShape
    first: int
    blocks: int = 0
    minutes: int = 0
    node_hours: float = 0
    contends: bool = False  # Its blocks would slow each other, so they run one at a time.


@dataclass
class Schedule:
    runs: list[PlannedRun] = field(default_factory=list)
    arrays: list[Array] = field(default_factory=list)
    node_hours: float = 0


def _minutes(configs: Sequence[PlannedConfig]) -> int:
    return minutes(config.duration for config in configs)


def _fit(groups: Iterable[list[PlannedConfig]], limit: float, whose: str) -> list[list[list[PlannedConfig]]]:
    """Share workloads among as few allocations as the time limit allows. A workload's levels stay together."""
    allocations: list[list[list[PlannedConfig]]] = []
    for group in groups:
        if sum(config.seconds + LAUNCH_SECONDS for config in group) + BLOCK_SECONDS > 60 * limit:
            raise InputError(
                f"{group[0].workload}'s {len(group)} configurations must share an allocation to be compared, and "
                f"need more than {whose}'s {limit:g} minutes; use a smaller size or fewer levels"
            )
        if (
            not allocations
            or _minutes([config for kept in (*allocations[-1], group) for config in kept]) > limit
        ):
            allocations.append([])
        allocations[-1].append(group)
    return allocations


def schedule(
    configs: Sequence[PlannedConfig],
    slurm: SlurmDict,
    seed: str,
    first_block: int = 1,
    first_run: int = 1,
    earlier: Iterable[PlannedRun] = (),
) -> Schedule:
    """`earlier` are the campaign's runs so far, whose order the new blocks even out."""
    most_tasks = min(slurm["max_array_size"], slurm["max_job_count"] // 2, slurm["max_submit"] or math.inf)
    if most_tasks < 1:
        raise InputError(
            "this cluster has job arrays turned off (MaxArraySize=0); ask for them to be allowed"
        )
    limit, order = slurm["max_minutes"] or math.inf, Order(random.Random(seed), earlier)
    whose = slurm["limited_by"].get("minutes", "the partition")
    by_shape: dict[JobShape, dict[str, list[PlannedConfig]]] = defaultdict(lambda: defaultdict(list))
    for config in configs:
        by_shape[config.shape][config.workload].append(config)
    made, number = Schedule(), first_block
    for shape in sorted(by_shape):
        for groups in _fit(by_shape[shape].values(), limit, whose):
            array = None
            for repeat in range(max(config.repeats for group in groups for config in group)):
                due = [[config for config in group if config.repeats > repeat] for group in groups]
                block = order.block(due)
                # Over thousands of nodes, a long first block must not set the others' time limit.
                is_shorter = shape.group and array and min(_minutes(block), limit) < array.minutes
                if array is None or array.blocks == most_tasks or is_shorter:
                    array = Array(shape, number, minutes=int(min(_minutes(block), limit)))
                    made.arrays.append(array)
                array.blocks += 1
                array.contends |= any(config.contends for config in block)
                cost = sum(config.node_hours for config in block)
                array.node_hours, made.node_hours = array.node_hours + cost, made.node_hours + cost
                for config in block:
                    run: PlannedRun = {
                        "format": FORMAT,
                        "run": f"r{first_run + len(made.runs):06}",
                        "block": f"b{number:05}",
                        "config": config.id,
                        "workload": config.workload,
                        "factors": config.factors,
                    }
                    if config.profiled:
                        run["profiled"] = True
                    made.runs.append(run)
                number += 1
    return made
