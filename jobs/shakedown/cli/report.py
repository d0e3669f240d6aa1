from pathlib import Path
from typing import Any

import click

from shakedown.cli.arguments import campaigns_argument, expect_option
from shakedown.cli.outliers import criteria_options, judge_by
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
@click.option(
    "--certificate/--no-certificate",
    default=None,
    help="Judge the nodes, as `outliers` does.  [default: for an acceptance, or with any option below]",
)
@criteria_options
def report_command(
    campaigns: tuple[Path, ...],
    out: Path | None,
    baselines: tuple[str, ...],
    mask: bool,
    expect: Path | None,
    certificate: bool | None,
    **criteria: Any,
) -> None:
    """Write the findings, charts and runs as one HTML file that opens offline. An acceptance's is its certificate.

    \b
    shakedown report networks
    shakedown report before after --out upgrade.html
    shakedown report acceptance --contract contract.yml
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
    sources = map(click.get_current_context().get_parameter_source, criteria)
    has_criteria = any(source != click.core.ParameterSource.DEFAULT for source in sources)
    if has_criteria and certificate is False:
        raise click.UsageError("Limits and the like are for a certificate; leave out --no-certificate.")
    judged = judge_by(**criteria) if has_criteria else certificate
    terminal.say(f"Wrote {report.write(campaigns, out, chosen, mask, expect, judged)}")
