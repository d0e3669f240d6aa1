"""The report's sections, in the order in which they are read."""

import time
from collections.abc import Iterator

from shakedown.report import page, runs, studies, words
from shakedown.report.blocks import Bullets, Section
from shakedown.report.comparisons import Comparisons
from shakedown.report.material import Material
from shakedown.report.packing import Packs
from shakedown.report.sections import (
    accounting,
    caveats,
    curves,
    findings,
    phases,
    profiles,
    ratios,
    results,
    scaling,
    system,
)


def _lead(material: Material) -> Iterator[str]:
    headers = [campaign.header for campaign in material.campaigns.values()]
    yield from dict.fromkeys(header["question"] for header in headers if header.get("question"))
    every = [run for _, run in material.runs()]
    workloads = {run["workload"] for run in every}
    line = f"{words.count(len(every), 'run')} of {words.count(len(workloads), 'workload')}"
    if systems := dict.fromkeys(
        str(name) for header in headers if (name := header.get("system", {}).get("name"))
    ):
        line += f" on {words.series(systems)}"
    if starts := [run["started"] for run in every if "started" in run]:
        days = (time.strftime("%Y-%m-%d", time.gmtime(pick(starts))) for pick in (min, max))
        line += f", {' to '.join(dict.fromkeys(days))}"
    yield line


def assemble(material: Material) -> str:
    made, gaps = Comparisons(material), accounting.gaps(material)
    opening = [Bullets(list(findings.sentences(material, made)), "findings")]
    if warnings := list(caveats.sentences(material, made, gaps)):
        opening.append(Bullets(warnings, "caveats"))
    sections = [
        Section("findings", "Findings", opening),
        ratios.section(material, made),
        curves.section(material),
        scaling.section(material, studies.SCALING in studies.asked(material)),
        phases.section(material),
        *studies.sections(material, made),
        profiles.section(material),
        results.section(material),
        accounting.section(gaps),
        system.section(material, made.all),
    ]
    names = dict.fromkeys(campaign.header["name"] for campaign in material.campaigns.values())
    packs = Packs()
    return page.render(
        words.series(names), list(_lead(material)), sections, packs, runs.pack(material, packs)
    )
