import glob

import click
from click.shell_completion import CompletionItem, get_completion_class

from shakedown.core import terminal
from shakedown.paths import ROOT


def complete_study(ctx: click.Context, argument: click.Parameter, typed: str) -> list[CompletionItem]:
    """A shell offers either our names or its own file names, so matching files are added to the studies."""
    shipped = [path.stem for path in (ROOT / "jobs/studies").glob("*.yml") if path.stem.startswith(typed)]
    names = sorted({*shipped, *glob.glob(glob.escape(typed) + "*.y*ml")})
    return [CompletionItem(name) for name in names] if shipped else [CompletionItem(typed, type="file")]


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion_command(ctx: click.Context, shell: str) -> None:
    """Print the script that makes Tab complete commands, options and studies.

    \b
    eval "$(shakedown completion bash)"
    shakedown completion fish > ~/.config/fish/completions/shakedown.fish
    """
    completer = get_completion_class(shell)
    assert completer
    terminal.say(completer(ctx.find_root().command, {}, "shakedown", "_SHAKEDOWN_COMPLETE").source())
