"""The next wave of a campaign whose results decide what else runs: `repeats: auto`, `search` and `retest`."""

from pathlib import Path

from shakedown.adaptive.repeats import undecided
from shakedown.core import formatting, results
from shakedown.core.campaign import Campaign
from shakedown.node import campaign_jobs
from shakedown.plan import batches
from shakedown.plan.design import plan_config
from shakedown.plan.schedule import schedule


def is_done(campaign: Campaign) -> bool:
    """Whether every block that has a job script has run."""
    return campaign_jobs.is_finished(campaign, campaign_jobs.survey(campaign))


def _more_repeats(campaign: Campaign) -> tuple[bool, str]:
    header, adaptive = campaign.header, campaign.header["adaptive"]
    wanted = undecided(campaign)
    if not wanted:
        return False, "Every effect is decided, or has had its most repeats"
    plan = campaign.plan()
    ids = {results.configuration_of(r): r["config"] for r in campaign.planned() if not r.get("profiled")}
    configs = [
        plan_config(
            plan,
            ids[results.configuration_key(each.workload, each.factors)],
            each.workload,
            dict(each.factors),
            adaptive["step"],
        )
        for each in wanted
    ]
    seed = f"{header['id']} {adaptive['waves']}"
    made, spent = (
        schedule(configs, plan["site"]["slurm"], seed, *batches.next_place(campaign), campaign.planned()),
        batches.spent(campaign),
    )
    undecided_count = formatting.count(len(configs), "configuration")
    if adaptive["budget"] and spent + made.node_hours > adaptive["budget"]:
        return False, (
            f"The budget leaves {undecided_count} undecided: another wave needs "
            f"{formatting.number(made.node_hours, 3)} node-hours, "
            f"and {formatting.number(spent, 3)} of its {adaptive['budget']:g} are spent"
        )
    adaptive["waves"] += 1
    batches.append(campaign, plan["site"], made)
    return (
        True,
        f"Wave {adaptive['waves']}: {len(made.runs)} more runs for {undecided_count} still undecided",
    )


def add_wave(directory: Path) -> tuple[bool, str]:
    """Whether one was added, and what to tell the user. None is while a block has yet to finish.

    A wave follows from the records alone, so two commands that race add the same one.
    """
    campaign = Campaign(directory)
    header = campaign.header
    if "fleet" in header:
        from shakedown.adaptive import make_up

        return make_up.next_wave(campaign)
    if not (header.keys() & {"adaptive", "search", "retest"} and is_done(campaign)):
        return False, ""
    if "search" in header:
        from shakedown.adaptive.search.rounds import add_round

        return add_round(campaign)
    if "adaptive" in header:
        return _more_repeats(campaign)
    from shakedown.adaptive.retest import add_automatically

    return add_automatically(campaign)
