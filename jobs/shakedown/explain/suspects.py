"""The possible causes of a slowdown: whether the evidence for each moved, and how much time it can account for."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from shakedown.core import formatting
from shakedown.core.counters.catalog import COUNTERS, KINDS
from shakedown.core.model.node_counters import device_counts
from shakedown.core.proofs.tally import taken_by_others
from shakedown.explain.result import Evidence
from shakedown.explain.sides import SideRuns
from shakedown.predict import benchmarks
from shakedown.profiles.split import TimePart

ON_THE_CORES: tuple[TimePart, ...] = ("computing", "waiting")
ANY: tuple[TimePart, ...] = (*ON_THE_CORES, "moving")

_ORDERED = 0.9  # Of all pairs of a faster and a slower run, the share that must differ the same way.
_NETWORK_STEP, _NODE_STEP, _IMBALANCE_STEP, _COUNT_STEP = 1.25, 1.03, 1.2, 2.0
_LEAST_NOISE = 3.0  # Per cent of a core, that other work must newly take.
_LEAST_LOST, _LEAST_LOSS_RATE = 3, 1e-4
_RETRY_SECONDS = 0.2  # Linux's shortest retransmission timeout.


@dataclass(frozen=True)
class Suspect:
    evidence: Evidence
    seconds: float  # The most that it can have added.
    parts: tuple[TimePart, ...]  # Where that time would show.
    detail: str
    nodes: tuple[str, ...] = ()


Curves = Sequence[Sequence[Mapping[float, float]]]  # For each side and run, seconds by message size.
Examination = Suspect | str  # Text says why a cause could not be examined.


def _weigh(
    cause: str,
    what: str,
    unit: str,
    fast: Sequence[float],
    slow: Sequence[float],
    step: float,
    least: float = 0,
) -> Evidence:
    """The evidence has moved if it rose by the ratio `step` (or fell, if that is under 1), and by at least `least`.

    One run on a side shows no scatter, so it must then move twice as far.
    """
    low, high = (fast, slow) if step >= 1 else (slow, fast)
    alone = 2 if min(len(fast), len(slow)) == 1 else 1
    moved = (
        median(high) >= median(low) * max(step, 1 / step) ** alone
        and median(high) - median(low) > least * alone
        and fmean(a < b for a in low for b in high) >= _ORDERED
    )
    return Evidence(cause, what, unit, median(fast), median(slow), (len(fast), len(slow)), moved)


def _both(fast: SideRuns, slow: SideRuns, workloads: Sequence[str]) -> bool:
    """Whether each side has its own runs of the benchmark, and the two do not share one configuration of it."""
    ours, theirs = fast.micro_runs(workloads), slow.micro_runs(workloads)
    return bool(ours and theirs and ours[0] is not theirs[0])


def _link_bytes(side: SideRuns) -> float | None:
    if side.demand:
        return side.demand.busiest_link_bytes
    busiest = [
        max(
            (
                device_counts(device).get("tx_bytes", 0)
                for node in nodes.values()
                for device in node.get("devices", {}).values()
            ),
            default=0,
        )
        for nodes in side.nodes
    ]
    return median(busiest) if busiest else None


def _latency(fast: SideRuns, slow: SideRuns, curves: Curves, size: float) -> Suspect:
    before, after = ([1e6 * curve[size] for curve in side] for side in curves)
    found = _weigh(
        "latency", f"best ping-pong latency at {formatting.size(size)}", "us", before, after, _NETWORK_STEP
    )
    was, now = (
        benchmarks.typical_curve(side.micro_runs(benchmarks.PINGPONG), "latency") for side in (fast, slow)
    )
    trips, added = slow.demand.trips if slow.demand else 0, now[size] - was[size]
    detail = f"a rank has {trips:,.0f} messages and collective steps, each {formatting.duration(added)} later"
    return Suspect(found, trips * added, ("moving",), detail)


def _bandwidth(slow: SideRuns, curves: Curves, sizes: Sequence[float]) -> Iterator[Suspect]:
    """Take the best rate among the largest few message sizes.

    No message is faster than its link, but a lost packet can stall every round trip of one size.
    """
    small, large = sizes[0], [size for size in sizes[1:] if 4 * size >= sizes[-1]]

    def rates(curve: Mapping[float, float]) -> list[float]:
        return [1e-6 * size / (curve[size] - curve[small]) for size in large if curve[size] > curve[small]]

    before, after = ([max(each) for each in map(rates, side) if each] for side in curves)
    if before and after:
        what = f"best ping-pong bandwidth from {formatting.size(large[0])} up"
        found = _weigh("link-bandwidth", what, "MB/s", before, after, 1 / _NETWORK_STEP)
        volume = _link_bytes(slow) or 0
        wire, wall = 1e-6 * volume / found.slower, sum(slow.seconds.values()) or slow.time
        busy = f", which kept it {formatting.share(min(wire / wall, 1))} busy" if wall else ""
        rate = formatting.number(found.slower, 3)
        detail = f"the busiest link carried {formatting.size(volume)} at {rate} MB/s{busy}"
        yield Suspect(found, wire - 1e-6 * volume / found.faster, ("moving",), detail)


def _network(fast: SideRuns, slow: SideRuns) -> Iterator[Examination]:
    """Judge by each size's quickest round trip, which OS noise and packet loss do not change."""
    if fast.shape("nodes") == slow.shape("nodes") == 1 and "shape" in slow.runs[0]:
        return
    if not _both(fast, slow, benchmarks.PINGPONG):
        yield "latency and link bandwidth (add pingpong to the study, at both levels)"
        return
    curves = [
        [benchmarks.curve(run, "latency", "min") for run in side.micro_runs(benchmarks.PINGPONG)]
        for side in (fast, slow)
    ]
    sizes = sorted(set.intersection(*(set(curve) for side in curves for curve in side)))
    if len(sizes) < 2:
        yield "latency and link bandwidth (run pingpong over the same sizes at both levels)"
        return
    yield _latency(fast, slow, curves, sizes[0])
    yield from _bandwidth(slow, curves, sizes)


