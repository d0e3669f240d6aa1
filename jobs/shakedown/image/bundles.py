"""What an image can hold beside Shakedown's own programs: shipped bundles, and users' source directories."""

import hashlib
from pathlib import Path

from shakedown.core.errors import InputError, suggest
from shakedown.core.factors.mpi import OWN_BUNDLE
from shakedown.paths import ROOT
from shakedown.spec import yamlfile
from shakedown.spec.workload import Workload
from shakedown.spec.yamlfile import Model

DIRECTORY = ROOT / "containers/bundles"
MOST_SOURCE_FILES = 20_000
_LEFT_OUT = {".git", "build", "__pycache__"}


class BuildRecipe(Model):
    packages: list[str] = []
    build_packages: list[str] = []
    programs: list[str] = []  # Of its packages, to put beside Shakedown's own.
    # A script for the build stage. It runs in a copy of `source`, with $MPICC, $MPI_FAMILY and $ARCH set,
    # and installs under $PREFIX.
    build: str = ""
    source: str = ""


class OwnRecipe(BuildRecipe):
    """A workload's `build`. It is named for its inputs, so that an image with an older version of it doesn't
    pass for this one."""

    name: str
    source_digest: str


class Bundle(Model):
    summary: str
    openmpi: BuildRecipe | None = None
    mpich: BuildRecipe | None = None


def source_files(directory: Path) -> list[Path]:
    files = []
    for path in directory.rglob("*"):
        if path.is_file() and _LEFT_OUT.isdisjoint(path.relative_to(directory).parts[:-1]):
            files.append(path)
            if len(files) > MOST_SOURCE_FILES:
                raise InputError(f"{directory}: holds over {MOST_SOURCE_FILES:,} files; name only the source")
    return sorted(files)


def tree_digest(directory: Path) -> str:
    digest = hashlib.sha256()
    for path in source_files(directory):
        digest.update(bytes(path.relative_to(directory)) + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def own_recipe(workload: Workload) -> OwnRecipe:
    assert workload.build
    build = workload.build
    digest = tree_digest(Path(build.source))
    inputs = repr((build.commands, build.packages, digest))
    return OwnRecipe(
        name=OWN_BUNDLE + hashlib.sha256(inputs.encode()).hexdigest()[:12],
        source_digest=digest,
        packages=build.packages,
        build_packages=build.packages,
        build="\n".join(build.commands),
        source=build.source,
    )


def own_bundle_name(workload: Workload) -> str:
    return own_recipe(workload).name


def shipped_recipes(
    names: list[str], family: str, manager: str
) -> tuple[dict[str, BuildRecipe], dict[str, str]]:
    """The recipes, and why the other bundles can't be had."""
    files = {path.stem: path for path in DIRECTORY.glob("*.yml")}
    recipes, lacks = {}, {}
    for name in sorted(set(names)):
        if name not in files:
            raise InputError(f"shakedown_image.bundles: unknown bundle '{name}'; {suggest(name, files)}")
        recipe: BuildRecipe | None = getattr(yamlfile.read(files[name]).validate(Bundle), family)
        if manager != "apt":
            lacks[name] = "it is made of Debian's packages, and this image has another base"
        elif recipe is None:
            lacks[name] = f"there is no build of it for the {family} ABI"
        else:
            recipes[name] = recipe.model_copy(
                update={"source": recipe.source and str(DIRECTORY / recipe.source)}
            )
    return recipes, lacks
