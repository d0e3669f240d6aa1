"""A campaign's directory: written whole or not at all, and never over results."""

import copy
import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from shakedown import __version__
from shakedown.core import formatting
from shakedown.core.campaign import CONTRACT, HEADER, MANIFEST, PLAN, RECORDS, Campaign
from shakedown.core.errors import WHEN_UNWRITABLE, InputError
from shakedown.core.integrity import sha256
from shakedown.core.model.plan import Plan
from shakedown.core.model.site import SlurmDict, core_count
from shakedown.core.model.workload import PlannedWorkload, WorkloadDict
from shakedown.core.schema import FORMAT, Header, WorkloadSummary
from shakedown.core.walltime import EarlierTimes
from shakedown.pack import node_program
from shakedown.plan import energy, sbatch
from shakedown.plan.batches import in_parts, manifest_lines
from shakedown.plan.design import FIRST_REPEATS, MORE_REPEATS, MOST_REPEATS, Design
from shakedown.plan.resolve import scaling_of
from shakedown.plan.schedule import PlannedConfig, Schedule, schedule
from shakedown.spec.fields import Directory
from shakedown.spec.yamlfile import Document, Model

Arrange = Callable[[Sequence[PlannedConfig], SlurmDict, str], Schedule]


class _Location(Model):
    location: Directory


def adopt_inputs(workloads: Iterable[WorkloadDict]) -> dict[str, Path]:
    """Point them at copies of the input files that lie beside their own, and say which to copy."""
    files = {}
    for workload in workloads:
        for source in workload["inputs"].values():
            if source["path"].startswith("local:"):
                original = Path(source["path"].removeprefix("local:"))
                source["path"] = f"files/{sha256(original)[:16]}"
                files[source["path"]] = original
    return files


def _one_node_of(design: Design, workload: PlannedWorkload) -> str | None:
    """One node uses no network, so a study of networks lists that run apart, under another name."""

    def configs(name: str) -> list[PlannedConfig]:
        return [each for each in design.configs if each.workload == name]

    if all(
        each.shape.nodes == 1 and "interconnect" not in each.factors for each in configs(workload["name"])
    ):
        for name, other in design.plan["workloads"].items():
            is_same_problem = other == {**workload, "name": name, "timeout": other["timeout"]}
            if is_same_problem and min((each.shape.nodes for each in configs(name)), default=0) > 1:
                return name
    return None


def _describe_workload(design: Design, workload: PlannedWorkload) -> WorkloadSummary:
    described: WorkloadSummary = {
        "summary": workload["summary"],
        "kind": workload["kind"],
        "stands_for": workload["stands_for"],
        "scaling": scaling_of(workload),
        "primary": energy.primary(design.plan, workload),
        "traffic": workload["traffic"] and workload["mpi"],
    }
    if workload["name"] in design.shares:
        described["share"] = design.shares[workload["name"]]
    if whole := _one_node_of(design, workload):
        described["one_node_of"] = whole
    return described


def _sections(design: Design) -> list[str]:
    return list(
        dict.fromkeys(
            [*["mix"] * bool(design.shares), *["energy"] * design.plan["energy"], *design.study.sections]
        )
    )


def _costs(design: Design) -> dict[str, float]:
    costs = dict.fromkeys((config.workload for config in design.configs), 0.0)
    for config in design.configs:
        costs[config.workload] += config.repeats * config.node_hours
    return {name: round(cost, 4) for name, cost in costs.items()}


def _header(design: Design, campaign_id: str, location: str, made: Schedule) -> Header:
    study, site = design.study, design.plan["site"]
    nodelist = "" if design.fleet else study.nodelist  # Each group has its own.
    notes, most = design.notes, site["slurm"]["max_submit"]
    if most and sum(array.blocks for array in made.arrays) > most:
        whose = site["slurm"]["limited_by"].get("submit", "Slurm")
        advice = "sbatch would refuse some of these; `shakedown submit` queues them as there is room"
        notes = [*notes, f"You may queue {formatting.count(most, 'job')} under {whose}, so {advice}."]
    header: Header = {
        "format": FORMAT,
        "id": campaign_id,
        "name": study.name,
        "version": __version__,
        "location": location,
        "question": study.question,
        "factors": design.factors,
        "baseline": design.baseline,
        "margin": study.margin,
        "sections": _sections(design),
        "workloads": {
            name: _describe_workload(design, each) for name, each in design.plan["workloads"].items()
        },
        "system": {
            "name": site["name"],
            "nodes": site["slurm"]["nodes"],
            "cores_per_node": core_count(site["node"]),
            "cpu": site["node"]["cpu"],
            "slurm": site["slurm"]["version"],
            "lab": site["lab"],
        },
        "skipped": design.skipped,
        "notes": notes,
        "nodelist": nodelist,
        "arrays": [sbatch.describe(array, campaign_id, site, bool(nodelist)) for array in made.arrays],
        "runs": len(made.runs),
        "node_hours": round(made.node_hours, 4),
        "costs": _costs(design),
        "sources": {
            name: {"path": str(path), "sha256": sha256(path)} for name, path in design.sources.items()
        },
    }
    if site["grafana_url"]:
        header["system"]["grafana_url"] = site["grafana_url"]
    if study.repeats == "auto":
        header["adaptive"] = {
            "first": FIRST_REPEATS,
            "step": MORE_REPEATS,
            "most": MOST_REPEATS,
            "waves": 1,
            "budget": study.budget or 0,
        }
    if design.search:
        header["search"] = design.search
    if design.fleet:
        header["fleet"] = design.fleet
    if study.retest:
        header["retest"] = {"budget": study.budget or 0}
    return header


