"""What the inventory asks for."""

from __future__ import annotations

from typing import Literal, TypedDict

from shakedown.core.model.levels import Definitions

MountMode = Literal["sif", "unpacked", "per-node", ""]
MpiModel = Literal["hybrid", "bind", ""]


class SlurmSettingsDict(TypedDict):
    partition: str
    options: dict[str, str]
    exclusive: bool
    throttle: int


class ContainerSettingsDict(TypedDict):
    program: str
    modules: list[str]
    mode: MountMode
    share_namespace: bool


class MpiSettingsDict(TypedDict):
    modules: list[str]
    prefix: str
    mpirun: str
    model: MpiModel
    launcher: str
    env: dict[str, str]
    image: str


class ImageSettingsDict(TypedDict):
    base: str
    source: str
    cpu: str
    bundles: list[str]
    workloads: list[str]
    compression: Literal["gzip", "zstd", "lz4"]


class DeploymentDict(Definitions):
    """The settings that the site file repeats."""

    name: str
    lab: bool
    directory: str
    allow_disruptive: bool


class SettingsDict(DeploymentDict):
    slurm: SlurmSettingsDict
    container: ContainerSettingsDict
    mpi: dict[str, MpiSettingsDict]
    image: ImageSettingsDict
    queue_minutes: int
