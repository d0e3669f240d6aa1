"""The report's sections, in the order in which they are read."""

import time
from collections.abc import Iterator

from shakedown.core import formatting
from shakedown.report import monitoring, page, runs
from shakedown.report.comparisons import Comparisons
from shakedown.report.dataset import Material
from shakedown.report.elements import Block, Bullets, Figures, Links, Section
from shakedown.report.packing import Packs
from shakedown.report.sections import (
    accounting,
    caveats,
    curves,
    findings,
    optional,
    phases,
    profiles,
    ratios,
    results,
    scaling,
    system,
    why,
)


def _lead(material: Material) -> Iterator[str]:
    headers = [campaign.header for campaign in material.campaigns.values()]
    yield from dict.fromkeys(header["question"] for header in headers if header.get("question"))
    every = [run for _, run in material.runs()]
    workloads = {run["workload"] for run in every}
    line = f"{formatting.count(len(every), 'run')} of {formatting.count(len(workloads), 'workload')}"
    if systems := dict.fromkeys(
        str(name) for header in headers if (name := header.get("system", {}).get("name"))
    ):
        line += f" on {formatting.series(systems)}"
    if starts := [run["started"] for run in every if "started" in run]:
        days = (time.strftime("%Y-%m-%d", time.gmtime(pick(starts))) for pick in (min, max))
        line += f", {' to '.join(dict.fromkeys(days))}"
    yield line


def assemble(material: Material) -> str:
    made, gaps = Comparisons(material), accounting.gaps(material)
    reasons = why.Reasons(material, made)
    opening: list[Block] = [Bullets([*findings.sentences(material, made), *reasons.findings()], "findings")]
    if warnings := list(caveats.sentences(material, made, gaps)):
        opening.append(Bullets(warnings, "caveats"))
    for name, campaign in material.campaigns.items():
        if links := monitoring.campaign_links(campaign):
            opening.append(
                Links(f"Dashboards of {name}:" if material.campaign_factor else "Dashboards:", links)
            )
    special = list(optional.sections(material, made))
    groups = [block for section in special for block in section.blocks if isinstance(block, Figures)]
    drawn = {figure.chart.svg for group in groups for figure in group.figures}
    sections = [
        Section("findings", "Findings", opening),
        ratios.section(material, made),
        reasons.section(),
        curves.section(material, drawn),
        scaling.section(material, optional.SCALING in optional.asked(material), drawn),
        phases.section(material),
        *special,
        profiles.section(material),
        results.section(material),
        accounting.section(gaps),
        system.section(material, made.all),
    ]
    names = dict.fromkeys(campaign.header["name"] for campaign in material.campaigns.values())
    packs = Packs()
    return page.render(
        formatting.series(names), list(_lead(material)), sections, packs, runs.pack(material, packs)
    )
