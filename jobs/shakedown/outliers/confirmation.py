"""Revise the findings by the retests. They are fresh runs, so the bad luck that made a suspect does not repeat."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from statistics import median

from shakedown.outliers.findings import Diagnosis, Finding, Kind, Reason
from shakedown.outliers.limits import Limit
from shakedown.outliers.measurements import FleetData, Levels, NodeMetric, Subject
from shakedown.outliers.peers import slowness

RESIZED = ("nodes", "param.rounds", "param.links")  # What a retest may change of a configuration.
FEWEST = 2  # The fewest retests that can change a finding.


def can_be_retested(finding: Finding) -> bool:
    """A switch is not retested, since its finding already rests on many nodes."""
    return finding.kind in ("node", "link", "suspect") and len(finding.nodes) <= 2


def implicated(diagnosis: Diagnosis) -> set[str]:
    found = (
        each.nodes for each in diagnosis.found.values() if can_be_retested(each) or each.kind == "switch"
    )
    return set().union(*found, *(nodes for nodes, _ in diagnosis.awaiting))


def _kept(factors: Levels | Mapping[str, str]) -> dict[str, str]:
    return {name: level for name, level in dict(factors).items() if name not in RESIZED}


class _Retests:
    def __init__(
        self, fleet: FleetData, diagnosis: Diagnosis, limits: Sequence[Limit], margin: float
    ) -> None:
        self._runs, self._cpus = fleet.retests, fleet.traits.get("cpu", {})
        self._implicated, self._least = implicated(diagnosis), -math.log1p(-margin)
        self._limits = {limit.text: limit for limit in limits}

    def _excess(
        self, run: FleetData, metric: NodeMetric, subject: Subject, typical: float
    ) -> tuple[float, float]:
        """How much slower it is than the healthy nodes of the same retest, and than the whole fleet."""
        samples = run.metrics[metric]
        own = slowness(metric, median(samples.get(subject) or samples[subject[::-1]]))
        controls = [
            median(values)
            for (node, *peer), values in samples.items()
            if not peer
            and node not in self._implicated
            and self._cpus.get(node) == self._cpus.get(subject[0])
        ]
        return own - slowness(metric, median(controls or [typical])), own - slowness(metric, typical)

    def _shows(self, run: FleetData, subject: Subject, reason: Reason, named: bool) -> bool | None:
        """Whether one retest shows the fault again; None if it can't say."""
        facts = reason.facts
        wanted = facts["workload"], _kept(facts["factors"])
        if "metric" not in facts:
            if any((f.workload, _kept(f.factors), f.hosts) == (*wanted, subject) for f in run.failures):
                return True
            passed = (
                hosts for (name, levels), hosts in run.passed.items() if (name, _kept(levels)) == wanted
            )
            return False if any(all((node,) in hosts for node in subject) for hosts in passed) else None
        same_metric = (
            f for f in run.metrics if (f.workload, _kept(f.factors), f.name) == (*wanted, facts["metric"])
        )
        metric = next(same_metric, None)
        values = metric and (run.metrics[metric].get(subject) or run.metrics[metric].get(subject[::-1]))
        if not metric or not values:
            return None
        if "limit" in facts:
            return not self._limits[facts["limit"]].allows(median(values), metric.unit)
        over_controls, over_fleet = self._excess(run, metric, subject, facts["typical"])
        # Noise must neither clear a named node that is just past the margin, nor name a suspect.
        return over_controls > self._least / 2 if named else min(over_controls, over_fleet) > self._least

    def of(self, finding: Finding, reason: Reason) -> list[bool]:
        shown = (self._shows(run, finding.nodes, reason, finding.kind != "suspect") for run in self._runs)
        return [each for each in shown if each is not None]


def _revised(finding: Finding, reason: Reason, shown: Sequence[bool], promised: bool) -> tuple[Kind, Reason]:
    text, facts = reason.text.removesuffix(", not retested"), reason.facts
    if len(shown) < FEWEST:
        if promised and finding.kind != "suspect" and facts.get("repeats") == 1:
            return "untested", Reason(f"{text}, and awaits its retest", facts)
        return finding.kind, reason
    kind: Kind = "suspect"
    if all(shown):
        kind = "node" if len(finding.nodes) == 1 else "link"
    elif not any(shown) and finding.kind == "suspect":
        kind = "cleared"
    text = text.replace(", which could be chance", "").replace("; measured once", "; in its one run")
    text = f"{text}, and in {sum(shown)} of {len(shown)} retests"
    return kind, Reason(text, {**facts, "slow_retests": sum(shown), "retests": len(shown)})


def revise(
    fleet: FleetData, diagnosis: Diagnosis, limits: Sequence[Limit], margin: float, promised: bool
) -> None:
    """`promised` is whether the study asks for retests: if so, a single measurement names no node."""
    retests = _Retests(fleet, diagnosis, limits, margin)
    first, diagnosis.found = diagnosis.found, {}
    for finding in first.values():
        for reason in finding.reasons:
            kind, told = finding.kind, reason
            if can_be_retested(finding):
                kind, told = _revised(finding, reason, shown := retests.of(finding, reason), promised)
                if len(shown) < FEWEST:
                    diagnosis.awaiting.append((finding.nodes, reason))
            diagnosis.add(kind, finding.name, finding.nodes, told)
