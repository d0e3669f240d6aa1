"""The campaigns in a directory, each with its date, question and state."""

import contextlib
import os
import textwrap
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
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
    """Each cluster is asked once, while the other campaigns are being read."""

    def __init__(self, pool: Executor) -> None:
        self._pool, self._asked = pool, dict[object, Future[list[Job]]]()

    def ask(self, campaign: Campaign) -> Future[list[Job]]:
        cluster = campaign.header.get("system", {}).get("name")
        if cluster not in self._asked:
            self._asked[cluster] = self._pool.submit(campaign_jobs.queue_of(campaign).jobs)
        return self._asked[cluster]


def _described(campaign: Campaign, blocks: list[progress.BlockProgress]) -> tuple[str, str]:
    """Its state and its runs."""
    states, tally = Counter(block.state for block in blocks), progress.tally(campaign)
    to_go = sum(len(block.planned) for block in blocks) - tally.total()
    runs = formatting.tally([*tally.most_common(), ("to go", max(to_go, 0))])
    active = (each for each in ("running", "queued", progress.HELD, progress.NEVER_STARTS) if states[each])
    alike = {"done": "done", "new": "not begun"}.get(next(iter(states)), "") if len(states) == 1 else ""
    return next(active, alike or "unfinished") if blocks else "imported", runs


class _Row:
    def __init__(self, path: Path, directory: Path, queues: _Queues) -> None:
        self._naming = formatting.minute(nearby.planned_at(path)), str(path).removeprefix(f"{directory}/")
        self._state, self._question = ("unreadable", ""), "`shakedown status` says why"
        self._waiting: tuple[Campaign, Future[list[Job]]] | None = None
        self._is_searching = False
        with contextlib.suppress(InputError, OSError):
            self._read(Campaign(path, brief=True), queues)

    def _read(self, campaign: Campaign, queues: _Queues) -> None:
        header = campaign.header
        if _is_plainly_done(campaign):
            self._state = "done", f"{header['runs']:,} ok"
        else:
            blocks = progress.blocks(campaign, time.time(), None)
            self._state = _described(campaign, blocks)
            if any(block.state != "done" for block in blocks):
                self._waiting = campaign, queues.ask(campaign)
        self._is_searching = "search" in header and "confirm_from" not in header["search"]
        self._question = textwrap.shorten(header.get("question", ""), _WIDEST_QUESTION, placeholder="...")

    def cells(self) -> list[str]:
        if self._waiting:
            campaign, asked = self._waiting
            with contextlib.suppress(InputError):  # Without Slurm, the files tell all that is known.
                jobs = campaign_jobs.by_block((job for job in asked.result() if not job.has_ended), campaign)
                self._state = _described(campaign, progress.blocks(campaign, time.time(), jobs))
        state, runs = self._state
        state = "between rounds" if state == "done" and self._is_searching else state
        return [*self._naming, state, runs, self._question]


def lines(directory: Path) -> Iterator[str]:
    """The newest last, where the eye is."""
    if not (found := nearby.campaigns_in(directory)):
        raise InputError(
            f"{directory}: holds no campaign; name the directory that does, or {nearby.WHERE_TO_BE}"
        )
    with ThreadPoolExecutor() as pool:
        queues = _Queues(pool)
        # The newest come first here, since they are likeliest to be in the queue.
        rows = [_Row(path, directory, queues) for path in found]
        cells = [row.cells() for row in reversed(rows)]
    yield from terminal.columns([["planned", "campaign", "state", "runs", "question"], *cells])
