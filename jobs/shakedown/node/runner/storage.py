"""A run's own directory on the file system that it measures."""

from __future__ import annotations

import contextlib
import os
import re
import secrets
import shlex
from collections.abc import Iterable, Iterator, Mapping

from shakedown.core import formatting, slurm
from shakedown.core.configuration import Configuration
from shakedown.core.errors import InputError
from shakedown.core.levels import filesystem
from shakedown.core.model.evidence import NodeStorage
from shakedown.core.model.levels import FilesystemDict
from shakedown.core.proofs.storage import mounted
from shakedown.node.runner.collector_step import Collectors

MOST_OF_FREE = 0.9
FLAG, CONTENDED = (
    "contended",
    "Another of your runs wrote in the same directory meanwhile, so it had only a share.",
)


class NotAsLabelled(Exception):
    """The level's directory is missing, or on another file system, so nothing is written there."""


def _has_ended(job: str) -> bool:
    try:
        return not slurm.call(
            ["squeue", "--all", "--noheader", "--format=%A", f"--jobs={job}"]
        ).stdout.strip()
    except InputError as error:
        return "Invalid job id" in str(error)


def _abandoned(told: Mapping[str, NodeStorage], stem: str) -> list[str]:
    """What jobs of this cluster left that were killed outright."""
    names = sorted({name for node in told.values() for name in node["leftovers"]})
    jobs = {
        name: found[1] for name in names if (found := re.fullmatch(rf"{re.escape(stem)}(\d+)\.\w+", name))
    }
    return [name for name, job in jobs.items() if _has_ended(job)]


def _require_room(config: Configuration, told: Mapping[str, NodeStorage]) -> None:
    assert config.filesystem
    place = config.placement
    sharing = place.ranks if filesystem.is_shared(config.filesystem) else place.ranks_per_node
    host, least = min(told.items(), key=lambda item: item[1]["free_mb"])
    if (needed := sharing * config.storage_mb_per_rank) > MOST_OF_FREE * least["free_mb"]:
        raise InputError(
            f"it may write {formatting.size(needed * 2**20)}, and {least['mount']} has "
            f"{formatting.size(least['free_mb'] * 2**20)} free on {host}; use a smaller size"
        )


class OwnDirectory:
    """While it is entered, the configuration points at a new directory on each node. It may be for no storage."""

    def __init__(self, config: Configuration, collectors: Collectors) -> None:
        self._config, self._collectors = config, collectors
        self._stem = f"{filesystem.PREFIX}{config.site['slurm']['cluster']}."
        self.mounts: dict[str, NodeStorage] = {}  # What each node of the run found there.
        self.flags: dict[str, str] = {}

    def _note_company(self, level: FilesystemDict, others: Iterable[str]) -> None:
        if filesystem.is_shared(level) and any(name.startswith(self._stem) for name in others):
            self.flags[FLAG] = CONTENDED

    def _make(self, level: FilesystemDict) -> None:
        config, collectors = self._config, self._collectors
        name = f"{self._stem}{os.environ['SLURM_JOB_ID']}.{secrets.token_hex(3)}"
        config.directory = f"{os.path.expandvars(level['directory'])}/{name}"
        told = collectors.make_directory(config.directory, level)
        if names := _abandoned(told, self._stem):
            collectors.remove_leftovers(names)
            told = collectors.make_directory(config.directory, level)
        hosts = collectors.hosts if config.workload["alone"] else collectors.hosts[: config.placement.nodes]
        self.mounts = {host: told[host] for host in hosts}
        self._note_company(level, told[hosts[0]]["leftovers"])

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        if not (level := self._config.filesystem):
            yield
            return
        self._make(level)
        try:
            if (claim := mounted(level, self.mounts))["verdict"] == "refuted":
                raise NotAsLabelled(claim["detail"])
            _require_room(self._config, self.mounts)
            yield
        except (NotAsLabelled, InputError, FileNotFoundError):
            self._collectors.remove_directory()
            raise
        # If the job is ending instead, each collector removes it as it goes.
        self._note_company(level, self._collectors.remove_directory())


def pasteable(config: Configuration) -> str:
    """What must go before the run's command, to make its directory again."""
    if not config.filesystem:
        return ""
    lines = [["srun", "--ntasks-per-node=1", "--mpi=none", "mkdir", "-p", config.directory]]
    if options := filesystem.stripe_options(config.filesystem):
        lines.append(["lfs", "setstripe", *options, config.directory])
    return "".join(f"{shlex.join(line)} && " for line in lines)
