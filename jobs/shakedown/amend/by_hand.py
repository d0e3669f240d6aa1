"""Notes and exclusions. Each function returns what to tell the user."""

from collections.abc import Sequence

from shakedown.core import amendments, formatting
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError

MOST_CHARACTERS = 2000


def _one_line(text: str, what: str) -> str:
    line = " ".join(text.encode(errors="replace").decode().split())
    if not 0 < len(line) <= MOST_CHARACTERS:
        raise InputError(f"{what} has {len(line):,} characters; give it 1 to {MOST_CHARACTERS:,}")
    return line


def add_note(campaign: Campaign, text: str, run: str | None) -> str:
    about = campaign.run(run)["run"] if run else ""
    campaign.amendments.add([("note", {"run": about, "text": _one_line(text, "the note")})])
    return f"Noted on {about or campaign.header['id']}. `show` and the report have it."


def clear_notes(campaign: Campaign, run: str | None) -> str:
    about = campaign.run(run)["run"] if run else ""
    if count := sum(note.run == about for note in campaign.amendments.notes):
        campaign.amendments.add([("clear", {"run": about})])
    return f"Withdrew {formatting.count(count, 'note')} on {about or campaign.header['id']}."


def exclude(campaign: Campaign, names: Sequence[str], reason: str) -> str:
    runs = {run["run"]: run for run in map(campaign.run, names)}
    why = {"reason": _one_line(reason, "--reason")}
    campaign.amendments.add(("exclude", amendments.naming(run) | why) for run in runs.values())
    return f"Excluded {formatting.series(runs)}. Every answer now says so; --undo takes it back."


def include(campaign: Campaign, names: Sequence[str]) -> str:
    runs = {run["run"]: run for run in map(campaign.run, names)}
    for name, run in runs.items():
        if amendments.key_of(run) not in campaign.amendments.exclusions:
            raise InputError(
                f"{campaign.directory}: {name} is not excluded; `shakedown show` lists those that are"
            )
    campaign.amendments.add(("include", amendments.naming(run)) for run in runs.values())
    return f"{formatting.series(runs)} {formatting.plural(len(runs), 'counts', 'count')} again."
