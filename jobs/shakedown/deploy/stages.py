"""The steps of the playbooks that take logic. Each takes plain data from Ansible, and gives plain data back.

They run in the inventory's directory, so that is where its relative paths start.
"""

import base64
import hashlib
import json
import tarfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypedDict

from shakedown.core import records
from shakedown.core.campaign import HEADER
from shakedown.core.model.plan import Plan
from shakedown.core.schema import FORMAT
from shakedown.deploy import tuning
from shakedown.image.build import fit
from shakedown.kit import manifest
from shakedown.pack import node_program
from shakedown.plan import summary
from shakedown.plan.design import design
from shakedown.plan.write import write
from shakedown.spec import catalog
from shakedown.spec.levels import Interconnect, Layout
from shakedown.spec.site import Settings, Site
from shakedown.spec.yamlfile import Document

TRIAL_SECONDS = 60


class PrepareInput(TypedDict):
    cache: str
    settings: object


class BuildInput(PrepareInput):
    site: str  # probe.json, in base64.


class PlanInput(TypedDict):
    cache: str
    site: str  # site.json, in base64.
    endpoints: str  # monitoring/endpoints.json, in base64; or empty.
    study: object


def _settings(given: PrepareInput) -> Settings:
    return Document("the inventory's shakedown_ variables", given["settings"]).validate(Settings)


def _site(given: BuildInput | PlanInput, name: str) -> Site:
    return Document(name, json.loads(base64.b64decode(given["site"]))).validate(Site)


def prepare(given: PrepareInput) -> dict[str, object]:
    """Check the inventory, and pack the code for the nodes."""
    settings, digest = _settings(given), hashlib.sha256(node_program()).hexdigest()
    program = Path(given["cache"], "programs", f"{digest[:12]}.pyz")
    if not program.exists():
        program.parent.mkdir(parents=True, exist_ok=True)
        records.replace(program, node_program())
    return {"settings": settings.as_dict(), "program": str(program), "sha256": digest}


def _trial_plan(site: Site) -> Plan:
    trial, solver = catalog.trial_workloads({})
    interconnects = catalog.interconnects(site)
    return {
        "format": FORMAT,
        "site": site.as_dict(),
        "workloads": {"trial": trial, "solver": solver},
        "interconnects": {name: interconnects[name].as_dict() for name in ("auto", "tcp")}
        | {"roce": Interconnect(transport="rc", kind="roce").as_dict()},
        "tunings": {"default": catalog.tunings(None)["default"].as_dict()},
        "layouts": {"trial": Layout(oversubscribe=True).as_dict()},
        "filesystems": {},
        "energy": False,
        "timeout": TRIAL_SECONDS,
        "timeline": "",
    }


def build(given: BuildInput) -> dict[str, object]:
    site, settings = _site(given, "probe.json"), _settings(given)
    site.image_settings = settings.image  # The probe's may be older, and a kit is made from these.
    kit = manifest.installed()
    built = fit(site, settings, Path(given["cache"]), manifest.images(kit) if kit else None)
    trial = {"settings": settings.as_dict(), "plan": _trial_plan(site)}
    return {"changed": built.changed, "files": built.files, "trial": trial}


def plan(given: PlanInput) -> dict[str, object]:
    """A study is a name, a path from the inventory, or a mapping of `study` and keys that replace its own."""
    site = _site(given, "site.json")
    site.grafana_url = json.loads(base64.b64decode(given["endpoints"]) or "{}").get("grafana") or ""
    overrides = dict(given["study"]) if isinstance(given["study"], dict) else {"study": given["study"]}
    name = str(overrides.pop("study", ""))
    planned = design(catalog.find_study(name), site, overrides)
    header, directory = write(planned, Path(given["cache"], "campaigns"), f"{site.directory}/campaigns")
    archive = directory.with_suffix(".tar")
    with tarfile.open(archive, "w") as packed:  # The header goes last, as the sign that all is there.
        for path in sorted(directory.iterdir(), key=lambda path: path.name == HEADER):
            packed.add(path, f"{directory.name}/{path.name}")
    return {
        "archive": str(archive),
        "location": header["location"],
        "summary": list(summary.summarise(header, planned)),
    }


STAGES: dict[str, Callable[[Any], dict[str, object]]] = {
    "prepare": prepare,
    "build": build,
    "plan": plan,
    "tuning": tuning.stage,
}
