from pathlib import Path

import click

from shakedown.cli.arguments import campaigns_argument
from shakedown.cli.outliers import margin_option
from shakedown.core import terminal


@click.command("history")
@campaigns_argument
@margin_option
@click.option("--format", "form", type=click.Choice(["table", "json"]), default="table", show_default=True)
def history_command(campaigns: tuple[Path, ...], margin: float, form: str) -> None:
    """Show when a metric stepped or drifted, or runs began to fail, and what else changed then.

    A directory stands for the campaigns in it.

    \b
    shakedown history campaigns/patrol
    """
    from shakedown.history import changes, formats

    found = changes.trace(campaigns, margin)
    for caution in found.cautions:
        terminal.warn(caution)
    terminal.say(formats.as_json(found) if form == "json" else formats.as_table(found))
