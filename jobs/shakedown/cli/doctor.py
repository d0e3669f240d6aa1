import sys
from pathlib import Path

import click

from shakedown.cli.arguments import site_option
from shakedown.core import formatting, terminal


@click.command("doctor")
@site_option
def doctor_command(site: Path | None) -> None:
    """Say what would go wrong on this cluster, and the fix. Exits 1 if it finds a problem.

    With a site file, it examines the compute nodes too.

    \b
    shakedown doctor --site /scratch/me/bench/shared/site.json
    """
    from shakedown import nearby
    from shakedown.deploy import doctor
    from shakedown.spec import site as site_file

    site = site or nearby.site_file()
    findings = sorted(
        doctor.examine(site_file.load(site) if site else None), key=lambda f: f.severity != "problem"
    )
    for finding in findings:
        terminal.say(
            f"{finding.severity}: {finding.what}" + (f"\n  fix: {finding.fix}" if finding.fix else "")
        )
    problems = sum(finding.severity == "problem" for finding in findings)
    terminal.say(
        formatting.count(problems, "problem")
        + ("" if site else "; with --site, the compute nodes are examined too")
    )
    sys.exit(1 if problems else 0)
