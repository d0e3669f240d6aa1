"""Compare metrics with the hardware's nominal rates, as far as an ordinary user can read those."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from statistics import median
from typing import NamedTuple

from shakedown.core import formatting
from shakedown.core.campaign import PLAN, Campaign
from shakedown.core.errors import InputError
from shakedown.core.model.levels import SOCKET_KINDS
from shakedown.core.model.site import DeviceDict
from shakedown.core.units import in_base
from shakedown.outliers.findings import Diagnosis
from shakedown.outliers.limits import Limit
from shakedown.outliers.measurements import FleetData, NodeMetric, Samples

_CARRYING = 0.2  # Of the busiest device's bytes.
_LOW, _IMPOSSIBLE = 0.6, 1.05


class Rating(NamedTuple):
    text: str
    value: float  # In the metric's unit.
    is_of_one_stream: bool = False  # Of TCP, which a core can't drive at a fast port's rate.

    def is_exceeded_by(self, value: float) -> bool:
        """No link carries so much, so its rate is misreported."""
        return value > _IMPOSSIBLE * self.value


def carriers(moved: Mapping[str, int], devices: Sequence[DeviceDict]) -> list[DeviceDict]:
    """The ports that carried the traffic, without bonds and other interfaces that count the same bytes again."""
    most = max(moved.values(), default=0)
    busy = {name for name, count in moved.items() if count > _CARRYING * most}
    known = [device for device in devices if device["name"] in busy]
    return [d for d in known if busy.isdisjoint(d["under"])] if len(known) == len(busy) else []


def gbit_s(ports: Sequence[DeviceDict]) -> float:
    """Their nominal rate together. 0 unless each told the probe its own."""
    rates = [port["gbit_s"] or 0 for port in ports]
    return sum(rates) if all(rates) else 0


def in_unit(rate_gbit_s: float, unit: str) -> float:
    return rate_gbit_s * in_base("Gbit/s")[1] / in_base(unit)[1]


def typical(samples: Samples) -> float:
    """The median node's, or else the median link's."""
    return median([median(v) for s, v in samples.items() if len(s) == 1] or map(median, samples.values()))


def ratings(campaign: Campaign, fleet: FleetData) -> dict[NodeMetric, Rating]:
    """The nominal rate for each bandwidth between nodes whose ports told the probe their rate."""
    devices = campaign.plan()["site"]["devices"] if (campaign.directory / PLAN).exists() else []
    found = {}
    for metric, samples in fleet.metrics.items():
        ports = carriers(fleet.moved.get((metric.workload, metric.factors), {}), devices)
        if metric.port:
            ports = [device for device in devices if device["name"] == metric.port]
        is_of_links = any(len(each) == 2 for each in samples)
        if in_base(metric.unit)[0] == "B/s" and is_of_links and (rate := gbit_s(ports)):
            names = " and ".join(port["name"] for port in ports)
            text = f"the nominal {formatting.number(rate, 6)} Gbit/s of {names}"
            found[metric] = Rating(
                text, in_unit(rate, metric.unit), bool(metric.port) and ports[0]["kind"] in SOCKET_KINDS
            )
    return found


def as_limits(rated: Mapping[NodeMetric, Rating], share: float) -> Iterator[tuple[NodeMetric, Limit]]:
    if not 0 < share <= 1:
        raise InputError(
            f"--nominal: {formatting.share(share, 6)} is not between 0 and 100%; write it like 80% or 0.8"
        )
    rated = {metric: rating for metric, rating in rated.items() if not rating.is_of_one_stream}
    if not rated:
        raise InputError("--nominal: no metric here has a known link rate; give the rate itself with --limit")
    for metric, rating in rated.items():
        text = f"{formatting.share(share, 6)} of {rating.text}"
        yield metric, Limit("--nominal", text, metric.name, "higher", share * rating.value, "")


def _flops(fleet: FleetData, workload: str) -> dict[object, float]:
    return {
        metric.factors: typical(samples) * in_base(metric.unit)[1]
        for metric, samples in fleet.metrics.items()
        if metric.workload == workload and in_base(metric.unit)[0] == "flop/s"
    }


def describe(fleet: FleetData, rated: Mapping[NodeMetric, Rating], diagnosis: Diagnosis) -> None:
    for metric, rating in rated.items():
        usual = typical(fleet.metrics[metric])
        text = (
            f"{metric}: typically {formatting.number(usual, 5)} {metric.unit}, "
            f"{formatting.share(usual / rating.value)} of {rating.text}"
        )
        diagnosis.notes.append(text)
        if rating.is_exceeded_by(usual):
            diagnosis.cautions.append(f"{text}, which no such link can carry; its rate is misreported")
        elif usual < _LOW * rating.value and not rating.is_of_one_stream:
            diagnosis.cautions.append(
                f"{text}; TCP, a narrow PCIe slot or a blocking fabric can each do that, and --nominal fails it"
            )
    peaks = _flops(fleet, "peak-flops")
    for factors, rate in _flops(fleet, "node-hpl").items():
        if peaks.get(factors):
            diagnosis.notes.append(
                f"node-hpl: typically {formatting.share(rate / peaks[factors])} of the peak that peak-flops measured"
            )
