"""The definition of an interconnect, a layout, a tuning or a file system."""

from __future__ import annotations

from typing import Literal, TypedDict

DeviceKind = Literal["ethernet", "ipoib", "infiniband", "roce", "omni-path", "efa", "slingshot"]
Transport = Literal["auto", "shm", "tcp", "rc", "dc", "ud", "ofi"]
Via = Literal["ucx", "ofi", "native"]  # The layer under the MPI. `native` is the MPI's own.
MemoryPolicy = Literal["none", "local", "interleave"]

SOCKET_KINDS = ("ethernet", "ipoib")  # Network interfaces, which carry TCP. The other kinds are RDMA devices.


class InterconnectDict(TypedDict):
    summary: str
    transport: Transport
    devices: list[str]
    kind: DeviceKind | None
    rails: int
    nearest: bool
    via: Via | None
    provider: str
    gid_index: int | Literal["auto"] | None
    env: dict[str, str]


class LayoutDict(TypedDict):
    summary: str
    nodes: int | None
    ranks_per_node: int | Literal["fill", "socket", "numa"] | None
    threads: int | Literal["fill", "core"] | None
    smt: bool
    reserve_cores: int
    reserve_threads: int
    bind: Literal["cores", "none"] | None
    memory: MemoryPolicy
    placement: Literal["block", "cyclic"]
    socket: int | None
    switches: int | None
    oversubscribe: bool


class TuningDict(TypedDict):
    summary: str
    thp: Literal["off"] | None
    malloc_huge_pages: Literal["transparent", "reserved"] | None
    async_progress: bool
    cpu_frequency: str
    env: dict[str, str]
    profile: str
    feature: str
    kernel_arguments: list[str]
    os_release: str


class FilesystemDict(TypedDict):
    summary: str
    directory: str
    type: str
    mount: str
    stripe_count: int | None
    stripe_size: int | None


class Definitions(TypedDict):
    """Levels by name."""

    interconnects: dict[str, InterconnectDict]
    tunings: dict[str, TuningDict]
    layouts: dict[str, LayoutDict]
    filesystems: dict[str, FilesystemDict]
