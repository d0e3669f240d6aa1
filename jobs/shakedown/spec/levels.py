"""The few lines of YAML that define a level, such as an interconnect. docs/factors.md describes them."""

import re
from typing import Annotated, Any, Literal, Self, cast

from pydantic import BeforeValidator, Field, model_validator

from shakedown.core.levels.filesystem import LUSTRE
from shakedown.core.levels.interconnect import RDMA_TRANSPORTS
from shakedown.core.model.levels import (
    DeviceKind,
    FilesystemDict,
    InterconnectDict,
    LayoutDict,
    MemoryPolicy,
    Transport,
    TuningDict,
    Via,
)
from shakedown.spec.fields import Count, Environment, Line, Lower, Names, Text
from shakedown.spec.yamlfile import Model

Small = Annotated[int, Field(ge=0, le=100_000)]


class Interconnect(Model):
    summary: Text = ""
    transport: Annotated[Transport, Lower]
    devices: Names = []
    kind: Annotated[DeviceKind | None, Lower] = None
    rails: Count = 1
    nearest: bool = False
    via: Annotated[Via | None, Lower] = None
    provider: Line = ""
    gid_index: Small | Literal["auto"] | None = None
    env: Environment = {}

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.transport == "ofi" and not (self.provider and (self.kind or self.devices)):
            raise ValueError("`transport: ofi` needs a `provider`, and `kind` or `devices`")
        if self.transport in ("auto", "shm") and (self.devices or self.kind):
            raise ValueError(f"`transport: {self.transport}` takes no device; name another transport")
        if self.nearest and (self.transport not in RDMA_TRANSPORTS or self.rails > 1):
            raise ValueError(
                "`nearest` chooses among RDMA ports; use `transport: rc`, dc or ud, and no `rails`"
            )
        return self

    def as_dict(self) -> InterconnectDict:
        return cast(InterconnectDict, self.model_dump())


class Layout(Model):
    summary: Text = ""
    nodes: Count | None = None
    ranks_per_node: Count | Literal["fill", "socket", "numa"] | None = None
    threads: Count | Literal["fill", "core"] | None = None
    smt: bool = False
    reserve_cores: Small = 0
    reserve_threads: Small = 0
    bind: Annotated[Literal["cores", "none"] | None, Lower] = None
    memory: Annotated[MemoryPolicy, Lower] = "none"
    placement: Annotated[Literal["block", "cyclic"], Lower] = "block"
    socket: Small | None = None
    switches: Count | None = None
    oversubscribe: bool = False

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.reserve_cores and self.reserve_threads:
            raise ValueError("Slurm reserves cores or threads, not both; keep one")
        if self.reserve_threads and not self.smt:
            raise ValueError("`reserve_threads` needs `smt: true`")
        if self.socket is not None and (self.reserve_cores or self.reserve_threads):
            raise ValueError("`socket` can't go with reserved CPUs, since Slurm chooses which those are")
        return self

    def as_dict(self) -> LayoutDict:
        return cast(LayoutDict, self.model_dump())


def _off(value: Any) -> Any:
    return "off" if value is False else value  # An inventory's YAML reads off as false.


class Tuning(Model):
    summary: Text = ""
    thp: Annotated[Literal["off"] | None, BeforeValidator(_off), Lower] = None
    malloc_huge_pages: Annotated[Literal["transparent", "reserved"] | None, Lower] = None
    async_progress: bool = False
    cpu_frequency: Annotated[str, Field(pattern=r"^([a-z]*|\d+)$"), Lower] = ""
    env: Environment = {}
    profile: Annotated[str, Field(max_length=200)] = ""
    feature: Annotated[str, Field(pattern=r"^[\w.=-]*$")] = ""
    kernel_arguments: Names = []
    os_release: Line = ""

    def as_dict(self) -> TuningDict:
        return cast(TuningDict, self.model_dump())


def _bytes(value: Any) -> Any:
    """As `lfs setstripe` takes it: 4M is 4 MiB."""
    found = re.fullmatch(r"(\d{1,9}) ?([kmg])(?:i?b)?", str(value).strip().lower())
    return int(found[1]) * 1024 ** "-kmg".index(found[2]) if found else value


class Filesystem(Model):
    summary: Text = ""
    directory: Line
    type: Annotated[str, Field(pattern=r"^[\w.-]+$"), Lower]
    mount: Line = ""
    stripe_count: Annotated[int, Field(ge=-1, le=100_000)] | None = None
    stripe_size: Annotated[int, Field(gt=0, multiple_of=65536), BeforeValidator(_bytes)] | None = None

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if not re.fullmatch(r"[/$][^,:\\]*", self.directory):
            raise ValueError("`directory` must start with / or a $VARIABLE, and hold no , : or \\")
        if (self.stripe_count or self.stripe_size) and self.type != LUSTRE:
            raise ValueError("only `type: lustre` has stripes; remove them")
        self.directory, self.mount = (re.sub(r"(?<=.)/+$", "", path) for path in (self.directory, self.mount))
        return self

    def as_dict(self) -> FilesystemDict:
        return cast(FilesystemDict, self.model_dump())
