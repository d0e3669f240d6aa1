"""The job script of an array."""

import os
import re
from pathlib import Path

from shakedown.core import hostlist, slurm
from shakedown.core.model.site import SiteDict, SlurmDict
from shakedown.core.schema import JobArray
from shakedown.plan.schedule import Array
from shakedown.templating import render

TEMPLATE = Path(__file__).with_name("array.sbatch.j2")


def directive(option: str) -> str:
    """sbatch splits a directive at spaces and ends it at #, unless in quotes, where a backslash escapes."""
    name, equals, value = option.partition("=")
    if re.fullmatch(r"[\w./:,%+@\[\]-]*", value):
        return option
    escaped = re.sub(r'(["\\])', r"\\\1", value)
    return f'{name}{equals}"{escaped}"'


def describe(array: Array, campaign_id: str, site: SiteDict, pinned: bool) -> JobArray:
    """Its entry in the campaign's header."""
    entry: JobArray = {
        "file": f"b{array.first:05}-{array.shape.nodes}n.sbatch",
        "job_name": f"{campaign_id}.{array.first}",
        "first": array.first,
        "blocks": array.blocks,
        "nodes": array.shape.nodes,
        "minutes": array.minutes,
        "throttle": 1 if pinned or array.shape.group or array.contends else site["slurm"]["throttle"],
        "node_hours": round(array.node_hours, 4),
    }
    if array.shape.hosts:
        entry["nodelist"] = hostlist.fold(array.shape.hosts)
    return entry


def with_features(settings: SlurmDict, features: tuple[str, ...]) -> SlurmDict:
    if not features:
        return settings
    constraint = settings["options"].get("constraint", "")
    wanted = [f"({constraint})" if "|" in constraint else constraint, *features]
    return settings | {"options": settings["options"] | {"constraint": "&".join(filter(None, wanted))}}


def script(array: Array, campaign_id: str, site: SiteDict, location: str, nodelist: str) -> str:
    entry = describe(array, campaign_id, site, bool(nodelist))
    settings = with_features(site["slurm"], array.shape.features)
    options = [
        f"--job-name={entry['job_name']}",
        f"--array=0-{array.blocks - 1}%{entry['throttle']}",
        f"--nodes={array.shape.nodes}",
        f"--time={array.minutes}",
        *slurm.job_options(settings),
        *slurm.share(site, array.shape.options),
        *array.shape.options,
        *([f"--nodelist={','.join(hostlist.expand(nodelist)[: array.shape.nodes])}"] if nodelist else []),
        *([f"--nodelist={entry['nodelist']}"] if "nodelist" in entry else []),
        f"--chdir={location}",
        "--output=slurm/%A_%a.out",
        "--open-mode=append",
    ]
    values = {"array": array, "id": campaign_id, "location": location, "python": site["python"]}
    return render(TEMPLATE, options=map(directive, options), **values)


def write(
    directory: Path, array: Array, campaign_id: str, site: SiteDict, location: str, nodelist: str
) -> None:
    text = script(array, campaign_id, site, location, nodelist)
    (directory / describe(array, campaign_id, site, False)["file"]).write_bytes(os.fsencode(text))
