"""A model of a network, after LogGP: fitted from micro-benchmarks, or made from a description."""

import itertools
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.optimize import nnls

from shakedown.core import formatting
from shakedown.core.errors import InputError
from shakedown.core.schema import Run
from shakedown.core.units import in_base
from shakedown.predict import benchmarks
from shakedown.predict.result import Refusal

PAYLOAD_SHARE = 0.95  # Of a link's nominal rate. TCP over Ethernet carries 94%, and InfiniBand about 97%.

_MOST_RANGES, _LEAST_POINTS = 4, 3
_GOOD_FIT, _WORST_FIT = 0.04, 0.25
_LEAST_STEP = 1.2


@dataclass(frozen=True)
class Range:
    """From `first_bytes` up to the next range, a message takes `latency + bytes * seconds_per_byte`."""

    first_bytes: float
    latency: float
    seconds_per_byte: float

    def seconds(self, size: float) -> float:
        return self.latency + size * self.seconds_per_byte


@dataclass(frozen=True)
class Network:
    """Seconds and bytes."""

    name: str
    latency: float  # Of the smallest message.
    bandwidth: float  # What the link sustains, one way.
    ranges: tuple[Range, ...]
    overhead: float | None = None  # CPU time of a small exchange that no overlap hides.
    gap: float | None = None  # Between small messages in a stream.
    rendezvous_bytes: float | None = None  # Where the curve has its largest step.
    largest_bytes: float | None = None  # The largest message measured. None if the network is only described.
    misfit: float = 0.0  # Root mean square, relative.
    runs: int = 0

    def seconds(self, size: float) -> float:
        """For one message alone."""
        held = next((each for each in reversed(self.ranges) if size >= each.first_bytes), self.ranges[0])
        return max(held.seconds(size), self.latency + size / self.bandwidth)


