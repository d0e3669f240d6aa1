import sys
from pathlib import Path

import click

from shakedown.cli.arguments import campaign_argument
from shakedown.core import terminal
from shakedown.core.errors import InputError


@click.command("note")
@campaign_argument
@click.argument("text", required=False)
@click.option("--run", metavar="RUN", help="Put it on this run, not on the whole campaign.")
@click.option("--clear", is_flag=True, help="Withdraw the notes that are there.")
def note_command(campaign: Path, text: str | None, run: str | None, clear: bool) -> None:
    """Keep a note with a campaign or one of its runs.

    \b
    shakedown note latest "After the switch firmware update"
    shakedown note networks --run 7 "n12 was rebooted just before"
    """
    from shakedown.amend import by_hand
    from shakedown.core.campaign import Campaign

    if clear == (text is not None):
        raise InputError("give the note's text, in quotes, or else --clear")
    opened = Campaign(campaign, brief=True)
    terminal.say(by_hand.clear_notes(opened, run) if text is None else by_hand.add_note(opened, text, run))


@click.command("exclude")
@campaign_argument
@click.argument("runs", metavar="RUN...", nargs=-1, required=True)
@click.option("--reason", metavar="TEXT", help="Why. Every answer shows it.")
@click.option("--undo", is_flag=True, help="Count them again.")
def exclude_command(campaign: Path, runs: tuple[str, ...], reason: str | None, undo: bool) -> None:
    """Leave runs out of every answer, for a reason. Their records stay.

    Exclude a run for what happened to it, never for its result: that would bias every interval.

    \b
    shakedown exclude networks 7 8 --reason "a backup was running"
    shakedown exclude networks 7 --undo
    """
    from shakedown.amend import by_hand
    from shakedown.core.campaign import Campaign

    if undo == (reason is not None):
        raise InputError("give --reason, or else --undo")
    opened = Campaign(campaign, brief=True)
    terminal.say(by_hand.include(opened, runs) if reason is None else by_hand.exclude(opened, runs, reason))


@click.command("reread")
@campaign_argument
@click.argument("files", metavar="[WORKLOAD]...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--dry-run", is_flag=True, help="Say what would come of it, and change nothing.")
def reread_command(campaign: Path, files: tuple[Path, ...], dry_run: bool) -> None:
    """Apply a workload's corrected metrics and check to the stored output. The first records stay.

    WORKLOAD is the corrected file; by default, each that the study named. Exits 1 if a run still can't be read.

    \b
    shakedown reread latest
    shakedown reread networks apps/solver.yml --dry-run
    """
    from shakedown.amend.reread import keep, reread
    from shakedown.core.campaign import Campaign

    opened = Campaign(campaign)
    made = reread(opened, files)
    if not dry_run:
        keep(opened, made)
    terminal.say(terminal.page([*made.lines, *["Nothing was changed."] * dry_run]))
    sys.exit(0 if made.is_good else 1)
