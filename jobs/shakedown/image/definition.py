"""Apptainer definitions for one ABI, and the directory of sources that they build from."""

import hashlib
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from shakedown import __version__
from shakedown.image.bases import Base, Family, bases
from shakedown.image.bundles import BuildRecipe, source_files, tree_digest
from shakedown.paths import ROOT
from shakedown.templating import render

CONTAINERS = ROOT / "containers"


def short_digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:12]


def _copy(source: Path, target: Path) -> None:
    for path in source_files(source):
        (target / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, target / path.relative_to(source))


def _source(uri: str) -> dict[str, str]:
    agent, separator, location = uri.partition("://")
    return {"agent": agent, "location": location} if separator else {"agent": "localimage", "location": uri}


@dataclass(frozen=True)
class Definition:
    base_name: str
    family: Family
    cpu: str  # What gcc's -march takes.
    recipes: dict[str, BuildRecipe]

    @property
    def base(self) -> Base:
        return bases()[self.base_name]

    @property
    def packages(self) -> list[str]:
        bundled = [package for recipe in self.recipes.values() for package in recipe.packages]
        return list(dict.fromkeys([*self.base.packages, *self.base.mpi[self.family].packages, *bundled]))

    @property
    def toolchain(self) -> list[str]:
        return [*self.base.build_packages, *self.base.mpi[self.family].build_packages]

    @property
    def build_packages(self) -> list[str]:
        bundled = [package for recipe in self.recipes.values() for package in recipe.build_packages]
        return list(dict.fromkeys([*self.toolchain, *bundled]))

    def including(self, own: Mapping[str, BuildRecipe]) -> "Definition":
        return replace(self, recipes={**self.recipes, **own})

    def _render(self, template: str, **values: object) -> str:
        return render(
            CONTAINERS / template,
            **vars(self),
            base=self.base,
            mpi=self.base.mpi[self.family],
            arch_flags="" if self.cpu == "generic" else f"-march={self.cpu}",
            **values,
        )

    def text(self, build_from: str, final_from: str) -> str:
        return self._render(
            "shakedown.def.j2",
            packages=self.packages,
            build_packages=self.build_packages,
            sources={"build": _source(build_from), "final": _source(final_from)},
            version=__version__,
        )

    def packages_text(self, source: str, packages: Sequence[str]) -> str:
        """The definition of `source` with these packages installed."""
        return self._render("packages.def.j2", source=_source(source), packages=packages)

    def own_text(self, own: Mapping[str, BuildRecipe], build_from: str, final_from: str) -> str:
        """The definition that builds only `own`, and adds it to an image that has everything else."""
        sources = {"build": _source(build_from), "final": _source(final_from)}
        return self._render("own.def.j2", own=own, bundles=[*self.recipes, *own], sources=sources)

    def digest(self, *more: str) -> str:
        """A hash of everything that goes into the image, except the distribution's updates."""
        parts = [
            self.text("", ""),
            tree_digest(CONTAINERS / "src"),
            (CONTAINERS / "finish.sh").read_text(),
            *more,
        ]
        parts += [f"{r.build} {r.source and tree_digest(Path(r.source))}" for r in self.recipes.values()]
        return short_digest(*parts)

    def write(self, directory: Path, build_from: str, final_from: str) -> Path:
        context = directory / "context"
        shutil.rmtree(context, ignore_errors=True)
        _copy(CONTAINERS / "src", context / "src")
        shutil.copy(CONTAINERS / "finish.sh", context)
        for name, recipe in self.recipes.items():
            (context / name).mkdir()
            (context / f"{name}.sh").write_text(recipe.build + "\n")
            if recipe.source:
                _copy(Path(recipe.source), context / name)
        (directory / "shakedown.def").write_text(self.text(build_from, final_from))
        return directory / "shakedown.def"
