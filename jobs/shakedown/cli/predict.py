import sys
from pathlib import Path

import click

from shakedown.cli.arguments import campaigns_argument
from shakedown.core import terminal
from shakedown.core.errors import InputError


def _counts(ctx: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> list[int]:
    parts = [part.strip() for text in texts for part in text.split(",")]
    if not all(part.isdecimal() and len(part) < 9 and part[0] != "0" for part in parts):
        raise click.BadParameter(f"'{' '.join(texts)}' is not a list of counts; write 64,128 or 1024")
    return list(dict.fromkeys(map(int, parts)))


@click.command("predict")
@campaigns_argument
@click.option("--network", help="A measured interconnect, a campaign that measured one, or a description.")
@click.option("--from", "source", metavar="LEVEL", help="Start only from runs on this interconnect.")
@click.option("--nodes", metavar="N,...", multiple=True, callback=_counts, help="Larger node counts.")
@click.option("--workload", "workloads", metavar="NAME", multiple=True, help="Only this one.  [default: all]")
@click.option("--format", "form", type=click.Choice(["table", "json"]), default="table", show_default=True)
def predict_command(
    campaigns: tuple[Path, ...],
    network: str | None,
    source: str | None,
    nodes: list[int],
    workloads: tuple[str, ...],
    form: str,
) -> None:
    """Predict run times on another network, or on more nodes.

    Without --network or --nodes, show the model of each measured network. The exit status is 2 if the data
    support no prediction at all.

    \b
    shakedown predict networks
    shakedown predict networks --network "400 Gbit/s, 1 us"
    shakedown predict networks --from tcp --network ib
    shakedown predict scaling --nodes 256,512
    """
    from shakedown import predict
    from shakedown.analysis.gaps import cautions
    from shakedown.core.campaign import Campaign
    from shakedown.predict import formats

    if network is not None and nodes:
        raise InputError("--network and --nodes are separate questions; give one of them")
    if network is None and (source or (workloads and not nodes)):
        raise InputError(f"{'--from' if source else '--workload'} needs a question; add --network")
    opened = [Campaign(directory) for directory in campaigns]
    for caution in cautions(opened):
        terminal.warn(caution)
    if network is None and not nodes:
        if not (models := predict.networks(opened)):
            raise InputError(
                f"{campaigns[0]}: has no ping-pong to fit; add pingpong to the study's workloads"
            )
        terminal.say(formats.models_as_json(models) if form == "json" else formats.models_as_table(models))
        sys.exit(2 if all(isinstance(model, str) for _, _, model in models) else 0)
    if network is None:
        found = predict.on_nodes(opened, nodes, workloads)
    else:
        found = predict.on_network(opened, network, workloads, source)
    terminal.say(formats.as_json(found) if form == "json" else formats.as_table(found))
    sys.exit(0 if any(each.estimate for each in found) else 2)
