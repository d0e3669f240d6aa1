"""Which image fits a host's MPI, and whether it brings its own MPI (hybrid) or has the host's bound in."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import Field

from shakedown.core.errors import InputError, suggest
from shakedown.core.levels import version_tuple
from shakedown.node.hardware import CPU_LEVELS
from shakedown.paths import ROOT
from shakedown.spec import yamlfile
from shakedown.spec.site import Image, Node, Stack
from shakedown.spec.yamlfile import Model

Family = Literal["openmpi", "mpich"]
MpiModel = Literal["hybrid", "bind"]
_ONLY_BINDS = "this base is only for binding"
_LET_IT_CHOOSE = (
    "Remove its `model` and `image`, and shakedown_image.base, so that they are chosen to fit; "
    "or name another MPI's modules"
)


class PackagedMpi(Model):
    version: str
    packages: list[str]
    build_packages: list[str]
    mpicc: str
    library_path: str = ""


class Base(Model):
    title: str
    source: str = Field(alias="from")
    release: str = ""
    manager: Literal["apt", "dnf"] = "apt"
    automatic: bool = True
    glibc: str
    ucx: str = ""
    packages: list[str]
    build_packages: list[str]
    mpi: dict[Family, PackagedMpi]


class _File(Model):
    bases: dict[str, Base]


@cache
def bases() -> dict[str, Base]:
    return yamlfile.read(ROOT / "containers/bases.yml").validate(_File).bases


def family_of(stack: Stack) -> Family:
    return "openmpi" if stack.family == "openmpi" else "mpich"


def _major_minor(version: str) -> tuple[int, ...]:
    return version_tuple(version)[:2]


def _obstacle(stack: Stack, model: MpiModel, family: str, mpi: str, ucx: str, glibc: str) -> str:
    """Why an image with this MPI, UCX and glibc can't serve the host's MPI in this model."""
    host = stack.title + (f" with UCX {stack.ucx}" if stack.ucx else "")
    if family != family_of(stack):
        return f"the host has {host}, and the image is built for the {family} ABI"
    if model == "hybrid":
        same_ucx = not stack.ucx or _major_minor(stack.ucx) == _major_minor(ucx)
        if stack.family != family or _major_minor(stack.version) != _major_minor(mpi) or not same_ucx:
            return f"the host has {host}, and the image has {family} {mpi} with UCX {ucx or 'of no fixed version'}"
        if family == "mpich" and "ucx" not in stack.transports:  # An MPICH is built for one device only.
            return f"the host has {host} without UCX, and the image's MPICH is built for UCX"
        return ""
    # Both are libmpi.so.40: a program built on Open MPI 4 runs on 5, but not the other way round.
    if family == "openmpi" and _major_minor(stack.version)[0] < _major_minor(mpi)[0]:
        return f"the host has {host}, and the image's programs are built on the later Open MPI {mpi}"
    if version_tuple(stack.glibc_needed) > version_tuple(glibc):
        return (
            f"the host's {stack.glibc_needed_by} needs glibc {stack.glibc_needed}, and the image has {glibc}"
        )
    return ""


def _models(stack: Stack) -> list[MpiModel]:
    """The models to try. An MPI under its own prefix is always bound: it differs from the distribution's."""
    return [stack.model] if stack.model else ["hybrid", "bind"] if stack.packaged else ["bind"]


def _refuse(name: str, obstacles: list[str], fix: str = _LET_IT_CHOOSE) -> InputError:
    return InputError(f"shakedown_mpi.{name}: no image fits it.\n  " + "\n  ".join(obstacles) + f"\n{fix}")


def choose_base(name: str, stack: Stack, wanted: str) -> str:
    if wanted and wanted not in bases():
        raise InputError(f"shakedown_image.base: unknown base '{wanted}'; {suggest(wanted, bases())}")
    candidates = [wanted] if wanted else [key for key, base in bases().items() if base.automatic]
    family, obstacles = family_of(stack), []
    for model in _models(stack):
        for key in candidates:
            base = bases()[key]
            obstacle = _obstacle(stack, model, family, base.mpi[family].version, base.ucx, base.glibc)
            if model == "hybrid" and not base.automatic:
                obstacle = _ONLY_BINDS
            if not obstacle:
                return key
            obstacles.append(f"{model} on {base.title}: {obstacle}")
    raise _refuse(name, obstacles)


def _image_obstacle(stack: Stack, model: MpiModel, image: Image) -> str:
    if model == "hybrid" and not bases().get(image.base, bases()["bookworm"]).automatic:
        return _ONLY_BINDS
    return _obstacle(stack, model, image.family, image.mpi_version, image.ucx_version, image.glibc)


def choose_model(name: str, stack: Stack, image: Image) -> MpiModel:
    """Choose hybrid or bind by what the image really holds, which also checks an image built elsewhere."""
    obstacles = {model: _image_obstacle(stack, model, image) for model in _models(stack)}
    for model, obstacle in obstacles.items():
        if not obstacle:
            return model
    raise _refuse(name, [f"{model}: {obstacle}" for model, obstacle in obstacles.items()])


def _cpu_obstacle(node: Node, image: Image) -> str:
    """Why the nodes can't run the image's instructions. An image built for a named CPU is not checked.

    The trial run can't find this out, since its ping-pong never reaches the instructions that the nodes lack.
    """
    levels = list(CPU_LEVELS.get(node.arch, ()))
    runnable = levels[: levels.index(node.cpu_level) + 1] if node.cpu_level in levels else levels
    if image.cpu not in runnable and any(image.cpu in known for known in CPU_LEVELS.values()):
        return f"the nodes are {node.cpu_level or node.arch}, and the image is built for {image.cpu}"
    return ""


def choose_image(name: str, stack: Stack, node: Node, offered: Mapping[Path, Image]) -> Path:
    """Choose among images that are built already. As in a build, one that brings its own MPI is preferred."""
    obstacles = []
    for model in _models(stack):
        for file, image in offered.items():
            obstacle = _cpu_obstacle(node, image) or _image_obstacle(stack, model, image)
            if not obstacle:
                return file
            obstacles.append(f"{model} on {file}: {obstacle}")
    raise _refuse(
        name,
        obstacles or ["the kit holds no image"],
        "Have one built for it: remove its `image`, or on a connected machine run `shakedown bundle --site` on "
        "the probe.json in shakedown_dir",
    )
