"""Hide the names of hosts and people. Each name gets one alias, so comparisons come out the same."""

import getpass
import json
import os
import pwd
import socket
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from shakedown.core.campaign import PLAN, Campaign
from shakedown.core.schema import Run
from shakedown.transfer import columns, names
from shakedown.transfer.aliases import Aliases, replacer
from shakedown.transfer.columns import ExportedRow

__all__ = ["aliases_for", "local_users", "mask", "replacer"]

_VETTED = ("unit", "better", "status", "run.profiled", "run.unproved", "run.flags")
_SOFTWARE = ("mpi", "interconnect", "runtime", "compiler")  # Factors whose levels name directories too.


def local_users(directory: Path) -> set[str]:
    users = set()
    with suppress(KeyError, OSError):  # An id with no name has nothing to hide.
        users.add(getpass.getuser())
    with suppress(KeyError, OSError):
        users.add(directory.owner())
    return users


def _full_names(directory: Path) -> Iterator[str]:
    for uid in {os.getuid(), directory.stat().st_uid}:
        with suppress(KeyError):
            yield pwd.getpwuid(uid).pw_gecos.partition(",")[0]


def _add_columns(aliases: Aliases, cells: Collection[tuple[str, str]]) -> None:
    """`cells` are pairs of a heading and a value."""
    aliases.add_hosts(
        host for name, cell in cells if names.kind_of_column(name) == "host" for host in names.hosts_in(cell)
    )
    aliases.add_users(cell for name, cell in cells if names.kind_of_column(name) == "user")
    aliases.learn({cell for _, cell in cells})


def _cells(run: Run) -> Iterator[tuple[str, str]]:
    yield from run["factors"].items()
    yield from run.get("provenance", {}).items()
    for each in run["measurements"]:
        yield from ((columns.AT + name, at) for name, at in each.get("at", {}).items() if isinstance(at, str))


def _planned_cells(campaign: Campaign) -> Iterator[tuple[str, str]]:
    header = campaign.header
    yield "nodelist", header.get("nodelist", "")
    if "fleet" in header:
        yield from (("nodelist", header["fleet"][key]) for key in ("asked", "nodes"))
    yield "location", f"{header.get('location', '')}\n{campaign.directory.resolve()}"
    yield "address", header.get("system", {}).get("grafana_url") or ""
    yield from ((name, level) for name, levels in header.get("factors", {}).items() for level in levels)
    with suppress(OSError, ValueError, KeyError):  # Read as it is: an edited plan names people too.
        slurm = json.loads((campaign.directory / PLAN).read_bytes())["site"]["slurm"]
        yield from (("nodelist" if key == "exclude" else key, str(v)) for key, v in slurm["options"].items())
        yield "cluster", slurm["cluster"]


def _add_what_nodes_told(aliases: Aliases, campaign: Campaign) -> None:
    """One run's evidence is read for each node."""
    asked: set[str] = set()
    for run in campaign.runs:
        if "detail" in run and not asked.issuperset(run.get("hosts", ())):
            nodes = campaign.evidence(run)
            asked.update(nodes)
            for host, node in nodes.items():
                aliases.add_other_name(host, node.get("hostname", ""))
            paths = {node.get("switches", "") for node in nodes.values()}
            aliases.add_hosts(switch for path in paths for switch in path.split("."))


def aliases_for(campaigns: Collection[Campaign]) -> Aliases:
    """With the names that the campaigns record, and those of this machine and its user."""
    attempts = [attempt for campaign in campaigns for attempt in campaign.attempts]
    runs = [run for attempt in attempts for run in attempt.runs]
    cells = {cell for run in runs for cell in _cells(run)}
    cells.update(cell for campaign in campaigns for cell in _planned_cells(campaign))
    aliases = Aliases(
        {run["workload"] for run in runs}
        | {each["metric"] for run in runs for each in run["measurements"]}
        | {name for run in runs for name in run["factors"]}
        | {level for name, level in cells if name in _SOFTWARE}
    )
    entries = [*runs, *(attempt.begin for attempt in attempts if attempt.begin)]
    aliases.add_hosts({host for entry in entries for host in entry.get("hosts", ())})
    for campaign in campaigns:
        _add_what_nodes_told(aliases, campaign)
    _add_columns(aliases, cells)
    for campaign in campaigns:
        aliases.add_users([*local_users(campaign.directory), *_full_names(campaign.directory)])
        aliases.add_clusters([str(campaign.header.get("system", {}).get("name") or "")])
    aliases.add_clusters([cell for name, cell in cells if name == "cluster"])
    aliases.add_hosts([socket.gethostname()])
    aliases.learn({text for run in runs for text in (run.get("reason", ""), run.get("command", ""))})
    return aliases


def mask(
    table: list[ExportedRow], users: Iterable[str] = (), aliases: Aliases | None = None
) -> list[ExportedRow]:
    """Reasons are dropped whole: they quote programs, which may name any host or user."""
    aliases = aliases or Aliases()
    aliases.add_users(users)
    _add_columns(
        aliases, {(name, cell) for row in table for name, cell in row.items() if isinstance(cell, str)}
    )
    hide = cache(aliases.hide)

    @cache
    def heading(column: str) -> str:
        prefix, dot, rest = column.partition(".")
        if column in columns.FIXED + columns.RUN:
            return column
        return prefix + dot + hide(rest) if prefix + dot in columns.PREFIXES else hide(column)

    return [
        {
            heading(name): hide(cell) if isinstance(cell, str) and name not in _VETTED else cell
            for name, cell in row.items()
            if name != "run.reason"
        }
        for row in table
    ]