def _standing_out(by_run: Sequence[Mapping[str, float]], above: float) -> tuple[str, ...]:
    """The nodes whose median is over `above`; none if every node's is."""
    values = defaultdict(list)
    for run in by_run:
        for host, value in run.items():
            values[host].append(value)
    hosts = [host for host, seen in values.items() if median(seen) > above]
    return tuple(sorted(hosts, key=formatting.natural)) if len(hosts) < len(values) else ()


def _others(side: SideRuns) -> list[tuple[float, dict[str, float]]]:
    """For each run, the length of its launch and the CPU time that other work took on each node."""
    found = []
    for nodes in side.nodes:
        taken = {
            host: seconds for host, node in nodes.items() if (seconds := taken_by_others(node)) is not None
        }
        if taken and (length := max(node["seconds"] for node in nodes.values())) > 0:
            found.append((length, taken))
    return found


def _noise(fast: SideRuns, slow: SideRuns) -> Iterator[Examination]:
    """Compare noise as a share of the launch, since a run that is longer for any reason meets more of it."""
    taken = _others(fast), _others(slow)
    if all(taken):
        before, after = ([100 * max(run.values()) / length for length, run in side] for side in taken)
        what = "other work's share of the ranks' cores, on the worst node"
        found = _weigh("os-noise", what, "%", before, after, _NETWORK_STEP, _LEAST_NOISE)
        usual, now = (median(max(run.values()) for _, run in side) for side in taken)
        detail = (
            f"it took {formatting.duration(now - usual)} more of a core in a launch, which counts as communication "
            "wherever it stops a rank inside MPI"
        )
        nodes = _standing_out([run for _, run in taken[1]], (usual + now) / 2)
        yield Suspect(found, now - usual, ANY, detail, nodes)
    if _both(fast, slow, ["os-noise"]):
        before, after = (side.micro_values("os-noise", "noise_share") for side in (fast, slow))
        if before and after:
            found = _weigh(
                "os-noise", "time lost to detours, by os-noise", "%", before, after, _NETWORK_STEP, 0.5
            )
            lost = (found.slower - found.faster) / 100
            yield Suspect(
                found,
                lost * (slow.time or 0),
                ANY,
                f"detours take {formatting.percent(100 * lost)} more of a core",
            )
    elif not all(taken):
        yield "OS noise (add os-noise to the study, at both levels)"


def _slower_cores(fast: SideRuns, found: Evidence) -> Suspect:
    computing = sum(seconds for place, seconds in fast.seconds.items() if place.part == "computing")
    ratio = found.faster / found.slower if found.slower > 0 else 1
    fall = formatting.share(1 - 1 / (ratio or 1))
    detail = f"it fell by {fall}, against {formatting.duration(computing)} of computing"
    return Suspect(found, computing * (ratio - 1), ON_THE_CORES, detail)


def _giga(values: Sequence[float]) -> list[float]:
    return [value / 1e9 for value in values]


def _memory(fast: SideRuns, slow: SideRuns) -> Iterator[Examination]:
    before, after = (_giga(side.micro_values("stream", "triad")) for side in (fast, slow))
    if before and after and _both(fast, slow, ["stream"]):
        yield _slower_cores(
            fast, _weigh("memory-bandwidth", "STREAM triad", "GB/s", before, after, 1 / _NODE_STEP)
        )
    else:
        yield "memory bandwidth (add stream to the study, at both levels)"


