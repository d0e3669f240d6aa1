from pathlib import Path

import click

from shakedown.cli.arguments import campaigns_argument, expect_option
from shakedown.core import terminal


@click.command("report")
@campaigns_argument
@click.option(
    "--out",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Where to write it.  [default: report.html, or report-masked.html, in the first campaign]",
)
@click.option(
    "--baseline",
    "baselines",
    metavar="FACTOR=LEVEL",
    multiple=True,
    help="What to measure a factor's other levels against.  [default: the study's, or the first level]",
)
@click.option("--mask", is_flag=True, help="Hide the names of hosts and people.")
@expect_option
def report_command(
    campaigns: tuple[Path, ...], out: Path | None, baselines: tuple[str, ...], mask: bool, expect: Path | None
) -> None:
    """Write the findings, charts and runs as one HTML file that opens offline.

    \b
    shakedown report networks
    shakedown report before after --out upgrade.html
    shakedown report imported --baseline system=old
    shakedown report networks --mask --out for-the-vendor.html
    """
    from shakedown import report
    from shakedown.core.errors import InputError

    for baseline in baselines:
        if "=" not in baseline:
            raise InputError(
                f"--baseline {baseline}: names no factor; write FACTOR=LEVEL, such as mpi=openmpi"
            )
    chosen = dict(baseline.split("=", 1) for baseline in baselines)
    out = out or campaigns[0] / ("report-masked.html" if mask else "report.html")
    terminal.say(f"Wrote {report.write(campaigns, out, chosen, mask, expect)}")
