"""Whether a campaign will launch anything more, short of being asked to retry or retest."""

import time

from shakedown.adaptive.repeats import undecided
from shakedown.core import progress
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError
from shakedown.node import campaign_jobs


def _may_await_a_retry(campaign: Campaign) -> bool:
    """One that waits in the queue has left no trace in the records."""
    if all(run["status"] == "ok" for run in campaign.runs):
        return False
    if not (queue := campaign_jobs.queue_of(campaign)).has("squeue"):
        return True
    try:
        return any(not job.has_ended for job in campaign_jobs.by_block(queue.jobs(), campaign).values())
    except InputError:
        return True


def is_finished(campaign: Campaign) -> bool:
    """In doubt, it is not."""
    header, blocks = campaign.header, progress.blocks(campaign, time.time(), None)
    if not blocks or not campaign_jobs.is_finished(campaign, blocks):
        return False
    if "search" in header and "confirm_from" not in header["search"]:
        return False
    return not ("adaptive" in header and undecided(campaign)) and not _may_await_a_retry(campaign)
