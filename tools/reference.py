"""python tools/reference.py: write docs/reference.md from the commands and the roles' argument specs."""

import json
from collections.abc import Iterator
from typing import Any

import click
import yaml

from shakedown.cli import shakedown
from shakedown.core import formatting
from shakedown.paths import ROOT

PAGE = ROOT / "docs/reference.md"
ROLES = ROOT / "playbooks/roles"
HEAD = """# Reference

Made by `python tools/reference.py` from the commands and the roles. `--help` has each command's examples.
Exit status: 0 done; 1 the answer is bad (failed runs, a regression); 2 bad input or set-up.
"""


def commands(parent: click.Context | None = None) -> Iterator[click.Context]:
    """Every command that users are shown, each group before its members."""
    parent = parent or click.Context(shakedown, info_name="shakedown")
    yield parent
    if isinstance(parent.command, click.Group):
        for name in parent.command.list_commands(parent):
            command = parent.command.get_command(parent, name)
            if command and not command.hidden:
                yield from commands(click.Context(command, parent, name))


def _row(*cells: str) -> str:
    return formatting.markdown_row(" ".join(cell.split()).replace("|", "\\|") for cell in cells)


def _command(context: click.Context) -> Iterator[str]:
    command = context.command
    yield f"\n### `{' '.join([context.command_path, *command.collect_usage_pieces(context)[1:]])}`\n"
    yield " ".join((command.help or "").partition("\n\n")[0].split())
    options = list(
        filter(
            None, (each.get_help_record(context) for each in command.params if isinstance(each, click.Option))
        )
    )
    if options:
        yield "\n" + formatting.markdown_head(["option", "meaning"])
        yield from (_row(f"`{name}`", meaning) for name, meaning in options)


def _default(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    return "" if value in ("", [], {}, None) else f"`{text}`" if len(text) < 60 else "see the role"


def variables(role: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """A role's argument spec, and its defaults."""
    spec, defaults = ROLES / role / "meta/argument_specs.yml", ROLES / role / "defaults/main.yml"
    return (
        yaml.safe_load(spec.read_text())["argument_specs"]["main"],
        yaml.safe_load(defaults.read_text()) if defaults.exists() else {},
    )


def _role(role: str) -> Iterator[str]:
    spec, defaults = variables(role)
    if spec["options"]:
        yield f"\n### `{role}`\n\n{spec['short_description']}.\n"
        yield formatting.markdown_head(["variable", "meaning", "default"])
    for name, option in spec["options"].items():
        choices = f" One of: {', '.join(option['choices'])}." if "choices" in option else ""
        default = "required" if option.get("required") else _default(defaults.get(name))
        yield _row(f"`{name}`", option["description"] + choices, default)


def text() -> str:
    lines = [HEAD, "## Commands"]
    for context in commands():
        if not isinstance(context.command, click.Group):
            lines += _command(context)
    lines.append("\n## Inventory variables, by role")
    for role in sorted((path.name for path in ROLES.iterdir()), key=lambda name: (name != "shakedown", name)):
        lines += _role(role)
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(text())
