"""One image for each ABI that a site needs, built once and cached under a hash of its inputs."""

import fcntl
import os
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from shakedown.core.errors import InputError
from shakedown.core.integrity import sha256
from shakedown.image import bundles
from shakedown.image.apptainer import Builder
from shakedown.image.bases import choose_base, choose_image, choose_model, family_of
from shakedown.image.bootstrap import bootstrap, can_bootstrap
from shakedown.image.definition import Definition
from shakedown.image.mirror import apt_sources
from shakedown.spec import workload
from shakedown.spec.site import Image, ImageSettings, Settings, Site, Stack


@dataclass
class Built:
    files: dict[str, str] = field(default_factory=dict)  # Each local file, and its path on the cluster.
    changed: bool = False


def define(name: str, stack: Stack, site: Site, wanted: ImageSettings) -> tuple[Definition, dict[str, str]]:
    """The image's definition, and the bundles that it can't hold, with the reasons."""
    base_name, family = choose_base(name, stack, wanted.base), family_of(stack)
    definition = Definition(base_name, family, wanted.cpu or site.node.cpu_level or "generic", {})
    # A site file may come from a stranger, and this value goes into the build script.
    if not re.fullmatch(r"[\w.+-]+", definition.cpu):
        raise InputError(
            f"the site's node.cpu_level is {definition.cpu[:80]!r}, which is no CPU; probe again"
        )
    recipes, lacks = bundles.shipped_recipes(wanted.bundles, family, definition.base.manager)
    definition.recipes.update(recipes)
    for path in wanted.workloads:
        own = workload.load(Path(path))
        if not own.build:
            raise InputError(f"{path}: has no `build`, so it has no place in shakedown_image.workloads")
        definition.recipes[bundles.own_bundle_name(own)] = bundles.own_recipe(own)
    return definition, lacks


def _sources(definition: Definition, wanted: ImageSettings, cache: Path) -> list[str]:
    """The bases of the build stage and the final stage. With mmdebstrap, no container registry is needed."""
    base = definition.base
    if wanted.source or not (base.release and can_bootstrap()):
        return [wanted.source or base.source] * 2
    with ThreadPoolExecutor() as pool:
        lists = (definition.toolchain, definition.packages)
        return list(pool.map(lambda packages: str(bootstrap(cache / "roots", base.release, packages)), lists))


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


def _build(
    builder: Builder, definition: Definition, site: Site, wanted: ImageSettings, cache: Path
) -> tuple[Path, bool]:
    stem = (
        f"{definition.base_name}-{definition.family}-{definition.digest(wanted.source, wanted.compression)}"
    )
    file = cache / "images" / stem / "shakedown.sif"
    if file.exists():
        return file, False
    file.parent.mkdir(parents=True, exist_ok=True)
    if site.node.arch != os.uname().machine:
        definition.write(file.parent, *[wanted.source or definition.base.source] * 2)
        raise InputError(
            f"the nodes are {site.node.arch}, and this machine is {os.uname().machine}; run this on one "
            f"like them, or build {file.parent}/shakedown.def on one and give the result as the MPI's `image`, "
            "or to `shakedown bundle --image`"
        )
    has_apt = definition.base.manager == "apt"
    is_ubuntu = definition.base.title.startswith("Ubuntu")
    mirror = apt_sources(definition.base_name, with_updates=True, is_ubuntu=is_ubuntu) if has_apt else []
    written = definition.write(file.parent, *_sources(definition, wanted, cache))
    builder.build(written, file, wanted.compression, mirror, brings_fakeroot=has_apt)
    return file, True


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
        name: define(name, stack, site, settings.image)
        for name, stack in site.mpi.items()
        if name not in supplied and offered is None
    }
    cache.mkdir(parents=True, exist_ok=True)
    built = Built()
    with (cache / "build.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for name, stack in site.mpi.items():
            if name in supplied:
                file, image = _choose_ready(
                    name, site, ImageSettings(), describe([supplied[name]], site, cache)
                )
            elif offered is not None:
                file, image = _choose_ready(name, site, settings.image, offered)
            else:
                builder, (definition, lacks) = Builder(cache, site.container.program), defined[name]
                file, fresh = _build(builder, definition, site, settings.image, cache)
                image = _describe(builder, file, site, lacks)
                built.changed |= fresh
            stack.model, stack.image = choose_model(name, stack, image), image.sha256[:12]
            site.images[stack.image] = image
            built.files[str(file)] = image.path
    return built
