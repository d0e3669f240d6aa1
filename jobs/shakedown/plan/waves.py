"""`repeats: auto`: a further wave of blocks for what is still undecided, within the study's budget."""

import json
from pathlib import Path

from shakedown.analysis.adaptive import undecided
from shakedown.core import records
from shakedown.core.campaign import HEADER, MANIFEST, PLAN, Campaign
from shakedown.plan import sbatch
from shakedown.plan.design import make_cell
from shakedown.plan.schedule import schedule
from shakedown.plan.write import manifest_lines, write_scripts


def add_wave(directory: Path) -> tuple[bool, str]:
    """Whether one was added, and a sentence on it. Call it when every planned block is done."""
    campaign = Campaign(directory)
    header, adaptive = campaign.header, campaign.header["adaptive"]
    wanted = undecided(campaign)
    if not wanted:
        return False, "Every comparison is decided, or has had its most repeats"
    plan = json.loads((directory / PLAN).read_bytes())
    # A wave that was being added when its command was killed has lines here and no arrays: it is dropped.
    planned = list(campaign.planned())[: header["runs"]]
    configs = {
        (r["workload"], frozenset(r["factors"].items())): r["config"]
        for r in planned
        if not r.get("profiled")
    }
    cells = [
        make_cell(
            plan,
            configs[each.workload, frozenset(each.factors.items())],
            each.workload,
            dict(each.factors),
            adaptive["step"],
        )
        for each in wanted
    ]
    blocks = sum(array["blocks"] for array in header["arrays"])
    made = schedule(
        cells, plan["site"]["slurm"], f"{header['id']} {adaptive['waves']}", blocks + 1, len(planned) + 1
    )
    recorded = [run for attempt in campaign.attempts for run in attempt.runs if "shape" in run]
    spent = sum(run["seconds"] * run["shape"]["nodes"] for run in recorded) / 3600
    if adaptive["budget"] and spent + made.node_hours > adaptive["budget"]:
        return False, (
            f"{len(cells)} configuration(s) stay undecided: another wave needs {made.node_hours:.3g} node-hours, "
            f"and {spent:.3g} of the budget's {adaptive['budget']:g} are spent"
        )
    write_scripts(directory, header, plan["site"], made)
    records.replace(directory / MANIFEST, manifest_lines([*planned, *made.runs]))
    header["arrays"] += [
        sbatch.describe(a, header["id"], plan["site"], bool(header["nodelist"])) for a in made.arrays
    ]
    header["runs"] += len(made.runs)
    header["node_hours"] += made.node_hours
    adaptive["waves"] += 1
    records.replace(directory / HEADER, json.dumps(header, indent=1).encode() + b"\n")
    return (
        True,
        f"Wave {adaptive['waves']}: {len(made.runs)} more runs of {len(cells)} undecided configuration(s)",
    )
