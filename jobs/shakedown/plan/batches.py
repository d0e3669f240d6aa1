"""Adding blocks to a campaign that has run some."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence

from shakedown.core import records
from shakedown.core.campaign import HEADER, MANIFEST, Campaign
from shakedown.core.model.site import SiteDict, SlurmDict
from shakedown.core.schema import PlannedRun
from shakedown.core.walltime import runs_within
from shakedown.plan import sbatch
from shakedown.plan.schedule import PlannedConfig, Schedule, schedule


def in_parts(
    configs: Sequence[PlannedConfig], slurm: SlurmDict, seed: str, first_block: int = 1, first_run: int = 1
) -> Schedule:
    """As `schedule`, for configurations that need not all share an allocation. Two always do."""
    parts: dict[int, list[PlannedConfig]] = defaultdict(list)
    placed: dict[object, int] = defaultdict(int)
    for config in configs:
        fitting = max(2, min(runs_within(slurm["max_minutes"] or math.inf, config.duration), len(configs)))
        parts[placed[config.workload, config.shape] // int(fitting)].append(config)
        placed[config.workload, config.shape] += 1
    whole = Schedule()
    for number, part in parts.items():
        blocks = sum(array.blocks for array in whole.arrays)
        made = schedule(part, slurm, f"{seed} {number}", first_block + blocks, first_run + len(whole.runs))
        whole = Schedule(
            whole.runs + made.runs, whole.arrays + made.arrays, whole.node_hours + made.node_hours
        )
    return whole


def manifest_lines(runs: Sequence[PlannedRun]) -> bytes:
    encode = json.JSONEncoder(separators=(",", ":")).encode
    return "".join(encode(run) + "\n" for run in runs).encode()


def next_place(campaign: Campaign) -> tuple[int, int]:
    """The numbers of the next block and the next run."""
    return sum(array["blocks"] for array in campaign.header["arrays"]) + 1, campaign.header["runs"] + 1


def spent(campaign: Campaign) -> float:
    """The node-hours for which its jobs have held nodes, the attempts that were cut short included."""
    seconds = 0.0
    for attempt in campaign.attempts:
        runs = sum(run["seconds"] * run["shape"]["nodes"] for run in attempt.runs if "shape" in run)
        begin, end = attempt.begin, attempt.end
        seconds += max(runs, (end["time"] - begin["time"]) * len(begin["hosts"]) if begin and end else 0)
    return seconds / 3600


def save(campaign: Campaign) -> None:
    records.replace(campaign.directory / HEADER, json.dumps(campaign.header, indent=1).encode() + b"\n")


def append(campaign: Campaign, site: SiteDict, made: Schedule, nodelist: str | None = None) -> None:
    """The header goes last, with the caller's changes to it, and only that makes the blocks count. So the lines
    of a wave that was being added when its command was killed are dropped here."""
    header = campaign.header
    pinned = header["nodelist"] if nodelist is None else nodelist
    for array in made.arrays:
        sbatch.write(campaign.directory, array, header["id"], site, header["location"], pinned)
    planned = list(campaign.manifest())[: header["runs"]]
    records.replace(campaign.directory / MANIFEST, manifest_lines([*planned, *made.runs]))
    header["arrays"] += [
        sbatch.describe(a, header["id"], site, bool(header["nodelist"])) for a in made.arrays
    ]
    header["runs"] += len(made.runs)
    header["node_hours"] += made.node_hours
    save(campaign)
