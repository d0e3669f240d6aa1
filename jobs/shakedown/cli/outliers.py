import re
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from shakedown.cli.arguments import campaign_argument, find_site, site_option
from shakedown.cli.compare import parse_fraction
from shakedown.core import terminal
from shakedown.core.errors import InputError

if TYPE_CHECKING:
    from shakedown.core.campaign import Campaign
    from shakedown.outliers.findings import Diagnosis

_FILE = click.Path(path_type=Path)
_MOST_CAUTIONS = 20
margin_option = click.option(
    "--margin",
    metavar="5%",
    default="5%",
    callback=parse_fraction,
    help="Ignore slowdowns smaller than this.",
)
_CRITERIA = (
    click.option(
        "--contract",
        "contract_file",
        metavar="FILE",
        type=_FILE,
        help="What each kind of node must have and measure.  [default: the campaign's]",
    ),
    click.option(
        "--limit",
        metavar="'METRIC>=VALUE'",
        multiple=True,
        help="A threshold that every node or link must meet.",
    ),
    click.option("--limits", "limit_file", metavar="FILE", type=_FILE, help="Such thresholds, one per line."),
    click.option(
        "--nominal",
        metavar="80%",
        callback=parse_fraction,
        help="The share of the link's rate that a bandwidth must reach.",
    ),
    click.option("--topology", "topology_file", metavar="FILE", type=_FILE, help="Slurm's topology.conf."),
    click.option(
        "--margin",
        metavar="5%",
        callback=parse_fraction,
        help="Ignore slowdowns smaller than this.  [default: the contract's, or 5%]",
    ),
    click.option("--ignore", metavar="FACTOR", multiple=True, help="Compare across this factor's levels."),
)


def criteria_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_CRITERIA):
        command = option(command)
    return command


def judge_by(
    contract_file: Path | None,
    limit: tuple[str, ...],
    limit_file: Path | None,
    topology_file: Path | None,
    ignore: tuple[str, ...],
    **rest: Any,
) -> "Callable[[Campaign], Diagnosis]":
    from shakedown.outliers import contract, limits, topology
    from shakedown.outliers.detection import find

    thresholds = [*map(limits.parse, limit), *(limits.read(limit_file) if limit_file else ())]
    switches = topology.read(topology_file) if topology_file else None
    terms = contract.read(contract_file) if contract_file else None
    return partial(find, limits=thresholds, switches=switches, ignored=ignore, contract=terms, **rest)


def _retest(campaign: "Campaign", diagnosis: "Diagnosis") -> None:
    from shakedown.adaptive import retest
    from shakedown.adaptive.waves import is_done
    from shakedown.node import queue

    where = campaign.directory
    if not campaign.header.get("arrays"):
        raise InputError(f"{where}: holds imported results, which can't be run again; plan `acceptance`")
    if campaign.header.keys() & {"search", "adaptive"}:
        raise InputError(
            f"{where}: adds waves of its own; plan `acceptance` with a `nodelist` of the suspects"
        )
    if not is_done(campaign):
        raise InputError(f"{where}: has blocks yet to finish; wait, or see `shakedown status`")
    added, news = retest.add(campaign, diagnosis)
    terminal.say(news)
    if added:
        queue.submit(where, terminal.say)


@click.command("outliers")
@campaign_argument
@criteria_options
@click.option("--retest", is_flag=True, help="Queue fresh jobs on what looks slow, and give no findings yet.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "json", "csv", "hostlist", "scontrol", "svg"]),
    default="table",
    show_default=True,
)
def outliers_command(campaign: Path, retest: bool, form: str, **criteria: Any) -> None:
    """Name faulty or slow nodes, ports, links and switches.

    The exit status is 1 if any is named, or if any node is untested. No node is drained.

    \b
    shakedown outliers acceptance --topology /etc/slurm/topology.conf --format svg > heat.svg
    shakedown outliers acceptance --limit 'stream:triad>=180 GB/s' --format csv > sheet.csv
    sbatch --exclude="$(shakedown outliers acceptance --format hostlist)" job.sbatch
    """
    from shakedown.core.campaign import Campaign

    judge, opened = judge_by(**criteria), Campaign(campaign)
    diagnosis = judge(opened)
    if retest:
        _retest(opened, diagnosis)
    else:
        tell(opened, diagnosis, form)


def tell(opened: "Campaign", diagnosis: "Diagnosis", form: str) -> NoReturn:
    from shakedown.outliers.formats import FORMATS

    if diagnosis.awaiting and opened.header.get("arrays"):
        diagnosis.cautions.insert(0, "some findings have had no retest; add --retest to queue one")
    for caution in diagnosis.cautions[:_MOST_CAUTIONS]:
        terminal.warn(caution)
    if more := len(diagnosis.cautions[_MOST_CAUTIONS:]):
        terminal.warn(f"and {more:,} more; if a factor splits comparable nodes into groups, --ignore it")
    for note in diagnosis.notes if form not in ("table", "svg") else ():
        terminal.warn(note)
    if form == "svg":
        from shakedown.outliers.heatmap import as_svg

        terminal.say(as_svg(diagnosis))
    elif form == "csv":
        terminal.write_data(FORMATS[form](diagnosis) + "\n")
    else:
        terminal.say(FORMATS[form](diagnosis))
    sys.exit(int(diagnosis.is_bad))


@click.command("contract")
@campaign_argument
@click.argument("nodes", metavar="[NODE]...", nargs=-1)
@click.option(
    "--margin", metavar="5%", default="5%", callback=parse_fraction, help="How far short the limits are."
)
def contract_command(campaign: Path, nodes: tuple[str, ...], margin: float) -> None:
    """Draft a contract from healthy nodes of an acceptance: one for each kind, by default the most typical.

    \b
    shakedown contract acceptance > contract.yml
    shakedown contract acceptance n001 bigmem01 --margin 3%
    """
    from shakedown.core.campaign import Campaign
    from shakedown.outliers.draft import draft

    terminal.write_data(draft(Campaign(campaign), nodes, margin))


def _parse_period(ctx: click.Context, option: click.Parameter, text: str) -> float:
    if not (match := re.fullmatch(r"([1-9]\d{0,5}) ?([mhd])", text.strip().lower(), re.ASCII)):
        raise click.BadParameter(f"'{text}' is no period; write it like 7d, 12h or 30m")
    return int(match[1]) * {"m": 60, "h": 3600, "d": 86400}[match[2]]


@click.command("patrol")
@click.argument("study")
@site_option
@click.option(
    "--into", type=_FILE, required=True, help="A directory for its campaigns, which the nodes can see."
)
@click.option(
    "--every", metavar="7d", default="7d", callback=_parse_period, help="The time between campaigns' starts."
)
@criteria_options
def patrol_command(study: str, site: Path | None, into: Path, every: float, **criteria: Any) -> None:
    """For cron: take the next step in running a study again and again, and end.

    It prints only when a campaign has ended: the findings, and new steps. It then exits 1 if anything is wrong.

    \b
    17 * * * * shakedown patrol acceptance --site /shared/site.json --into /shared/patrol --every 7d
    """
    from shakedown.adaptive.patrol import Patrol
    from shakedown.spec import catalog
    from shakedown.spec import site as site_file

    patrol = Patrol(
        catalog.find_study(study),
        site_file.load(find_site(site)),
        into,
        every,
        judge_by(**criteria),
        terminal.say,
    )
    sys.exit(0 if patrol.step(time.time()) else 1)
