"""The arguments that many commands take: a campaign, and the site file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from shakedown.core import terminal

Decorated = TypeVar("Decorated", bound=Callable[..., Any])


def find_campaign(name: str | Path) -> Path:
    """Where it had a choice, it says which it took."""
    if Path(name).exists():
        return Path(name)
    from shakedown import nearby

    found = nearby.campaign(str(name))
    if found.among > 1:
        terminal.warn(f"{name} is {found.path.name}, the newest of {found.among:,}")
    return found.path


def find_site(given: Path | None) -> Path:
    from shakedown import nearby

    return given or nearby.require_site_file()


def _one(ctx: click.Context, argument: click.Parameter, name: Path) -> Path:
    return name if ctx.resilient_parsing else find_campaign(name)


def _several(ctx: click.Context, argument: click.Parameter, names: tuple[Path, ...]) -> tuple[Path, ...]:
    return tuple(_one(ctx, argument, name) for name in names)


_PATH = click.Path(path_type=Path)


def campaign_argument(command: Decorated) -> Decorated:
    return click.argument("campaign", type=_PATH, callback=_one)(command)


def campaigns_argument(command: Decorated) -> Decorated:
    many = click.argument(
        "campaigns", metavar="CAMPAIGN...", nargs=-1, required=True, type=_PATH, callback=_several
    )
    return many(command)


def site_option(command: Decorated) -> Decorated:
    """Its value goes through `find_site`."""
    about = "The site.json that the playbook wrote.  [default: this inventory's]"
    return click.option("--site", type=_PATH, help=about)(command)


def _expected(ctx: click.Context, option: click.Parameter, name: Path | None) -> Path | None:
    return name if not name or name.suffix.lower() in (".yml", ".yaml") else _one(ctx, option, name)


def expect_option(command: Decorated) -> Decorated:
    about = "Values to set beside the results.  [default: the site's expected.yml]"
    return click.option("--expect", metavar="FILE_OR_CAMPAIGN", type=_PATH, callback=_expected, help=about)(
        command
    )
