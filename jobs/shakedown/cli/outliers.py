import sys
from pathlib import Path

import click

from shakedown.cli.compare import parse_fraction
from shakedown.core.campaign import Campaign

_FILE = click.Path(path_type=Path)
_MOST_CAUTIONS = 20


@click.command("outliers")
@click.argument("campaign", type=_FILE)
@click.option(
    "--limit", "limit_texts", metavar="'METRIC>=VALUE'", multiple=True, help="A threshold of the site's."
)
@click.option("--limits", "limit_file", metavar="FILE", type=_FILE, help="Such thresholds, one a line.")
@click.option("--topology", "topology_file", metavar="FILE", type=_FILE, help="Slurm's topology.conf.")
@click.option(
    "--margin", metavar="5%", default="5%", callback=parse_fraction, help="Name nothing less slow than this."
)
@click.option("--ignore", metavar="FACTOR", multiple=True, help="Compare across this factor's levels.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "json", "csv", "hostlist"]),
    default="table",
    show_default=True,
)
def outliers_command(
    campaign: Path,
    limit_texts: tuple[str, ...],
    limit_file: Path | None,
    topology_file: Path | None,
    margin: float,
    ignore: tuple[str, ...],
    form: str,
) -> None:
    """Name slow nodes, links and switches.

    The exit status is 1 if any is named, or if a failed run left nodes untested. No node is drained.

    \b
    shakedown outliers acceptance --topology /etc/slurm/topology.conf
    shakedown outliers acceptance --limit 'stream:triad>=180 GB/s' --format csv > sheet.csv
    sbatch --exclude="$(shakedown outliers acceptance --format hostlist)" job.sbatch
    """
    from shakedown.outliers import limits, topology
    from shakedown.outliers.formats import FORMATS
    from shakedown.outliers.search import find

    thresholds = [*map(limits.parse, limit_texts), *(limits.read(limit_file) if limit_file else ())]
    switches = topology.read(topology_file) if topology_file else None
    result = find(Campaign(campaign), thresholds, switches, margin, ignore)
    for caution in result.cautions[:_MOST_CAUTIONS]:
        click.echo(f"shakedown: {caution}", err=True)
    if more := len(result.cautions[_MOST_CAUTIONS:]):
        click.echo(f"shakedown: and {more} more; if a factor parts like nodes, --ignore it", err=True)
    click.echo(FORMATS[form](result))
    if any(finding.is_bad for finding in result.findings):
        sys.exit(1)
