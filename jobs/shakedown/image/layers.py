"""An image in the control machine's cache, built in steps so that a change repeats only the last of them.

    images/BASE-ABI-HASH/     Shakedown's programs and the bundles
        packages-HASH/        that image, or the toolchain, with the packages that the site's own programs need
        own-HASH/             that image with the site's own programs

Each directory is named for all that goes into it, and its image appears only when it is whole.
"""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from shakedown.core.errors import InputError
from shakedown.core.factors.mpi import OWN_BUNDLE
from shakedown.image.apptainer import Builder
from shakedown.image.bootstrap import bootstrap, can_bootstrap
from shakedown.image.bundles import OwnRecipe, tree_digest
from shakedown.image.definition import Definition, short_digest
from shakedown.image.mirror import apt_sources
from shakedown.spec.site import ImageSettings

SIF = "shakedown.sif"
_OTHER_WAYS = (
    "If a download failed, set https_proxy, SHAKEDOWN_APT_MIRROR or shakedown_image.source. If this machine may "
    "not build, take probe.json to one that may, and run `shakedown bundle --site probe.json` there."
)
_CHECK_PACKAGES = (
    "Check the names in each workload's build.packages. If a download failed, set https_proxy or "
    "SHAKEDOWN_APT_MIRROR."
)
_CHECK_COMMANDS = "Correct the workload's source or its build.commands, and run the playbook again."


@dataclass(frozen=True)
class Layers:
    definition: Definition  # Without the site's own programs.
    own: Mapping[str, OwnRecipe]
    wanted: ImageSettings
    cache: Path

    @cached_property
    def _directory(self) -> Path:
        digest = self.definition.digest(self.wanted.source, self.wanted.compression)
        return self.cache / "images" / f"{self.definition.base_name}-{self.definition.family}-{digest}"

    @property
    def file(self) -> Path:
        """Where the finished image is, or will be."""
        if not self.own:
            return self._directory / SIF
        return self._directory / (OWN_BUNDLE + short_digest(self.definition.own_text(self.own, "", ""))) / SIF

    @property
    def _registry(self) -> str:
        return self.wanted.source or self.definition.base.source

    def _root(self, packages: Sequence[str]) -> str:
        """What a stage starts from. With mmdebstrap, no container registry is needed."""
        release = self.definition.base.release
        if self.wanted.source or not (release and can_bootstrap()):
            return self._registry
        return str(bootstrap(self.cache / "roots", release, packages))

    def _run(self, builder: Builder, written: Path, fix: str, quickly: bool) -> None:
        name, base = self.definition.base_name, self.definition.base
        has_apt, is_ubuntu = base.manager == "apt", base.title.startswith("Ubuntu")
        mirror = apt_sources(name, with_updates=True, is_ubuntu=is_ubuntu) if has_apt else []
        try:
            builder.build(written, written.with_name(SIF), self.wanted.compression, mirror, has_apt, quickly)
        except InputError as error:
            raise InputError(f"{error}\n{fix}") from None

    def _without_own(self, builder: Builder) -> Path:
        if not (file := self._directory / SIF).exists():
            with ThreadPoolExecutor() as pool:
                roots = list(pool.map(self._root, (self.definition.toolchain, self.definition.packages)))
            self._run(builder, self.definition.write(file.parent, *roots), _OTHER_WAYS, quickly=False)
        return file

    def _with_packages(self, builder: Builder, source: str, packages: Sequence[str]) -> str:
        text = self.definition.packages_text(source, packages)
        if not (file := self._directory / f"packages-{short_digest(text)}" / SIF).exists():
            file.parent.mkdir(exist_ok=True)
            (written := file.with_name("packages.def")).write_text(text)
            self._run(builder, written, _CHECK_PACKAGES, quickly=True)
        return str(file)

    def _write_whole(self) -> Path:
        """The sources, with a definition that builds it all in one go and needs nothing from this cache."""
        written = self.definition.including(self.own).write(self.file.parent, self._registry, self._registry)
        for name, recipe in self.own.items():
            if tree_digest(written.parent / "context" / name) != recipe.source_digest:
                raise InputError(f"{recipe.source}: changed while it was being read; run the playbook again")
        return written

    def _add_own(self, builder: Builder) -> None:
        written, whole = self._write_whole().with_name("own.def"), self.definition.including(self.own)
        image = str(self._without_own(builder))
        # Also where the root lacks nothing: a build unpacks an image several times as fast as it copies a root.
        toolchain = self._with_packages(builder, self._root(whole.toolchain), whole.build_packages)
        if whole.packages != self.definition.packages:
            image = self._with_packages(builder, image, whole.packages)
        written.write_text(self.definition.own_text(self.own, toolchain, image))
        self._run(builder, written, _CHECK_COMMANDS, quickly=True)

    def build(self, builder: Builder, arch: str) -> None:
        if arch != os.uname().machine:
            raise InputError(
                f"the nodes are {arch}, and this machine is {os.uname().machine}; run this on one like them, "
                f"or build {self._write_whole()} on one and give the result as the MPI's `image`, "
                "or to `shakedown bundle --image`"
            )
        if self.own:
            self._add_own(builder)
        else:
            self._without_own(builder)
