from pathlib import Path

import click

from shakedown.core.errors import InputError, suggest


@click.command("timeline")
@click.argument("campaign", type=click.Path(path_type=Path))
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
    from typing import cast

    from shakedown.core.campaign import Campaign
    from shakedown.core.profile import Profile
    from shakedown.profiles import perfetto

    opened = Campaign(campaign)
    spans = {record["run"]: record["profile"] for record in opened.runs if "profile" in record}
    if not spans:
        raise InputError(f"{campaign}: has no profiled runs; set `profile: true` in the study and run it")
    if run not in spans:
        raise InputError(f"{campaign}: has no profiled run '{run}'; {suggest(run, spans)}")
    profile = opened.unpack(spans[run])
    if not profile:
        raise InputError(f"{campaign / spans[run]['file']}: is missing or damaged; restore it from a copy")
    trace = perfetto(cast(Profile, profile))
    out.write_text(json.dumps(trace, separators=(",", ":")))
    calls = sum(event["ph"] == "X" for event in trace["traceEvents"])
    click.echo(f"Wrote {calls} calls to {out}; open it at https://ui.perfetto.dev")
