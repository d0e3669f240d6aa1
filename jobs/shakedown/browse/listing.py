"""The campaigns in a directory, each with its date, question and state."""

import contextlib
import os
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from shakedown import nearby
from shakedown.core import amendments, formatting, progress, records, terminal
from shakedown.core.campaign import RECORDS, Campaign
from shakedown.core.errors import InputError
from shakedown.core.slurm_queue import Job
from shakedown.node import campaign_jobs

_TAIL_BYTES = 256  # More than the last entry of an attempt that went well.
_WIDEST_QUESTION = 60


def _went_well(path: str) -> bool:
    with open(path, "rb", buffering=0) as file:
        tail = os.pread(file.fileno(), _TAIL_BYTES, max(os.fstat(file.fileno()).st_size - _TAIL_BYTES, 0))
    return bool((records.decode(tail[:-1].rpartition(b"\n")[2]) or {}).get("all_ok"))


def _is_plainly_done(campaign: Campaign) -> bool:
    """Most are, and the last line of each block's records shows it. The others are read."""
    blocks, directory = (
        sum(array["blocks"] for array in campaign.header.get("arrays", ())),
        campaign.directory,
    )
    if not blocks or os.path.exists(f"{directory}/{amendments.FILE}"):
        return False
    names = sorted(name for name in os.listdir(f"{directory}/{RECORDS}") if name.endswith(".jsonl"))
    last = {name.partition(".")[0]: name for name in names}
    return len(last) == blocks and all(_went_well(f"{directory}/{RECORDS}/{name}") for name in last.values())


class _Queues:
    """Each cluster is asked once."""

    def __init__(self) -> None:
        self._jobs: dict[object, list[Job] | None] = {}

    def jobs_of(self, campaign: Campaign) -> dict[str, Job] | None:
        cluster = campaign.header.get("system", {}).get("name")
        if cluster not in self._jobs:
            queue, self._jobs[cluster] = campaign_jobs.queue_of(campaign), None
            with contextlib.suppress(InputError):
                self._jobs[cluster] = [job for job in queue.jobs() if not job.has_ended]
        jobs = self._jobs[cluster]
        return None if jobs is None else campaign_jobs.by_block(jobs, campaign)


def _state(campaign: Campaign, queues: _Queues) -> tuple[str, str]:
    """And its runs."""
    if _is_plainly_done(campaign):
        state, runs = "done", f"{campaign.header['runs']:,} ok"
    else:
        blocks, tally = progress.blocks(campaign, time.time(), None), progress.tally(campaign)
        if any(block.state != "done" for block in blocks) and (jobs := queues.jobs_of(campaign)) is not None:
            blocks = progress.blocks(campaign, time.time(), jobs)
        states = Counter(block.state for block in blocks)
        to_go = sum(len(block.planned) for block in blocks) - tally.total()
        runs = formatting.tally([*tally.most_common(), ("to go", max(to_go, 0))])
        active = (
            each for each in ("running", "queued", progress.HELD, progress.NEVER_STARTS) if states[each]
        )
        alike = {"done": "done", "new": "not begun"}.get(next(iter(states)), "") if len(states) == 1 else ""
        state = next(active, alike or "unfinished") if blocks else "imported"
    is_searching = "confirm_from" not in campaign.header.get("search", {"confirm_from": 0})
    return "between rounds" if state == "done" and is_searching else state, runs


def _row(path: Path, directory: Path, queues: _Queues) -> list[str]:
    name = str(path).removeprefix(f"{directory}/")
    try:
        campaign = Campaign(path, brief=True)
        state, runs = _state(campaign, queues)
        question = " ".join(campaign.header.get("question", "").split())
    except (InputError, OSError):
        state, runs, question = "unreadable", "", "`shakedown status` says why"
    short = question if len(question) <= _WIDEST_QUESTION else question[: _WIDEST_QUESTION - 3] + "..."
    return [formatting.minute(nearby.planned_at(path)), name, state, runs, short]


def lines(directory: Path) -> Iterator[str]:
    """The newest last, where the eye is."""
    if not (found := nearby.campaigns_in(directory)):
        raise InputError(
            f"{directory}: holds no campaign; name the directory that does, or {nearby.WHERE_TO_BE}"
        )
    queues = _Queues()
    rows = [_row(path, directory, queues) for path in reversed(found)]
    yield from terminal.columns([["planned", "campaign", "state", "runs", "question"], *rows])
