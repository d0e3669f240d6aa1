"""The report's sections, in the order in which they are read."""

import time
from collections.abc import Iterator

from shakedown.core import formatting
from shakedown.report import monitoring, page, runs
from shakedown.report.comparisons import Comparisons
from shakedown.report.dataset import Dataset
from shakedown.report.elements import Bullets, Element, Links, PlotGrid, Section
from shakedown.report.packing import Packs
from shakedown.report.sections import (
    accounting,
    caveats,
    curves,
    findings,
    optional,
    phases,
    profiles,
    published,
    ratios,
    results,
    scaling,
    system,
    why,
)


def _lead(dataset: Dataset) -> Iterator[str]:
    headers = [campaign.header for campaign in dataset.campaigns.values()]
    yield from dict.fromkeys(header["question"] for header in headers if header.get("question"))
    every = [run for _, run in dataset.runs()]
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


def assemble(dataset: Dataset) -> str:
    compared, omissions = Comparisons(dataset), accounting.omissions(dataset)
    reasons = why.Explanations(dataset, compared)
    asked = findings.study(dataset)
    opening: list[Element] = [Bullets(list(findings.sentences(dataset, compared, asked)), "findings")]
    if warnings := list(caveats.sentences(dataset, compared, omissions, asked)):
        opening.append(Bullets(warnings, "caveats"))
    for name, campaign in dataset.campaigns.items():
        if links := monitoring.campaign_links(campaign):
            opening.append(
                Links(f"Dashboards of {name}:" if dataset.campaign_factor else "Dashboards:", links)
            )
    publications = published.of(dataset)
    special = [published.appended(each, publications) for each in optional.sections(dataset, compared)]
    groups = [each for section in special for each in section.elements if isinstance(each, PlotGrid)]
    drawn = {plot.chart.svg for group in groups for plot in group.plots}
    sections = [
        Section("findings", "Findings", opening),
        ratios.section(dataset, compared, asked.effects),
        reasons.section(),
        curves.section(dataset, drawn),
        scaling.section(dataset, optional.SCALING in optional.asked(dataset), drawn),
        phases.section(dataset),
        *special,
        profiles.section(dataset),
        results.section(dataset),
        accounting.section(omissions),
        system.section(dataset, compared.all),
    ]
    names = dict.fromkeys(campaign.header["name"] for campaign in dataset.campaigns.values())
    packs = Packs()
    return page.render(
        formatting.series(names), list(_lead(dataset)), sections, packs, runs.pack(dataset, packs)
    )
