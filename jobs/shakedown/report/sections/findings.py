"""The answer in plain sentences: those of `shakedown findings`."""

import re
from collections.abc import Iterator

from shakedown import findings
from shakedown.analysis.groups import CAMPAIGN
from shakedown.findings import formats, subject
from shakedown.report.comparisons import Comparisons
from shakedown.report.dataset import Dataset


def study(dataset: Dataset) -> subject.Subject:
    """Several campaigns are each set against the first, as in the charts."""
    by = CAMPAIGN if dataset.campaign_factor == CAMPAIGN else None
    return subject.study(list(dataset.campaigns.values()), by)


def emphasized(sentence: str) -> tuple[str, str]:
    """Its claim, and the figures or the advice after that."""
    claim, *rest = re.split(r" (?=\()|(?<=[;:]) |(?<=,) (?=though|since)", sentence, maxsplit=1)
    return claim, "".join(rest)


def sentences(dataset: Dataset, compared: Comparisons, asked: subject.Subject) -> Iterator[tuple[str, str]]:
    if not any(run["status"] == "ok" for _, run in dataset.runs()):
        yield "There are no results yet.", "No run has finished with the status ok."
        return
    if not (asked.effects or asked.mix):
        if not compared.timed:
            why = "No two configurations of a workload have timed results for the same problem and scale."
            yield "There is nothing to compare.", why
        return
    found = findings.of(asked)
    yield from map(emphasized, found.sentences)
    if found.advice:
        claim, rest = emphasized(found.advice)
        command = formats.script_command(dataset.campaigns.values(), found)
        script = f"For its job script: `{command}`" * bool(command)
        tuning = formats.tuning_advice(dataset.campaigns.values(), found)
        yield claim, f"{rest} {script}{'. ' * bool(tuning)}{tuning}".strip()
