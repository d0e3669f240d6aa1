"""The sections that a study asks for by name. spec/sections.py lists them, and each has a module here."""

import importlib
from collections.abc import Iterator

from shakedown.core.errors import suggest
from shakedown.report.comparisons import Comparisons
from shakedown.report.dataset import Dataset
from shakedown.report.elements import Section, Text
from shakedown.report.sections.optional.base import OptionalSection
from shakedown.spec.sections import SECTION_NAMES

# This one has no module here. Every report with such data shows it, so a study that asks for it only gains a
# line that says when the data are lacking.
SCALING = "scaling"


def available() -> dict[str, OptionalSection]:
    return {
        name: importlib.import_module(f"{__name__}.{name.replace('-', '_')}").SECTION
        for name in SECTION_NAMES
        if name != SCALING
    }


def asked(dataset: Dataset) -> list[str]:
    headers = (campaign.header for campaign in dataset.campaigns.values())
    return list(dict.fromkeys(name for header in headers for name in header.get("sections", [])))


def sections(dataset: Dataset, compared: Comparisons) -> Iterator[Section]:
    """The sections asked for. A campaign with no list of sections, such as an imported one, gets those that fit."""
    wanted, known = asked(dataset), available()
    unlisted = any("sections" not in campaign.header for campaign in dataset.campaigns.values())
    for place, name in enumerate(dict.fromkeys([*wanted, *known])):
        if section := known.get(name):
            if name in wanted:
                lack = Text(f"Nothing to show: this needs {section.needs}.", quiet=True)
                yield Section(name, section.title, section.elements(dataset, compared) or [lack])
            elif unlisted and section.fits(dataset, compared):
                yield Section(name, section.title, section.elements(dataset, compared))
        elif name != SCALING:
            fault = f"The study asks for this section, but there is none such; {suggest(name, SECTION_NAMES)}"
            yield Section(f"unknown-{place}", name, [Text(fault, quiet=True)])
