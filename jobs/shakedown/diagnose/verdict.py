"""Which node, port or link is slow, or that none is."""

from __future__ import annotations

from collections.abc import Iterator

from shakedown.core import formatting, terminal
from shakedown.core.campaign import Campaign
from shakedown.core.hostlist import fold
from shakedown.diagnose import references
from shakedown.outliers import formats, peers
from shakedown.outliers.contract import Contract
from shakedown.outliers.detection import examine
from shakedown.outliers.findings import Diagnosis, Finding
from shakedown.outliers.reading import gather


def judge(campaign: Campaign, margin: float) -> Diagnosis:
    fleet = gather(campaign)
    return examine(
        campaign, fleet, Contract(), margin, derived=list(references.limits(campaign, fleet, margin))
    )


def _culprit(finding: Finding) -> str:
    ports = dict.fromkeys(reason.facts["port"] for reason in finding.reasons if "port" in reason.facts)
    where = f" ({formatting.plural(len(ports), 'port')} {formatting.series(ports)})" if ports else ""
    return f"{'nodes' if finding.kind == 'group' else finding.kind} {finding.name}{where}"


def _conclusion(diagnosis: Diagnosis) -> Iterator[str]:
    findings = diagnosis.findings
    named = [_culprit(each) for each in findings if each.is_bad and each.kind != "untested"]
    doubtful, untested = (
        {n for f in findings if f.kind == kind for n in f.nodes} for kind in ("suspect", "untested")
    )
    unjudged = [
        f"{metric}"
        for metric in diagnosis.values
        if peers.is_comparable(metric) and not metric.is_best_link
        if str(metric) not in diagnosis.losses and metric not in diagnosis.limits
    ]
    if named:
        yield f"At fault: {formatting.series(named, 8)}."
    elif doubtful:
        yield f"Nothing is slow for certain, but {fold(doubtful)} may be; run this again to see."
    elif untested or unjudged:
        yield "Nothing that could be judged is slow."
    else:
        yield "No node, port or link is slow. Look at the job itself: its binding, its files, or its own imbalance."
    if untested:
        yield f"Not fully tested: {fold(untested)}."
    if unjudged:
        yield (
            f"Not judged, for want of like nodes or an earlier campaign: {formatting.series(unjudged)}. "
            "Add nodes that are known to be sound with --nodelist."
        )


def page(campaign: Campaign, diagnosis: Diagnosis) -> str:
    ending = (line for text in _conclusion(diagnosis) for line in terminal.paragraph(text))
    kept = f"Every value: shakedown outliers {campaign.directory.name} --format csv"
    return "\n".join([formats.as_table(diagnosis), terminal.page([kept, "", *ending])])
