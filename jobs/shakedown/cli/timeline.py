from pathlib import Path

import click

from shakedown.cli.arguments import campaign_argument
from shakedown.core import formatting, terminal
from shakedown.core.errors import InputError, suggest


@click.command("timeline")
@campaign_argument
@click.argument("run")
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The JSON file to write."
)
def timeline_command(campaign: Path, run: str, out: Path) -> None:
    """Export the MPI timeline of a profiled run, to open in Perfetto.

    \b
    shakedown timeline campaigns/networks RUN --out trace.json
    """
    import json

    from shakedown.core import records
    from shakedown.core.campaign import Campaign
    from shakedown.profiles import perfetto, stored

    opened = Campaign(campaign)
    profiled = {record["run"]: record for record in opened.runs if "profile" in record}
    if not profiled:
        raise InputError(f"{campaign}: has no profiled runs; set `profile: true` in the study and run it")
    if run not in profiled:
        raise InputError(f"{campaign}: has no profiled run '{run}'; {suggest(run, profiled)}")
    profile = stored.read(opened, profiled[run])
    if not profile:
        file = campaign / profiled[run]["profile"]["file"]
        raise InputError(f"{file}: is missing or damaged; restore it from a copy")
    trace = perfetto(profile)
    records.save(out, json.dumps(trace, separators=(",", ":")).encode())
    calls = sum(event["ph"] == "X" for event in trace["traceEvents"])
    terminal.say(f"Wrote {formatting.count(calls, 'call')} to {out}; open it at https://ui.perfetto.dev")
