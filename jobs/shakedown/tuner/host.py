"""The tuner's access to the node: its files, its commands, and the configuration that root installed."""

from __future__ import annotations

import json
import os
import shutil
import socket
import stat
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict

CONFIG = "/etc/shakedown/tuner.json"
COMMAND_SECONDS = 60
_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
_CONFIGLESS = "/run/slurm/conf/slurm.conf"


class TunerRefusal(Exception):
    """Why the tuner won't or can't do something."""


class Unsupported(TunerRefusal):
    """The node has no such knob, or can't give it that value. A tuning profile may mark it optional."""


class TuningProfileDict(TypedDict):
    settings: dict[str, str]  # Each knob's value.
    optional: list[str]  # The knobs that a node may lack.


class BootLevelDict(TypedDict):
    kernel_arguments: list[str]
    os_release: str  # Text that the booted system's name or kernel release must contain.
    command: list[str]  # Arranges the next boot, in place of grubby or update-grub.


@dataclass(frozen=True)
class Config:
    """What the Ansible role `tuning` wrote. Every value and path that the tuner acts on comes from here."""

    directory: str
    profiles: Mapping[str, TuningProfileDict]
    allow_disruptive: bool = False
    expects_reservation: bool = False
    slurm_bin: str = ""
    slurm_conf: str = "/etc/slurm/slurm.conf"
    node: str = ""
    drop_in: str = ""  # The script, among those of the site's Epilog pattern, that runs ours.
    storage_interfaces: list[str] | None = None
    boot_levels: Mapping[str, BootLevelDict] = field(default_factory=dict)


class Host:
    def __init__(self, config: Config, root: Path = Path("/")) -> None:
        self.config, self.root = config, root

    @classmethod
    def installed(cls) -> Host:
        try:
            return cls(Config(**json.loads(Path(CONFIG).read_bytes())))
        except (OSError, ValueError, TypeError) as error:
            raise TunerRefusal(f"{CONFIG} can't be read ({error}); run playbooks/tuning.yml again") from None

    def path(self, name: str) -> Path:
        return self.root / name.lstrip("/")

    def glob(self, pattern: str) -> list[str]:
        return sorted(f"/{path.relative_to(self.root)}" for path in self.root.glob(pattern.lstrip("/")))

    def read(self, name: str) -> str:
        return self.path(name).read_text(errors="replace").strip()

    def read_or_empty(self, name: str) -> str:
        try:
            return self.read(name)
        except OSError:
            return ""

    def write(self, name: str, value: str) -> None:
        descriptor = os.open(self.path(name), os.O_WRONLY | os.O_TRUNC)
        try:
            os.write(descriptor, f"{value}\n".encode())
        finally:
            os.close(descriptor)

    def is_writable(self, name: str) -> bool:
        """Root passes access() whatever the mode says, but sysfs goes by the mode."""
        return os.access(self.path(name), os.W_OK) and bool(self.path(name).stat().st_mode & stat.S_IWUSR)

    def slurm_conf(self) -> str:
        """The path of the file that slurmd reads. Empty if there is none."""
        return next((name for name in (self.config.slurm_conf, _CONFIGLESS) if self.path(name).is_file()), "")

    def addresses(self, name: str) -> list[str]:
        return sorted({str(found[4][0]) for found in socket.getaddrinfo(name, None)})

    def _search_path(self) -> str:
        return ":".join(filter(None, [self.config.slurm_bin, _PATH]))

    def has(self, program: str) -> bool:
        return shutil.which(program, path=self._search_path()) is not None

    def run(self, *arguments: str) -> str:
        """Nothing of the caller's environment gets through: SQUEUE_USERS, say, would hide other jobs."""
        env = {"PATH": self._search_path(), "LC_ALL": "C"}
        env |= {"SLURM_CONF": self.slurm_conf() or self.config.slurm_conf}
        try:
            done = subprocess.run(
                arguments,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                env=env,
                cwd="/",
                timeout=COMMAND_SECONDS,
                check=False,
            )
        except FileNotFoundError:
            raise OSError(f"{arguments[0]} is not in {env['PATH']}") from None
        except subprocess.TimeoutExpired:
            raise OSError(f"{arguments[0]} gave no answer in {COMMAND_SECONDS} s") from None
        if done.returncode:
            raise OSError(f"`{' '.join(arguments)}` failed: {(done.stderr or done.stdout).strip()[-200:]}")
        return done.stdout


def why_unsafe(path: Path) -> str:
    """How someone other than root could change what `path` holds. Empty if only root can."""
    for part in (path, *path.parents, path.resolve(), *path.resolve().parents):
        found = part.stat()
        if found.st_uid != 0 or found.st_mode & (stat.S_IWOTH | (stat.S_IWGRP if found.st_gid else 0)):
            return f"{part} can be changed by someone other than root"
    return ""
