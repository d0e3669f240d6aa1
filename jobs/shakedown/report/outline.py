"""The report's sections, in the order in which they are read."""

import time
from collections.abc import Iterator

from shakedown.report import comparisons, page, runs, words
from shakedown.report.blocks import Bullets, Section
from shakedown.report.material import Material
from shakedown.report.packing import Packs
from shakedown.report.sections import (
    accounting,
    caveats,
    curves,
    findings,
    phases,
    ratios,
    results,
    scaling,
    system,
)


def _lead(material: Material) -> Iterator[str]:
    headers = [campaign.header for campaign in material.campaigns.values()]
    yield from dict.fromkeys(header["question"] for header in headers if header.get("question"))
    every = [run for _, run in material.runs()]
    line = f"{words.count(len(every), 'run')} of {words.count(len({run['workload'] for run in every}), 'workload')}"
    if systems := dict.fromkeys(
        str(name) for header in headers if (name := header.get("system", {}).get("name"))
    ):
        line += f" on {words.series(systems)}"
    if starts := [run["started"] for run in every if "started" in run]:
        days = (time.strftime("%Y-%m-%d", time.gmtime(pick(starts))) for pick in (min, max))
        line += f", {' to '.join(dict.fromkeys(days))}"
    yield line


def assemble(material: Material) -> str:
    made, gaps = comparisons.make(material), accounting.gaps(material)
    asked = {name for campaign in material.campaigns.values() for name in campaign.header.get("sections", [])}
    opening = [Bullets(list(findings.sentences(material, made)), "findings")]
    if warnings := list(caveats.sentences(material, made, gaps)):
        opening.append(Bullets(warnings, "caveats"))
    sections = [
        Section("findings", "Findings", opening),
        ratios.section(material, made),
        curves.section(material),
        scaling.section(material, "scaling" in asked),
        phases.section(material),
        results.section(material),
        accounting.section(gaps),
        system.section(material, made),
    ]
    names = dict.fromkeys(campaign.header["name"] for campaign in material.campaigns.values())
    packs = Packs()
    return page.render(
        words.series(names), list(_lead(material)), sections, packs, runs.pack(material, packs)
    )
