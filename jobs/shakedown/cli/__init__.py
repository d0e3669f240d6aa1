"""The `shakedown` command. Command modules only parse and call, and import what is heavy inside the call."""

import atexit
import errno
import gc
import importlib
import io
import sys

import click

from shakedown import __version__
from shakedown.core import terminal
from shakedown.core.errors import WHEN_UNWRITABLE, InputError

# By task: each command, and the module of this package that defines it as NAME_command.
TASKS = {
    "Set up": {name: name for name in ("init", "doctor", "selftest", "bundle", "completion", "stage")},
    "Run": {
        "try": "tryout",
        "plan": "plan",
        **dict.fromkeys(("submit", "status", "cancel", "resume"), "queue"),
    },
    "Check the nodes": {
        "diagnose": "diagnose",
        **dict.fromkeys(("outliers", "contract", "patrol"), "outliers"),
    },
    "Get the answer": {
        name: name for name in ("show", "findings", "compare", "search", "explain", "predict", "history")
    },
    "Look closer, and share": {
        **{name: name for name in ("report", "monitor", "timeline")},
        **dict.fromkeys(("export", "import"), "transfer"),
    },
    "Keep house": {"list": "list", **dict.fromkeys(("note", "exclude", "reread"), "amend"), "prune": "prune"},
    "Without a cluster": {"demo": "demo", "lab": "lab"},
}
COMMANDS = {name: module for commands in TASKS.values() for name, module in commands.items()}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*COMMANDS]  # Here `list` may be the command's module.

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"{__name__}.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        widest = max(map(len, COMMANDS))
        for task, names in TASKS.items():
            commands = ((name, self.get_command(ctx, name)) for name in names)
            with formatter.section(task):
                formatter.write_dl(
                    (name.ljust(widest), command.get_short_help_str(200))
                    for name, command in commands
                    if command and not command.hidden
                )

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:  # click prints it, and may quote an argument as it was typed.
            message = terminal.printable(error.format_message(), keep="\n")
            if message != error.format_message():
                raise click.UsageError(message, error.ctx) from None
            raise


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="shakedown")
def shakedown() -> None:
    """Find which configuration of an HPC cluster is best, by how much, and why.

    In an inventory's directory, commands find its site file, and a CAMPAIGN may be a study's name or `latest`.

    Exit status: 0 done; 1 the answer is bad (failed runs, a regression); 2 bad input or set-up.

    \b
    shakedown init /scratch/me/bench
    shakedown list studies
    shakedown findings latest
    """


def main() -> None:
    # Starting and ending are most of an everyday command's time. These skip the garbage collections that
    # importing a large library sets off, and the one at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name that the locale can't show is no reason to fail.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        shakedown(prog_name="shakedown")
    except InputError as error:
        terminal.warn(str(error))
        sys.exit(2)
    except OSError as error:
        fix = f"; {WHEN_UNWRITABLE}" if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
        terminal.warn(f"{error.filename or 'error'}: {error.strerror or error}{fix}")
        sys.exit(2)
