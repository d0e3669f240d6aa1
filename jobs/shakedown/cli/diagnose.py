import sys
from pathlib import Path

import click

from shakedown.cli.arguments import find_site, site_option
from shakedown.cli.outliers import margin_option
from shakedown.core import terminal


@click.command("diagnose")
@click.option("--job", metavar="ID", help="Take this job's nodes.")
@click.option("--nodelist", metavar="LIST", help="Take these nodes, or these too.")
@site_option
@margin_option
@click.option("--size", type=click.Choice(["smoke", "quick"]), default="quick", show_default=True)
@click.option("--format", "form", type=click.Choice(["table", "json"]), default="table", show_default=True)
def diagnose_command(
    job: str | None, nodelist: str | None, site: Path | None, margin: float, size: str, form: str
) -> None:
    """Test a slow job's nodes in one job of five minutes, and say which node, port or link is slow.

    Exits 1 if one is, or if a node could not be tested.

    \b
    shakedown diagnose --job 4711
    shakedown diagnose --nodelist 'n[017-020]'
    """
    if not (job or nodelist):
        raise click.UsageError("Say which nodes, with --job or --nodelist.")
    from shakedown.core.campaign import Campaign
    from shakedown.diagnose import job as short_job
    from shakedown.diagnose import verdict
    from shakedown.node.probe.jobs import require_login_node
    from shakedown.outliers import formats, peers
    from shakedown.spec import site as site_file

    peers.require_margin(margin)
    described, say = site_file.load(find_site(site)), terminal.say if form == "table" else terminal.warn
    require_login_node(described.directory)
    nodes = ",".join(filter(None, [job and short_job.nodes_of(described, job, say), nodelist]))
    campaign = Campaign(short_job.run(described, nodes, size, say))
    diagnosis = verdict.judge(campaign, margin)
    for caution in (each for each in diagnosis.cautions if "not compared" not in each):
        terminal.warn(caution)
    terminal.say(verdict.page(campaign, diagnosis) if form == "table" else formats.as_json(diagnosis))
    sys.exit(int(diagnosis.is_bad))
