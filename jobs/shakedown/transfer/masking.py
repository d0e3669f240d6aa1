"""Hide host and user names in an export. Each name gets one alias, so comparisons come out the same."""

import getpass
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from shakedown.transfer import columns
from shakedown.transfer.columns import ExportedRow

_HOST_COLUMN = re.compile(
    r"(?:^|[._ -])(?:node|hosts?|hostname|nodelist|peer)(?:_\w+)?$|^at\.(?:from|to)$", re.I
)
_USER_COLUMN = re.compile(r"(?:^|[._ -])(?:user|username|logname|owner)$", re.I)
_HOME = re.compile(r"/(?:home\d*|users?|u)/(?:\d+/)?([\w.-]+)", re.I)
_ADDRESS = re.compile(r"(?<![\w.-])([\w.-]+)@([A-Za-z][\w.-]*)")
_VETTED = ("unit", "better", "status", "run.profiled", "run.unproved", "run.flags")


def local_users(directory: Path) -> set[str]:
    users = set()
    with suppress(KeyError, OSError):  # An id with no name has nothing to hide.
        users.add(getpass.getuser())
        users.add(directory.owner())
    return users


def _aliases(table: list[ExportedRow], known_users: Iterable[str]) -> dict[str, str]:
    hosts: set[str] = set()
    users = set(known_users)
    for name, cell in {(name, cell) for row in table for name, cell in row.items() if isinstance(cell, str)}:
        if _HOST_COLUMN.search(name):
            hosts.update(word for word in re.findall(r"[\w.-]+(?:\[[\d,-]+\])?", cell) if not word.isdigit())
        elif _USER_COLUMN.search(name):
            users.add(cell)
        users.update(_HOME.findall(cell))
        for user, host in _ADDRESS.findall(cell):
            users.add(user)
            hosts.add(host)
    aliases = {user: f"user-{number}" for number, user in enumerate(sorted(users), 1)}
    for number, host in enumerate(sorted(hosts), 1):
        aliases[host] = f"host-{number}"
        if host[0].isalpha():
            aliases.setdefault(host.partition(".")[0], aliases[host])
    return aliases


def replacer(aliases: Mapping[str, str]) -> Callable[[str], str]:
    """Gives a text with each name's alias, wherever the name stands as a word."""
    choices = "|".join(map(re.escape, sorted(aliases, key=len, reverse=True))) or "(?!)"
    names = re.compile(rf"(?<![A-Za-z0-9])(?:{choices})(?![A-Za-z0-9])")
    return cache(lambda text: names.sub(lambda match: aliases[match[0]], text))


def mask(table: list[ExportedRow], users: Iterable[str]) -> list[ExportedRow]:
    """Reasons are dropped whole: they quote programs, which may name any host or user."""
    replace = replacer(_aliases(table, users))

    def hide(column: str, cell: columns.ExportedValue) -> columns.ExportedValue:
        return replace(cell) if isinstance(cell, str) and column not in _VETTED else cell

    return [{name: hide(name, cell) for name, cell in row.items() if name != "run.reason"} for row in table]
