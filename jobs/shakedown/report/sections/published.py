"""The figures of the published studies that the shipped ones follow, for those studies' own sections."""

from collections.abc import Iterator
from dataclasses import replace

from shakedown.paths import ROOT
from shakedown.report.dataset import Dataset
from shakedown.report.elements import Element, Heading, Section, Table, Text
from shakedown.spec import yamlfile
from shakedown.spec.sections import SectionName
from shakedown.spec.yamlfile import Model

DIRECTORY = ROOT / "docs/published"


class PublishedTable(Model):
    section: SectionName
    title: str
    note: str = ""
    labels: int = 1  # How many columns are words.
    columns: list[str]
    rows: list[list[str]]  # As printed.


class Publication(Model):
    credit: str
    machine: str
    tables: list[PublishedTable]


def of(dataset: Dataset) -> list[Publication]:
    """By the studies' names."""
    names = {campaign.header["name"] for campaign in dataset.campaigns.values()}
    files = (path for path in sorted(DIRECTORY.glob("*.yml")) if path.stem in names)
    return [yamlfile.read(path).validate(Publication) for path in files]


def _elements(publication: Publication, section: str) -> Iterator[Element]:
    if tables := [each for each in publication.tables if each.section == section]:
        yield Heading("Published figures, from another machine")
        yield Text(
            f"Published by {publication.credit}, and measured on {publication.machine}, with the original codes. "
            "They show what that study found. They are not what to expect of this system, or of Shakedown's "
            "proxies and micro-benchmarks."
        )
    for each in tables:
        credit = {"published by": publication.credit, "measured on": publication.machine}
        data = [dict(zip(each.columns, row, strict=True)) | credit for row in each.rows]
        yield Table(f"Published: {each.title}", each.columns, each.rows, each.labels, data, each.note)


def appended(section: Section, publications: list[Publication]) -> Section:
    added = (element for each in publications for element in _elements(each, section.name))
    return replace(section, elements=[*section.elements, *added])
