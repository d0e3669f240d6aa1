"""From a campaign to its findings."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from shakedown.analysis.gaps import cautions
from shakedown.core import formatting
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError
from shakedown.core.formatting import series
from shakedown.core.hostlist import fold
from shakedown.outliers import confirmation, peers
from shakedown.outliers import nominal as nominal_rates
from shakedown.outliers.attribution import Attribution
from shakedown.outliers.findings import Diagnosis, Reason, ReasonFacts
from shakedown.outliers.limits import Limit
from shakedown.outliers.measurements import TRAITS, FleetData, NodeMetric, gather

FALSE_ALARMS = 0.01  # Shared among all the nodes, links and metrics of a campaign.
_ENDINGS = {"failed": "failed", "timeout": "timed out", "invalid": "is invalid", "truncated": "is unfinished"}


def _add_failures(fleet: FleetData, diagnosis: Diagnosis) -> None:
    lone: dict[object, set[str]] = defaultdict(set)
    for failure in fleet.failures:
        if len(failure.hosts) == 1:
            lone[failure.workload, failure.factors].update(failure.hosts)
    for workload, factors, hosts, status, why in fleet.failures:
        passed = fleet.passed[workload, factors]
        facts: ReasonFacts = {"workload": workload, "factors": dict(factors), "status": status}
        text = f"{workload}: a run {_ENDINGS[status]}" + (f" ({why})" if why else "")
        if not hosts:
            diagnosis.cautions.append(f"{text}, and it names no node")
        elif hosts in passed or (len(hosts) > 2 and all((host,) in passed for host in hosts)):
            diagnosis.add("suspect", fold(hosts), hosts, Reason(f"{text}; another was ok", facts))
        elif (
            len(hosts) == 1
            and status in ("failed", "timeout")
            and len(passed) >= len(lone[workload, factors])
        ):
            diagnosis.add(
                "node",
                hosts[0],
                hosts,
                Reason(f"{text}; it was ok on {formatting.count(len(passed), 'other node')}", facts),
            )
        else:
            left = tuple(host for host in hosts if len(hosts) <= 2 or (host,) not in passed)
            diagnosis.add("untested", fold(left), left, Reason(text, facts))


def _add_differences(fleet: FleetData, diagnosis: Diagnosis) -> None:
    for trait in TRAITS:
        having: dict[str, list[str]] = defaultdict(list)
        for node, value in sorted(fleet.traits.get(trait, {}).items()):
            having[value or "none"].append(node)
        usual = max(having, key=lambda value: len(having[value]), default="")
        for value, nodes in having.items():
            if value != usual:
                text = f"{trait} is {value}, against {usual} on {len(having[usual])} of the others"
                reason = Reason(text, {"trait": trait, "value": value, "usual": usual})
                diagnosis.add("differs", fold(nodes), tuple(nodes), reason)


def find(
    campaign: Campaign,
    limits: Sequence[Limit] = (),
    switches: Mapping[str, str] | None = None,
    margin: float = 0.05,
    ignored: Collection[str] = (),
    nominal: float | None = None,
) -> Diagnosis:
    """`nominal` is the share of its link's rate that a bandwidth must reach."""
    peers.require_margin(margin)
    fleet = gather(campaign, ignored)
    diagnosis = Diagnosis(fleet.nodes, margin=margin, switches=fleet.switches, cpus=fleet.traits["cpu"])
    diagnosis.cautions += [*cautions([campaign]), *fleet.cautions]
    diagnosis.notes += fleet.coverage
    if switches:
        if fleet.nodes.isdisjoint(switches):
            raise InputError(
                f"--topology: has none of the campaign's nodes ({series(sorted(fleet.nodes))}); "
                "give this cluster's file"
            )
        fleet.switches |= switches
    if fleet.switches and (loose := fleet.nodes - fleet.switches.keys()):
        diagnosis.cautions.append(f"on no known switch: {series(sorted(loose))}")
    held: dict[NodeMetric, list[Limit]] = defaultdict(list)
    for limit in limits if fleet.metrics else ():
        for metric in limit.select(fleet.metrics):
            held[metric].append(limit)
    rated = nominal_rates.ratings(campaign, fleet)
    nominal_rates.describe(fleet, rated, diagnosis)
    if nominal is not None and not rated and fleet.failures:  # The failures are the news, and must be told.
        diagnosis.cautions.append(
            "--nominal: nothing was checked against it, since no metric has a known link rate"
        )
    elif nominal is not None:
        for metric, limit in nominal_rates.as_limits(rated, nominal):
            held[metric].append(limit)
    comparisons = sum(map(len, fleet.metrics.values()))
    for metric in fleet.metrics:
        Attribution(metric, fleet, held[metric], margin, FALSE_ALARMS / comparisons, diagnosis).run()
    _add_failures(fleet, diagnosis)
    applied = [limit for each in held.values() for limit in each]
    confirmation.revise(fleet, diagnosis, applied, margin, "retest" in campaign.header)
    _add_differences(fleet, diagnosis)
    return diagnosis