def _fit_ranges(times: Mapping[float, float]) -> tuple[tuple[Range, ...], float]:
    """The fewest straight pieces that fit well, or as well as any do."""
    sizes, seconds = np.array(list(times), dtype=float), np.array(list(times.values()))

    @cache
    def piece(first: int, end: int) -> tuple[Range, float]:
        x, y = sizes[first:end], seconds[first:end]
        terms = np.column_stack([y[0] / y, x / x[-1] * y[-1] / y])  # Relative errors, and terms near 1.
        (latency, slope), error = nnls(terms, np.ones(len(x)))
        return Range(float(x[0]), float(latency * y[0]), float(slope * y[-1] / x[-1])), float(error) ** 2

    @cache
    def best(first: int, count: int) -> tuple[float, tuple[Range, ...]]:
        ends = [len(sizes)]
        if count > 1:
            ends = list(range(first + _LEAST_POINTS, len(sizes) - _LEAST_POINTS * (count - 1) + 1))
        options = []
        for end in ends:
            own, error = piece(first, end)
            more, rest = best(end, count - 1) if count > 1 else (0.0, ())
            options.append((error + more, (own, *rest)))
        return min(options, key=lambda option: option[0])

    counts = range(1, min(_MOST_RANGES, len(sizes) // _LEAST_POINTS) + 1)
    fits = [(ranges, math.sqrt(error / len(sizes))) for error, ranges in (best(0, n) for n in counts)]
    enough = max(_GOOD_FIT, 1.2 * min(misfit for _, misfit in fits))
    return next(fit for fit in fits if fit[1] <= enough)


def _largest_step(ranges: Sequence[Range]) -> float | None:
    steps = {
        above.first_bytes: abs(math.log(above.seconds(above.first_bytes) / below.seconds(above.first_bytes)))
        for below, above in itertools.pairwise(ranges)
    }
    size = max(steps, key=steps.__getitem__, default=None)
    return size if size is not None and steps[size] >= math.log(_LEAST_STEP) else None


def fit(name: str, runs: Sequence[Run], factors: Mapping[str, str]) -> Network:
    """Fit a model to the micro-benchmarks among `runs` that ran at these levels."""
    pingpongs = benchmarks.matching_runs(runs, benchmarks.PINGPONG, factors)
    times = benchmarks.typical_curve(pingpongs, "latency")
    if not times:
        raise Refusal(f"no pingpong was run on {name}; add it to the study's workloads")
    smallest, largest = min(times), max(times)
    if len(times) < 2 * _LEAST_POINTS or smallest > 64 or times[largest] < 3 * times[smallest]:
        raise Refusal(
            f"pingpong on {name} ran from {formatting.size(smallest)} to {formatting.size(largest)}, which does not "
            "show both latency and bandwidth; run it from 8 B to 4 MiB"
        )
    ranges, misfit = _fit_ranges(times)
    if misfit > _WORST_FIT:
        raise Refusal(
            f"pingpong on {name} is {formatting.share(misfit)} off any fit; run it again on quiet nodes"
        )
    stream = benchmarks.typical_curve(
        benchmarks.matching_runs(runs, benchmarks.STREAMING, factors), "bandwidth"
    )
    overlaps = benchmarks.matching_runs(runs, ["overlap"], factors)
    both, work = (benchmarks.typical_curve(overlaps, metric) for metric in ("both", "work"))
    unhidden = [max(both[size] - work[size], 0.0) for size in both if size in work]
    return Network(
        name,
        latency=times[smallest],
        bandwidth=max(largest / (times[largest] - times[smallest]), stream[max(stream)] if stream else 0.0),
        ranges=ranges,
        overhead=unhidden[0] if unhidden else None,
        gap=min(stream) / stream[min(stream)] if stream and min(stream) <= 64 else None,
        rendezvous_bytes=_largest_step(ranges),
        largest_bytes=largest,
        misfit=misfit,
        runs=len(pingpongs),
    )


@dataclass(frozen=True)
class Description:
    """A network as a user describes it. What the description leaves out stays as measured."""

    text: str
    bandwidth: float | None
    latency: float | None

    def applied_to(self, measured: Network) -> Network:
        latency = measured.latency if self.latency is None else self.latency
        bandwidth = PAYLOAD_SHARE * self.bandwidth if self.bandwidth else measured.bandwidth
        if self.latency is not None and self.bandwidth:
            ranges: tuple[Range, ...] = (Range(0, latency, 1 / bandwidth),)
            return Network(self.text, latency, bandwidth, ranges, rendezvous_bytes=measured.rendezvous_bytes)
        saved = 1 / measured.bandwidth - 1 / bandwidth
        ranges = tuple(
            Range(each.first_bytes, each.latency + latency - measured.latency, each.seconds_per_byte - saved)
            for each in measured.ranges
        )
        return replace(
            measured, name=self.text, latency=latency, bandwidth=bandwidth, ranges=ranges, largest_bytes=None
        )


def describe(text: str) -> Description:
    """Such as "400 Gbit/s, 1 us"."""
    fix = 'write a rate, a one-way latency or both, as in "400 Gbit/s, 1 us"'
    if re.search(r"\d,\d", text):
        raise InputError(f"--network '{text}': a comma in a number is ambiguous; write 2.5 or 2500")
    amounts: dict[str, float] = {}
    quantity = r"\s*(\d*\.?\d+(?:[eE][+-]?\d{1,2})?)\s*([^\W\d][^\s,;]*)[\s,;]*"
    if not re.fullmatch(f"(?:{quantity}){{1,2}}", text):
        raise InputError(f"--network '{text}': can't be read; {fix}")
    for number, unit in re.findall(quantity, text):
        base, multiple = in_base(unit)
        if base not in ("s", "B/s"):
            raise InputError(f"--network '{text}': '{unit}' is no unit of time or of rate; {fix}")
        if base in amounts or not 0 < float(number) < math.inf:
            raise InputError(f"--network '{text}': each value must be above 0, and be given once; {fix}")
        amounts[base] = float(number) * multiple
    return Description(text.strip(), amounts.get("B/s"), amounts.get("s"))
