"""What a kit is to hold: the inventory's variables, with the playbooks' own defaults and `--set` over them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from shakedown.core.errors import InputError, suggest
from shakedown.paths import ROOT
from shakedown.spec import yamlfile
from shakedown.spec.fields import Line
from shakedown.spec.site import ImageSettings, Site
from shakedown.spec.yamlfile import Document, Model

PROGRAMS = ("prometheus", "node_exporter", "grafana")


class Release(Model):
    """A monitoring program's archive. The fields are its inventory variables, such as grafana_version."""

    download: bool
    version: Line
    release_url: Line
    sha256: dict[str, Line]
    archive: Line = ""  # Only Grafana's has a second name.


@dataclass(frozen=True)
class KitSettings:
    cache: Path
    image: ImageSettings
    releases: dict[str, Release]


def _variables(role: str, kind: str = "defaults") -> dict[str, Any]:
    """A role's variables, as YAML gives them. `read` validates those that it uses."""
    return dict(yamlfile.read(ROOT / "playbooks/roles" / role / kind / "main.yml").data)


def _release(program: str, defaults: dict[str, Any], given: dict[str, object]) -> Release:
    """The two defaults that are templates, the address and the checksums, follow from the version."""
    version = str(given.get(f"{program}_version", defaults[f"{program}_version"]))
    known = _variables(program, "vars")[f"{program}_releases"]
    variables = defaults | {f"{program}_sha256": known.get(version, {})} | given
    fields = {
        key: variables[name] for key in Release.model_fields if (name := f"{program}_{key}") in variables
    }
    release = Document(f"--set {program}_", fields).validate(Release)
    release.release_url = release.release_url.replace(f"{{{{ {program}_version }}}}", release.version)
    return release


def _parse(assignment: str, known: Sequence[str]) -> tuple[str, object]:
    name, equals, text = (part.strip() for part in assignment.partition("="))
    if not (equals and text):
        raise InputError(
            f"--set {assignment}: has no value; write NAME=VALUE, such as grafana_download=false"
        )
    if name not in known:
        raise InputError(f"--set {name}: is no variable that a kit depends on; {suggest(name, known)}")
    try:
        return name, yaml.load(text, yaml.BaseLoader) if text[0] in "{[" else text
    except (yaml.YAMLError, RecursionError):
        raise InputError(
            f"--set {name}: {text[:80]!r} is not YAML; close its brackets, and quote it"
        ) from None


def read(site: Site | None, assignments: Sequence[str]) -> KitSettings:
    defaults = {name: value for program in PROGRAMS for name, value in _variables(program).items()}
    names = (f"{program}_{key}" for program in PROGRAMS for key in Release.model_fields)
    of_releases = [name for name in names if name in defaults]
    given = dict(
        _parse(each, ["shakedown_image", "shakedown_cache_dir", *of_releases]) for each in assignments
    )
    releases = {program: _release(program, defaults, given) for program in PROGRAMS}
    image = (site and site.image_settings) or ImageSettings(**_variables("shakedown")["shakedown_image"])
    changes = Document("--set shakedown_image", given.get("shakedown_image", {})).validate(ImageSettings)
    return KitSettings(
        Path(str(given.get("shakedown_cache_dir", "~/.cache/shakedown"))).expanduser().absolute(),
        image.model_copy(update=changes.model_dump(exclude_unset=True)),
        releases,
    )
