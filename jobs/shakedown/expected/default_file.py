"""Finding the site's file of expected values."""

import contextlib
import json
import os
from pathlib import Path

from shakedown import nearby
from shakedown.core.campaign import Campaign

NAME = "expected.yml"
_DEEPEST = 3  # A patrol's campaigns are in campaigns/PATROL/.


def _is_inventory(directory: Path) -> bool:
    return os.path.isdir(directory / "group_vars")


def _here(campaign: Campaign) -> list[Path]:
    """The inventory that the user is in and its shared directory, if the campaign ran at that site."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        site = nearby.site_file()
        if site and json.loads(site.read_bytes())["name"] == campaign.header["system"]["name"]:
            inventories = filter(_is_inventory, (Path.cwd(), *Path.cwd().parents))
            return [next(inventories, site.parent), site.parent]
    return []


def find(campaign: Campaign) -> Path | None:
    """Another site's file would describe another machine, so the working directory alone does not decide."""
    above = campaign.directory.resolve().parents[:_DEEPEST]
    holding = [each for each in above if _is_inventory(each) or os.path.isfile(each / nearby.SITE)]
    files = (directory / NAME for directory in (*_here(campaign), *holding[:1]))
    return next(filter(os.path.isfile, files), None)
