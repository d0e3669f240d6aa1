"""One image for each ABI that a site needs, built once and cached under a hash of its inputs."""

import fcntl
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from shakedown.core.errors import InputError
from shakedown.core.integrity import sha256
from shakedown.image import bundles
from shakedown.image.apptainer import Builder
from shakedown.image.bases import choose_base, choose_image, choose_model, family_of
from shakedown.image.definition import Definition
from shakedown.image.layers import Layers
from shakedown.spec import workload
from shakedown.spec.site import Image, ImageSettings, Settings, Site, Stack

LOCK = "build.lock"  # In the cache, and held while an image is built there.


@dataclass
class Built:
    files: dict[str, str] = field(default_factory=dict)  # Each local file, and its path on the cluster.
    changed: bool = False


def define(
    name: str, stack: Stack, site: Site, wanted: ImageSettings, cache: Path
) -> tuple[Layers, dict[str, str]]:
    """How the image is built, and the bundles that it can't hold, with the reasons."""
    base_name, family = choose_base(name, stack, wanted.base), family_of(stack)
    definition = Definition(base_name, family, wanted.cpu or site.node.cpu_level or "generic", {})
    # A site file may come from a stranger, and this value goes into the build script.
    if not re.fullmatch(r"[\w.+-]+", definition.cpu):
        raise InputError(
            f"the site's node.cpu_level is {definition.cpu[:80]!r}, which is no CPU; probe again"
        )
    recipes, lacks = bundles.shipped_recipes(wanted.bundles, family, definition.base.manager)
    definition.recipes.update(recipes)
    own = {}
    for path in wanted.workloads:
        found = workload.load(Path(path))
        if not found.build:
            raise InputError(f"{path}: has no `build`, so it has no place in shakedown_image.workloads")
        recipe = bundles.own_recipe(found)
        own[recipe.name] = recipe
    return Layers(definition, own, wanted, cache), lacks


def _path_on_cluster(site: Site, digest: str) -> str:
    return f"{site.directory}/images/{digest}.sif"


def _describe(builder: Builder, file: Path, site: Site, lacks: dict[str, str]) -> Image:
    labels = {name: "" if value == "none" else value for name, value in builder.labels(file).items()}
    if labels.get("format") != "1":
        raise InputError(
            f"{file}: lacks Shakedown's labels; build it from the definition that the playbook renders"
        )
    digest = sha256(file)
    keys = ("base", "family", "mpi_version", "ucx_version", "glibc", "glibc_needed", "cpu")
    return Image.model_validate({
        **{key: labels[key] for key in keys},
        "path": _path_on_cluster(site, digest),
        "sha256": digest,
        "bundles": labels["bundles"].replace(",", " ").split(),
        "lacks": lacks,
    })  # fmt: skip


def describe(files: Sequence[Path], site: Site, cache: Path) -> dict[Path, Image]:
    """Read the labels of images that were built elsewhere."""
    builder = Builder(cache, site.container.program)
    return {file: _describe(builder, file, site, {}) for file in files}


def _choose_ready(
    name: str, site: Site, wanted: ImageSettings, offered: Mapping[Path, Image]
) -> tuple[Path, Image]:
    file = choose_image(name, site.mpi[name], site.node, offered)
    image = offered[file]
    absent = {
        bundle: f"it was built without; make the kit again with --set 'shakedown_image={{bundles: [{bundle}]}}'"
        for bundle in wanted.bundles
        if bundle not in image.bundles
    }
    return file, image.model_copy(
        update={"path": _path_on_cluster(site, image.sha256), "lacks": absent | image.lacks}
    )


def fit(site: Site, settings: Settings, cache: Path, offered: Mapping[Path, Image] | None = None) -> Built:
    """Give each of the site's MPIs an image and a model. Every mismatch is refused before anything is built.

    With `offered`, as a kit's images are, it chooses among those and builds none.
    """
    supplied = {name: Path(mpi.image) for name, mpi in settings.mpi.items() if mpi.image}
    defined = {
        name: define(name, stack, site, settings.image, cache)
        for name, stack in site.mpi.items()
        if name not in supplied and offered is None
    }
    cache.mkdir(parents=True, exist_ok=True)
    built = Built()
    with (cache / LOCK).open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for name, stack in site.mpi.items():
            if name in supplied:
                file, image = _choose_ready(
                    name, site, ImageSettings(), describe([supplied[name]], site, cache)
                )
            elif offered is not None:
                file, image = _choose_ready(name, site, settings.image, offered)
            else:
                builder, (layers, lacks) = Builder(cache, site.container.program), defined[name]
                if not (file := layers.file).exists():
                    layers.build(builder, site.node.arch)
                    built.changed = True
                image = _describe(builder, file, site, lacks)
            stack.model, stack.image = choose_model(name, stack, image), image.sha256[:12]
            site.images[stack.image] = image
            built.files[str(file)] = image.path
    return built