def _frequency(fast: SideRuns, slow: SideRuns) -> Iterator[Examination]:
    before, after = (_giga(side.counter("cpu_frequency_hertz")) for side in (fast, slow))
    what, unit = "sampled frequency", "GHz"
    if not (before and after) and _both(fast, slow, ["peak-flops"]):
        before, after = (_giga(side.micro_values("peak-flops", "peak")) for side in (fast, slow))
        what, unit = "peak floating-point rate", "Gflop/s"
    if before and after:
        yield _slower_cores(fast, _weigh("frequency", what, unit, before, after, 1 / _NODE_STEP))
    else:
        yield "frequency (add peak-flops to the study, at both levels)"


def _costly_events(fast: SideRuns, slow: SideRuns) -> Iterator[Examination]:
    """Counters whose events have a known cost, such as page faults."""
    for counter, what, (cause, cost) in (
        (c.name, c.label.lower(), c.cost) for c in COUNTERS.values() if c.cost
    ):
        before, after = (
            [count / side.shape("ranks") for count in side.counter(counter)] for side in (fast, slow)
        )
        if before and after:
            found = _weigh(cause, f"{what} per rank", "", before, after, _COUNT_STEP, 1e-2 / cost)
            more = found.slower - found.faster
            detail = f"a rank took {more:,.0f} more {what}, at up to {formatting.duration(cost)} each"
            yield Suspect(found, more * cost, ON_THE_CORES, detail)


def _imbalance(fast: SideRuns, slow: SideRuns) -> Iterator[Examination]:
    if not (fast.splits and slow.splits):
        return

    def lateness(compute: Sequence[float]) -> float:
        return max(compute) - sorted(compute)[(len(compute) - 1) // 2]

    late = [[lateness(each.compute_by_rank) for each in side.splits] for side in (fast, slow)]
    before, after = (
        [
            1 + lateness(c) / (max(c) - lateness(c) or 1)
            for c in (each.compute_by_rank for each in side.splits)
        ]
        for side in (fast, slow)
    )
    what = "the latest rank's computing, over the median rank's"
    found = _weigh("imbalance", what, "", before, after, _IMBALANCE_STEP)
    latest = [each.compute_by_rank.index(max(each.compute_by_rank)) for each in slow.splits]
    hosts = Counter(
        profile["ranks"][rank]["host"] for profile, rank in zip(slow.profiles, latest, strict=True)
    )
    (rank, times), (host, there) = Counter(latest).most_common(1)[0], hosts.most_common(1)[0]
    who = f"rank {rank}" if 2 * times > len(latest) else "the latest rank"
    detail = (
        f"{who} computes {formatting.ratio(found.slower)} times as long as the median rank, "
        "from more work or a slower core"
    )
    nodes = (host,) if 2 * there > len(latest) and slow.shape("nodes") > 1 else ()
    yield Suspect(found, median(late[1]) - median(late[0]), ON_THE_CORES, detail, nodes)


def _lost(counters: Mapping[str, float]) -> float | None:
    """Packets lost. TCP also retransmits when the receiver is merely late, so those segments are subtracted."""
    fabric = [counters[name] for kind in KINDS if (name := f"{kind}_sequence_errors") in counters]
    if "tcp_needless_retransmits" not in counters or "tcp_retransmits" not in counters:
        return sum(fabric) if fabric else None
    return sum(fabric) + max(counters["tcp_retransmits"] - counters["tcp_needless_retransmits"], 0)


def _loss(fast: SideRuns, slow: SideRuns) -> Iterator[Examination]:
    before, after = (
        [lost for run in side.runs if (lost := _lost(run.get("counters", {}))) is not None]
        for side in (fast, slow)
    )
    if not (before and after):
        yield "packet loss (the runs have no counters of it)"
        return
    packets = max(median(slow.counter(f"{kind}_tx_packets") or [0]) for kind in KINDS)
    least = max(_LEAST_LOST, _LEAST_LOSS_RATE * packets)
    found = _weigh("packet-loss", "packets lost and sent again", "", before, after, _COUNT_STEP, least)
    detail = f"{found.slower:,.0f} packets were lost in a run, and each can stall it for {_RETRY_SECONDS} s"
    yield Suspect(found, (found.slower - found.faster) * _RETRY_SECONDS, ("moving",), detail)


# In the order in which they claim the time: those whose cost is known best go first.
EXAMINERS: tuple[Callable[[SideRuns, SideRuns], Iterator[Examination]], ...] = (
    _network,
    _noise,
    _frequency,
    _memory,
    _costly_events,
    _imbalance,
    _loss,
)
