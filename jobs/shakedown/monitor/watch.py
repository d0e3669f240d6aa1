"""Following a campaign in the terminal until its jobs have ended."""

import math
import time
from collections.abc import Callable
from pathlib import Path

from rich.console import Console
from rich.live import Live
from rich.text import Text

from shakedown.core import progress, slurm_queue, terminal
from shakedown.core.campaign import Campaign
from shakedown.core.progress import BlockProgress
from shakedown.node import campaign_jobs, queue

LOG_SECONDS = 20  # Between lines, where the output is a log and not a terminal.


def watch(
    directory: Path, interval: float, tend: Callable[[list[BlockProgress]], None] = lambda _: None
) -> bool:
    """Return whether all was done, and went well. Without squeue, a block that has not begun is taken to be queued.

    `tend` is shown the blocks at each look.
    """
    console = Console()
    waiting = (
        *queue.ACTIVE,
        *(() if campaign_jobs.queue_of(Campaign(directory)).has("squeue") else ("new",)),
    )
    logged, last_news = -math.inf, time.monotonic()
    with Live(console=console, auto_refresh=False, transient=True) as live:
        while True:
            begun, campaign = time.monotonic(), Campaign(directory, brief=True)
            effort, blocks = time.process_time(), campaign_jobs.survey(campaign)
            lines = list(queue.describe(campaign, blocks))
            states = {block.state for block in blocks}
            if not states.isdisjoint(waiting):
                last_news = begun
            elif progress.UNKNOWN not in states or begun - last_news > slurm_queue.PATIENCE_SECONDS:
                break
            tend(blocks)
            live.update(Text(terminal.page(lines[:-1])), refresh=True)
            if not console.is_terminal and time.monotonic() - logged > LOG_SECONDS:
                terminal.say(terminal.page(lines[: -1 if progress.UNKNOWN in states else 1]))
                logged = time.monotonic()
            time.sleep(max(interval, 5 * (time.process_time() - effort)))
    terminal.say(terminal.page(lines))
    return campaign_jobs.is_finished(campaign, blocks) and not queue.is_bad(campaign, blocks)
