"""From a campaign to its findings."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from shakedown.analysis.gaps import cautions
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError
from shakedown.core.formatting import series
from shakedown.core.hostlist import fold
from shakedown.outliers import confirmation
from shakedown.outliers import nominal as nominal_rates
from shakedown.outliers.attribution import Inquiry
from shakedown.outliers.findings import Reason, Result
from shakedown.outliers.limits import Limit
from shakedown.outliers.measurements import TRAITS, Evidence, Figure, gather

FALSE_ALARMS = 0.01  # Shared among all the nodes, links and figures of a campaign.
_ENDINGS = {"failed": "failed", "timeout": "timed out", "invalid": "is invalid", "truncated": "is unfinished"}


def _add_failures(evidence: Evidence, result: Result) -> None:
    lone: dict[object, set[str]] = defaultdict(set)
    for failure in evidence.failures:
        if len(failure.hosts) == 1:
            lone[failure.workload, failure.factors].update(failure.hosts)
    for workload, factors, hosts, status, why in evidence.failures:
        passed = evidence.passed[workload, factors]
        facts = {"workload": workload, "factors": dict(factors), "status": status}
        text = f"{workload}: a run {_ENDINGS[status]}" + (f" ({why})" if why else "")
        if not hosts:
            result.cautions.append(f"{text}, and it names no node")
        elif hosts in passed or (len(hosts) > 2 and all((host,) in passed for host in hosts)):
            result.add("suspect", fold(hosts), hosts, Reason(f"{text}; another was ok", facts))
        elif (
            len(hosts) == 1
            and status in ("failed", "timeout")
            and len(passed) >= len(lone[workload, factors])
        ):
            result.add(
                "node", hosts[0], hosts, Reason(f"{text}; it was ok on {len(passed)} other node(s)", facts)
            )
        else:
            left = tuple(host for host in hosts if len(hosts) <= 2 or (host,) not in passed)
            result.add("untested", fold(left), left, Reason(text, facts))


def _add_differences(evidence: Evidence, result: Result) -> None:
    for trait in TRAITS:
        having: dict[str, list[str]] = defaultdict(list)
        for node, value in sorted(evidence.traits.get(trait, {}).items()):
            having[value or "none"].append(node)
        usual = max(having, key=lambda value: len(having[value]), default="")
        for value, nodes in having.items():
            if value != usual:
                text = f"{trait} is {value}, against {usual} on {len(having[usual])} of the others"
                reason = Reason(text, {"trait": trait, "value": value, "usual": usual})
                result.add("differs", fold(nodes), tuple(nodes), reason)


def find(
    campaign: Campaign,
    limits: Sequence[Limit] = (),
    switches: Mapping[str, str] | None = None,
    margin: float = 0.05,
    ignored: Collection[str] = (),
    nominal: float | None = None,
) -> Result:
    """`nominal` is the share of its link's rate that a bandwidth must reach."""
    if not 0 < margin < 1:
        raise InputError(f"--margin: {margin:.0%} is not between 0 and 100%; write it like 5% or 0.05")
    evidence = gather(campaign, ignored)
    result = Result(evidence.nodes, margin=margin, switches=evidence.switches, cpus=evidence.traits["cpu"])
    result.cautions += [*cautions([campaign]), *evidence.cautions]
    result.notes += evidence.coverage
    if switches:
        if evidence.nodes.isdisjoint(switches):
            raise InputError(
                f"--topology: has none of the campaign's nodes ({series(sorted(evidence.nodes))}); "
                "give this cluster's file"
            )
        evidence.switches |= switches
    if evidence.switches and (loose := evidence.nodes - evidence.switches.keys()):
        result.cautions.append(f"on no known switch: {series(sorted(loose))}")
    held: dict[Figure, list[Limit]] = defaultdict(list)
    for limit in limits if evidence.figures else ():
        for figure in limit.select(evidence.figures):
            held[figure].append(limit)
    rated = nominal_rates.ratings(campaign, evidence)
    nominal_rates.describe(evidence, rated, result)
    if (
        nominal is not None and not rated and evidence.failures
    ):  # The failures are the news, and must be told.
        result.cautions.append("--nominal: nothing was held to it, since no figure has a known link rate")
    elif nominal is not None:
        for figure, limit in nominal_rates.as_limits(rated, nominal):
            held[figure].append(limit)
    comparisons = sum(map(len, evidence.figures.values()))
    for figure in evidence.figures:
        Inquiry(figure, evidence, held[figure], margin, FALSE_ALARMS / comparisons, result).run()
    _add_failures(evidence, result)
    applied = [limit for each in held.values() for limit in each]
    confirmation.revise(evidence, result, applied, margin, "retest" in campaign.header)
    _add_differences(evidence, result)
    return result
