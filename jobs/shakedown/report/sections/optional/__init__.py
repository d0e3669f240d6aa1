"""The sections that a study asks for by name, in its `sections`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from shakedown.core.errors import suggest
from shakedown.report.comparisons import Comparisons
from shakedown.report.dataset import Dataset
from shakedown.report.elements import Element, Section, Text
from shakedown.report.sections.optional import balance, interconnects, messaging, per_node, tables


@dataclass(frozen=True)
class Study:
    title: str
    elements: Callable[[Dataset, Comparisons], list[Element]]  # Empty if the data are lacking.
    needs: str
    fits: Callable[[Dataset, Comparisons], bool] = lambda *_: True  # Whether to show it unasked.


STUDIES = {
    "per-node": Study(
        "Performance per node",
        per_node.elements,
        "a time or a rate from runs whose node count is known",
        lambda _, compared: compared.uneven,
    ),
    "overlap": Study(
        "Overlap", messaging.overlap, "the times comm, work and both, as the overlap workload gives"
    ),
    "protocol-switch": Study(
        "Protocol switch",
        messaging.protocol_switch,
        "a point-to-point latency or bandwidth over message size, as pingpong gives",
    ),
    "balance": Study(
        "Balance", balance.elements, "runs of peak-flops with stream or pingpong, or of memory-latency"
    ),
    "messaging": Study("Messaging", messaging.patterns, "runs of random messaging or the bucket brigade"),
    "ratios": Study(
        "Table of ratios",
        tables.ratios,
        "HPCC or a micro-benchmark at two levels of a factor",
        lambda dataset, _: any(map(tables.is_hpcc, dataset.workloads)),
    ),
    "improvements": Study(
        "Improvements",
        tables.improvements,
        "an application at two levels of a factor",
        lambda _, compared: any(each.metric == "time" for each in compared.timed),
    ),
    "interconnects": Study(
        "Interconnects", interconnects.elements, "results at two levels of the factor interconnect or mpi"
    ),
}
SCALING = (
    "scaling"  # Every report has it when there are data, so asking for it only adds the line on their lack.
)
NAMES = (*STUDIES, SCALING)


def asked(dataset: Dataset) -> list[str]:
    headers = (campaign.header for campaign in dataset.campaigns.values())
    return list(dict.fromkeys(name for header in headers for name in header.get("sections", [])))


def sections(dataset: Dataset, compared: Comparisons) -> Iterator[Section]:
    """A campaign that has no list of sections, as an imported one hasn't, gets those that fit."""
    wanted = asked(dataset)
    unlisted = any("sections" not in campaign.header for campaign in dataset.campaigns.values())
    for place, name in enumerate(dict.fromkeys([*wanted, *STUDIES])):
        if study := STUDIES.get(name):
            if name in wanted:
                lack = Text(f"Nothing to show: this needs {study.needs}.", quiet=True)
                yield Section(name, study.title, study.elements(dataset, compared) or [lack])
            elif unlisted and study.fits(dataset, compared):
                yield Section(name, study.title, study.elements(dataset, compared))
        elif name != SCALING:
            fault = Text(
                f"The study asks for this section, but there is none such; {suggest(name, NAMES)}", quiet=True
            )
            yield Section(f"unknown-{place}", name, [fault])
