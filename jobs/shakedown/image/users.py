"""Who uses which of the images in shakedown_dir: the site, a deployment in progress, and campaigns."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from shakedown import nearby
from shakedown.core.campaign import HEADER, PLAN, Campaign
from shakedown.core.errors import InputError

SHA256 = "[0-9a-f]{64}"


@dataclass
class Users:
    """Of one image."""

    is_the_sites: bool = False
    trials: list[Path] = field(default_factory=list)  # The files of trial runs that are waiting or running.
    campaigns: list[Campaign] = field(default_factory=list)


def _named_in(file: Path) -> set[str]:
    """By text, so that an image counts wherever it is named, as in a workload's `runs_in`."""
    return {found.decode() for found in re.findall(SHA256.encode(), file.read_bytes())}


def _unreadable(path: Path, why: object) -> InputError:
    return InputError(
        f"{why}\nNo image is removed, since {path} may need any of them. Repair it, or move it away."
    )


def _campaigns_under(directory: Path, seen: set[Path]) -> Iterator[Path]:
    """Unlike `nearby.campaigns_in`, this goes to any depth, and passes over nothing that it can't read."""
    try:
        if (real := directory.resolve(strict=True)) in seen or not real.is_dir():
            return
        seen.add(real)
        names = sorted(os.listdir(directory))
    except (OSError, RuntimeError) as error:  # The second is a loop of links, before Python 3.13.
        raise _unreadable(directory, f"{directory}: {getattr(error, 'strerror', error)}") from None
    if HEADER in names or PLAN in names:
        yield directory
    else:
        for name in names:
            yield from _campaigns_under(directory / name, seen)


def find_campaigns(shared: Path, further: Sequence[Path]) -> list[Path]:
    """All that are in shakedown_dir/campaigns and in `further`, and those in plain sight beside it or here."""
    seen: set[Path] = set()
    roots = [*filter(os.path.lexists, [shared / nearby.CAMPAIGNS]), *further]
    found = [path for root in roots for path in _campaigns_under(root, seen)]
    here = Path.cwd()
    beside = [*nearby.campaigns_in(shared), *nearby.campaigns_in(here), *[here] * (here / HEADER).exists()]
    return found + [path for each in beside for path in _campaigns_under(each, seen)]


def _read(directory: Path) -> tuple[Campaign, set[str]]:
    try:
        campaign = Campaign(directory)
        if "arrays" not in campaign.header and not (directory / PLAN).exists():  # It was imported.
            return campaign, set()
        campaign.plan()
        return campaign, _named_in(directory / PLAN)
    except InputError as error:
        raise _unreadable(directory, error) from None
    except OSError as error:
        raise _unreadable(directory, f"{error.filename}: {error.strerror}") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise _unreadable(directory, f"{directory / PLAN}: is damaged") from None


def find_users(shared: Path, site_file: Path, campaigns: Sequence[Path]) -> dict[str, Users]:
    """By SHA-256. A trial run ends by writing site.json, so that is read after the trial runs' files."""
    users: dict[str, Users] = defaultdict(Users)
    for trial in sorted(shared.glob(".trial.*.json")):
        try:
            for digest in _named_in(trial):
                users[digest].trials.append(trial)
        except FileNotFoundError:
            continue
    for digest in _named_in(site_file) | _named_in(shared / nearby.SITE):
        users[digest].is_the_sites = True
    for campaign, digests in map(_read, campaigns):
        for digest in digests:
            users[digest].campaigns.append(campaign)
    return users
