"""The site file and the campaigns that a command means when it is run in an inventory's directory."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from shakedown.core.campaign import HEADER, PLAN
from shakedown.core.errors import InputError, suggest

SITE, CAMPAIGNS, LATEST = "site.json", "campaigns", "latest"
_VARIABLE_FILES = ("group_vars/all.y*ml", "group_vars/all/*.y*ml", "group_vars/login.y*ml")
WHERE_TO_BE = "run it in the inventory's directory, or in shakedown_dir"


def _shared_directories(inventory: Path) -> Iterator[Path]:
    """What its variables give as shakedown_dir. A template is Ansible's to fill, and names no file here."""
    for path in (path for pattern in _VARIABLE_FILES for path in sorted(inventory.glob(pattern))):
        import yaml

        with contextlib.suppress(OSError, yaml.YAMLError, KeyError, TypeError):
            yield inventory / yaml.load(path.read_bytes(), yaml.BaseLoader)["shakedown_dir"]


def site_file() -> Path | None:
    """It names programs to run, so the search ends at a directory above this one that is somebody else's."""
    here = Path.cwd()
    for directory in (here, *here.parents):
        if directory != here and directory.stat().st_uid != os.getuid():
            break
        for shared in (*_shared_directories(directory), directory):
            if os.path.isfile(shared / SITE):
                return shared / SITE
    return None


def require_site_file() -> Path:
    if not (found := site_file()):
        raise InputError(
            f"there is no {SITE} here; give --site the one that the playbook wrote, or {WHERE_TO_BE}"
        )
    return found


def campaigns_directory() -> Path:
    """The site's; or else `campaigns` here, if there is one; or else this directory."""
    if site := site_file():
        return site.parent / CAMPAIGNS
    return Path(CAMPAIGNS if os.path.isdir(CAMPAIGNS) else ".")


def planned_at(campaign: Path) -> float:
    """The header is written again when runs are added, and the plan never is. An import has no plan."""
    try:
        return os.stat(f"{campaign}/{PLAN}").st_mtime
    except OSError:
        return os.stat(f"{campaign}/{HEADER}").st_mtime


def campaigns_in(directory: Path) -> list[Path]:
    """The newest first. They may be grouped, as a patrol's are."""
    found, groups = list[Path](), [directory]
    for depth in range(2):
        inner = []
        for group in groups:
            with contextlib.suppress(OSError):
                inner += [group / name for name in os.listdir(group) if not name.startswith(".")]
        own = {path for path in inner if os.path.exists(f"{path}/{HEADER}")}
        found, groups = [*found, *own], [path for path in inner if path not in own and not depth]
    return sorted(found, key=lambda path: (-planned_at(path), path))


def _names(campaign: Path) -> set[str]:
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        header = json.loads((campaign / HEADER).read_bytes())
        return {campaign.name, str(header["id"]), str(header["name"])}
    return {campaign.name}


class Found(NamedTuple):
    path: Path
    among: int = 1  # It is the newest of this many.


def campaign(text: str) -> Found:
    """A path that exists is itself. Else it is `latest`, or a campaign's directory, id or study."""
    if os.path.lexists(text) or "/" in text or not text:
        return Found(Path(text))
    directory = campaigns_directory()
    if os.path.exists(directory / text / HEADER):
        return Found(directory / text)
    every = campaigns_in(directory)
    if text == LATEST and every:
        return Found(every[0], len(every))
    names = {path: _names(path) for path in every}
    if meant := [path for path in every if text.casefold() in map(str.casefold, names[path])]:
        return Found(meant[0], len(meant))
    if not every:
        raise InputError(f"{text}: is not a campaign here; give its directory, or {WHERE_TO_BE}")
    known = {LATEST}.union(*names.values())
    raise InputError(f"{text}: is not a campaign here or in {directory}; {suggest(text, known)}")
