"""Which of Slurm's jobs are a campaign's, and what they say of its blocks."""

from __future__ import annotations

import json
import time
from collections.abc import Iterable
from pathlib import Path

from shakedown.core import progress
from shakedown.core.campaign import HEADER, PLAN, RECORDS, Campaign
from shakedown.core.errors import InputError
from shakedown.core.progress import BlockProgress
from shakedown.core.slurm_queue import Job, Queue


def is_in_place(campaign: Campaign) -> bool:
    """Is it where its jobs were planned to run?"""
    return (
        "location" in campaign.header
        and Path(campaign.header["location"]).resolve() == campaign.directory.resolve()
    )


def queue_of(campaign: Campaign) -> Queue:
    """The queue of the cluster that it was planned for. A copy from elsewhere has no say in which programs run."""
    try:
        described = json.loads((campaign.directory / PLAN).read_bytes())["site"]["slurm"]
        return Queue(described["options"], described.get("client_env") if is_in_place(campaign) else None)
    except (OSError, ValueError, KeyError):  # Imported results have no plan.
        return Queue({})


def block_of(job: Job, campaign: Campaign) -> str | None:
    """Jobs are known by their name or their script, so those from a plain sbatch count too."""
    for array in campaign.header.get("arrays", ()) if job.task is not None else ():
        script = f"{campaign.header['location']}/{array['file']}"
        if job.name == array["job_name"] or job.script.startswith(script):
            return f"b{array['first'] + (job.task or 0):05}"
    return None


def by_block(jobs: Iterable[Job], campaign: Campaign) -> dict[str, Job]:
    """The job that says most about each block: a running one, or else one that waits, or else the latest."""
    ranked = sorted(jobs, key=lambda job: (job.state == "RUNNING", not job.has_ended, job.submitted))
    return {block: job for job in ranked if (block := block_of(job, campaign))}


def _own_jobs(campaign: Campaign, queue: Queue) -> dict[str, Job]:
    """Those that have ended count only since the campaign was written: a deleted campaign's had the same names."""
    planned = int((campaign.directory / (PLAN if "fleet" in campaign.header else HEADER)).stat().st_ctime)
    found = by_block((job for job in queue.jobs() if not job.has_ended or job.submitted >= planned), campaign)
    begun = {path.name.partition(".")[0] for path in (campaign.directory / RECORDS).glob("*.jsonl")}
    if all(job.has_ended for job in found.values()) and _submittable(campaign) - begun - found.keys():
        names = [array["job_name"] for array in campaign.header["arrays"]]
        older = (job for job in queue.accounted(names, planned) if job.has_ended and job.submitted >= planned)
        return by_block(older, campaign) | found
    return found


def _submittable(campaign: Campaign) -> set[str]:
    """The blocks that have a job script. A search gives the others theirs round by round."""
    arrays = campaign.header.get("arrays", ())
    return {f"b{array['first'] + task:05}" for array in arrays for task in range(array["blocks"])}


def survey(campaign: Campaign) -> list[BlockProgress]:
    """Each block's state, from the campaign's files and from Slurm's queue, if Slurm can be asked."""
    queue = queue_of(campaign)
    try:
        jobs = _own_jobs(campaign, queue) if campaign.header.get("arrays") and queue.has("squeue") else None
    except InputError as error:
        return progress.blocks(campaign, time.time(), None, str(error))
    return progress.blocks(campaign, time.time(), jobs)


def is_finished(campaign: Campaign, blocks: list[BlockProgress]) -> bool:
    """Has every block that has a job script run?"""
    submittable = _submittable(campaign)
    return all(block.state == "done" for block in blocks if block.name in submittable)
