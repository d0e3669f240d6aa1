"""`shakedown prune`: remove the images that nothing uses.

An image that is built again has another SHA-256, which its campaigns refuse. So whatever is in doubt stays.
"""

import fcntl
import os
import re
import shutil
import stat
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from shakedown import nearby
from shakedown.core import formatting, terminal
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError
from shakedown.core.factors.mpi import OWN_BUNDLE
from shakedown.core.integrity import sha256
from shakedown.image.build import LOCK
from shakedown.image.layers import SIF
from shakedown.image.users import SHA256, Users, find_campaigns, find_users
from shakedown.spec import site

# A SIF, its unpacked copies and their fingerprints, and what an interrupted job or `prune` left of those.
_PART = re.compile(
    rf"({SHA256})\.(?:sif|(?:root|programs)(?:\.fingerprint)?)|\.({SHA256})\.(?:root|programs)\.\w+"
)
_UNFINISHED, _ONLY_FINISHED = "campaigns may still run it", "only finished campaigns use it"
IsFinished = Callable[[Campaign], bool]


@dataclass(frozen=True)
class Stored:
    """An image, with all its files."""

    name: str
    paths: list[Path]
    written: float
    size: int
    is_kept: bool
    why: str


def _tree(path: Path) -> Iterator[str]:
    """Links are not followed. A directory comes before it is listed."""
    yield str(path)
    if not path.is_symlink():
        for directory, directories, files in os.walk(path):
            yield from (f"{directory}/{name}" for name in (*directories, *files))


def _size(paths: Sequence[Path]) -> int:
    total = 0
    for name in (name for path in paths for name in _tree(path)):
        try:
            total += 512 * os.lstat(name).st_blocks
        except FileNotFoundError:  # A trial run has just renamed it.
            continue
    return total


def _parts(images: Path) -> dict[str, list[Path]]:
    found = defaultdict(list)
    for path in sorted(images.glob("*")):
        if match := _PART.fullmatch(path.name):
            found[match[1] or match[2]].append(path)
    return found


def _names(campaigns: Sequence[Campaign]) -> str:
    return formatting.series(campaign.directory.name for campaign in campaigns)


def _judge(users: Users, is_new: bool, is_finished: IsFinished, keep_finished: bool) -> tuple[bool, str]:
    if users.is_the_sites:
        return True, f"{nearby.SITE} uses it"
    if users.trials:
        return True, f"a deployment is proving it; if none is, delete {users.trials[0]}"
    if is_new:
        return True, f"it is newer than {nearby.SITE}, so a deployment may be under way"
    if unfinished := [campaign for campaign in users.campaigns if not is_finished(campaign)]:
        return True, f"{_UNFINISHED}: {_names(unfinished)}"
    if users.campaigns:
        return keep_finished, f"{_ONLY_FINISHED}: {_names(users.campaigns)}"
    return False, "nothing uses it"


def _deployed(
    site_file: Path, shared: Path, campaigns: Sequence[Path], is_finished: IsFinished, keep_finished: bool
) -> dict[str, Stored]:
    proved, parts = (shared / nearby.SITE).stat().st_mtime, _parts(shared / "images")
    users, is_finished, found = find_users(shared, site_file, campaigns), cache(is_finished), {}
    for digest, paths in parts.items():
        written = max((path.lstat().st_mtime for path in paths if path.suffix == ".sif"), default=0)
        verdict = _judge(users[digest], written > proved, is_finished, keep_finished)
        found[digest] = Stored(digest[:12], paths, written, _size(paths), *verdict)
    return found


def _cached(build_cache: Path, kept: Collection[str]) -> Iterator[Stored]:
    """Only the last step of each build, which takes seconds to repeat."""
    for directory in sorted(build_cache.glob(f"images/*/{OWN_BUNDLE}*")):
        digest = sha256(directory / SIF) if (directory / SIF).exists() else ""
        if digest not in kept:
            why = (
                f"the cache's copy, in {directory.name}" if digest else f"a failed build, in {directory.name}"
            )
            yield Stored(digest[:12], [directory], directory.stat().st_mtime, _size([directory]), False, why)


def _lock(build_cache: Path, held: ExitStack) -> None:
    if not (build_cache / LOCK).is_file():
        raise InputError(
            f"--cache {build_cache}: no image was built there; give the inventory's shakedown_cache_dir"
        )
    try:
        fcntl.flock(held.enter_context((build_cache / LOCK).open("w")), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(
            f"--cache {build_cache}: an image is being built there; try again afterwards"
        ) from None


def _delete(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink()
        return
    if path.suffix in (".root", ".programs"):  # Half of one must not pass for the whole.
        path = path.rename(path.with_name(f".{path.name}.pruned"))
    for name in _tree(path):
        if stat.S_ISDIR(mode := os.lstat(name).st_mode) and mode & stat.S_IRWXU != stat.S_IRWXU:
            os.chmod(name, mode | stat.S_IRWXU)
    shutil.rmtree(path)


def _table(images: Sequence[Stored]) -> list[str]:
    rows = [
        (
            "keep" if image.is_kept else "remove",
            image.name,
            formatting.minute(image.written) if image.written else "",
            formatting.size(image.size),
            image.why,
        )
        for image in sorted(images, key=lambda image: (not image.is_kept, -image.written))
    ]
    return terminal.columns([("", "image", "written", "size", "why"), *rows], right=[3], shrink=4)


def _advice(images: Sequence[Stored], going: Sequence[Stored], campaigns: int, delete: bool) -> Iterator[str]:
    freed = formatting.size(sum(image.size for image in going))
    if going and delete:
        yield f"Removed {formatting.count(len(going), 'image')}, and freed {freed}."
    elif going:
        yield f"Nothing was removed. Add --delete to free {freed}; that can't be undone."
        yield (
            f"{formatting.count(campaigns, 'campaign')} read. If `plan --out` or `patrol` put any outside "
            "shakedown_dir and this directory, name their directories too."
        )
    else:
        yield "There is nothing to remove."
    if any(image.why.startswith(_UNFINISHED) for image in images):
        yield "To free the image of a campaign that you will never run, delete that campaign."
    if spare := [image for image in images if image.is_kept and image.why.startswith(_ONLY_FINISHED)]:
        yield (
            f"--finished would free another {formatting.size(sum(image.size for image in spare))}. Those campaigns "
            "would keep their results, but their retries, retests and pasted commands could no longer run."
        )


def prune(
    site_file: Path,
    further: Sequence[Path],
    is_finished: IsFinished,
    *,
    keep_finished: bool,
    build_cache: Path | None,
    delete: bool,
) -> None:
    shared = Path(site.load_probed(site_file).directory)
    if not (shared / nearby.SITE).is_file():
        raise InputError(
            f"{shared}: has no {nearby.SITE} on this machine; run this on the cluster, after the playbook has ended"
        )
    site.load(shared / nearby.SITE)
    campaigns = find_campaigns(shared, further)
    with ExitStack() as held:
        if build_cache:
            _lock(build_cache, held)
        deployed = _deployed(site_file, shared, campaigns, is_finished, keep_finished)
        kept = [digest for digest, image in deployed.items() if image.is_kept]
        images = [*deployed.values(), *(_cached(build_cache, kept) if build_cache else ())]
        going = [image for image in images if not image.is_kept]
        terminal.say(terminal.page([f"Images in {shared / 'images'}", "", *_table(images)]) + "\n")
        for path in (path for image in going for path in image.paths if delete):
            _delete(path)
    for sentence in _advice(images, going, len(campaigns), delete):
        terminal.say(terminal.page(terminal.paragraph(sentence)))
