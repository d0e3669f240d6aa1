"""Tell a fault of the fabric from one of MPI, by whether the ports show it without MPI too."""

from __future__ import annotations

from statistics import median

from shakedown.core import formatting
from shakedown.core.units import in_base
from shakedown.outliers.findings import Diagnosis, Reason
from shakedown.outliers.measurements import FleetData, NodeMetric

OVER_MPI = "all-pairs"
_LEAST_SHARE = 0.5  # Of what the best port carries without MPI.


def _rates(fleet: FleetData, over_mpi: bool) -> dict[NodeMetric, float]:
    """The median node's bytes a second."""
    return {
        metric: in_base(metric.unit)[1] * median(own)
        for metric, samples in fleet.metrics.items()
        if in_base(metric.unit)[0] == "B/s"
        and ((metric.workload, metric.name) == (OVER_MPI, "bandwidth") if over_mpi else metric.port)
        and (own := [median(values) for subject, values in samples.items() if len(subject) == 1])
    }


def add(fleet: FleetData, diagnosis: Diagnosis) -> None:
    ports = _rates(fleet, over_mpi=False)
    tested = {subject[0] for metric in ports for subject in fleet.metrics[metric] if len(subject) == 1}
    faulty = {
        node: reason.facts["port"]
        for finding in diagnosis.found.values()
        for reason in finding.reasons
        if "port" in reason.facts and finding.kind in ("node", "link", "switch", "suspect")
        for node in finding.nodes
    }
    for finding in (each for each in diagnosis.found.values() if each.kind in ("node", "switch")):
        port = next((faulty[node] for node in finding.nodes if node in faulty), "")
        for place, reason in enumerate(finding.reasons):
            # The ports' tests measure no latency.
            if reason.facts.get("workload") != OVER_MPI or reason.facts.get("metric") == "latency":
                continue
            if port:
                text = f"{reason.text}. Port {port} shows a fault without MPI too, so it is the fabric's"
                finding.reasons[place] = Reason(text, {**reason.facts, "layer": "fabric"})
            elif tested.issuperset(finding.nodes):
                text = (
                    f"{reason.text}. Its ports show no fault without MPI, so look at its MPI, UCX and drivers"
                )
                finding.reasons[place] = Reason(text, {**reason.facts, "layer": "mpi"})
    for metric, rate in _rates(fleet, over_mpi=True).items() if ports else ():
        best = max(ports, key=ports.__getitem__)
        if 0 < rate < _LEAST_SHARE * ports[best]:
            diagnosis.cautions.append(
                f"{metric}: MPI typically gets {formatting.share(rate / ports[best])} of what port {best.port} carries "
                "without it; `shakedown show` says which network it chose"
            )