def _is_there(out: Path, campaign_id: str) -> bool:
    if (out / HEADER).exists() and Campaign(out).header["id"] == campaign_id:
        return True
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        held = "another campaign, whose results are kept" if (out / HEADER).exists() else "other files"
        raise InputError(f"{out}: already holds {held}; give --out a new directory")
    return False


def _with_earlier_times(design: Design, earlier: EarlierTimes) -> Design:
    if not earlier:
        return design
    found = ((config, earlier.seconds(config.workload, config.factors)) for config in design.configs)
    configs = [
        replace(config, seconds=seconds, measured=True) if seconds else config for config, seconds in found
    ]
    count = sum(config.measured for config in configs)
    note = (
        f"The jobs' time limits go by earlier runs of {formatting.count(count, 'configuration')}, "
        "in the campaigns beside this one."
    )
    return replace(design, configs=configs, notes=[*design.notes, note] if count else design.notes)


def _fill(
    directory: Path, header: Header, plan: Plan, made: Schedule, design: Design, inputs: dict[str, Path]
) -> None:
    for name in (RECORDS, "slurm"):
        (directory / name).mkdir(parents=True)
    (directory / PLAN).write_text(json.dumps(plan, indent=1) + "\n")
    (directory / MANIFEST).write_bytes(manifest_lines(made.runs))
    (directory / "runner.pyz").write_bytes(node_program())
    copies = {"study.yml": design.document.source} | ({CONTRACT: design.contract} if design.contract else {})
    for name, content in copies.items():
        (directory / name).write_bytes(content)
    header["digests"] = {name: sha256(directory / name) for name in (PLAN, *copies)}
    (directory / HEADER).write_text(json.dumps(header, indent=1) + "\n")
    for array in made.arrays:
        sbatch.write(directory, array, header["id"], plan["site"], header["location"], header["nodelist"])
    for name, original in inputs.items():
        (directory / "inputs" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(original, directory / "inputs" / name)


def _move(partial: Path, out: Path) -> None:
    """If `out` exists it is empty, and perhaps somebody's working directory. It is filled, or left empty."""
    if not out.exists():
        partial.rename(out)
        return
    names = sorted(os.listdir(partial), key=HEADER.__eq__)
    try:
        for name in names:
            shutil.move(partial / name, out)
    except BaseException:
        for path in (out / name for name in names):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        raise


def earlier_runs(design: Design, directory: Path) -> EarlierTimes:
    plan = copy.deepcopy(design.plan)
    adopt_inputs(plan["workloads"].values())
    return EarlierTimes(plan, directory)


def write(
    design: Design, out: Path, under: str | None = None, arrange: Arrange | None = None
) -> tuple[Header, Path]:
    """With `under`, the campaign is to run in a directory of that one on the cluster, and is written to a
    directory of `out`; both are named by its id."""
    plan = copy.deepcopy(design.plan)
    files = adopt_inputs(plan["workloads"].values())
    place = under or os.path.abspath(out)
    Document("--out", {"location": place}).validate(_Location)
    content = json.dumps([design.study.model_dump(), plan, place, __version__]).encode()
    content += node_program() + design.contract
    slug = re.sub(r"[^A-Za-z0-9]+", "-", design.study.name).strip("-").lower() or "study"
    campaign_id = f"{slug}-{hashlib.sha256(content).hexdigest()[:8]}"
    out, location = (out / campaign_id, f"{under}/{campaign_id}") if under else (out, place)

    design = _with_earlier_times(design, EarlierTimes(plan, out.parent))
    arrange = arrange or (in_parts if design.search else schedule)
    made = arrange(design.configs, plan["site"]["slurm"], design.study.seed or campaign_id)
    if design.study.budget and made.node_hours > design.study.budget:
        raise design.document.error(
            ("budget",),
            f"it needs about {formatting.number(made.node_hours, 3)} node-hours, "
            f"and its budget is {design.study.budget:g}; "
            "raise that, or drop levels or repeats",
        )
    if _is_there(out, campaign_id):
        return Campaign(out).header, out
    header = _header(design, campaign_id, location, made)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".plan.", dir=out.parent) as scratch:
            partial = Path(scratch, "campaign")
            _fill(partial, header, plan, made, design, files)
            _move(partial, out)
    except OSError as error:
        raise InputError(f"{out}: can't be written ({error.strerror}); {WHEN_UNWRITABLE}") from None
    return header, out
