"""A workload's time on another network, from its profiles on a measured one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean, median
from typing import NamedTuple

from shakedown.core import formatting, results
from shakedown.core.profile import Profile
from shakedown.core.schema import Run
from shakedown.predict import replay
from shakedown.predict.network import PAYLOAD_SHARE, Network
from shakedown.predict.result import Estimate, Refusal
from shakedown.profiles import size_histogram, stored
from shakedown.profiles.demand import Demand, demand

_REPLAYED_RANKS = 6
_LEAST_CALLS = 50
_LEAST_DOUBT = 0.1  # Of the change, for what the model leaves out.
_FARTHEST = 16  # Times the largest message that pingpong measured.


class _AddedTime(NamedTuple):
    """Seconds added to the timed part."""

    likely: float
    bounds: tuple[float, float]
    replayed: bool


def _from_timeline(
    profile: Profile, need: Demand, timed: float, typical: float, pair: tuple[Network, Network]
) -> _AddedTime | None:
    """Replay the timeline, with its calls scaled from this run's `timed` seconds to the `typical` run's.

    Time on the link is not scaled. None if the timeline is missing, or its traffic is unlike the whole run's.
    """
    if "timeline" not in profile:
        return None
    tracks, scale = profile["timeline"]["tracks"], typical / timed
    found = []
    for number in range(0, len(tracks), -(-len(tracks) // _REPLAYED_RANKS)):
        rank, own = profile["ranks"][number], need.rank_bytes[number]
        events = [each for each in tracks[number]["events"] if each[0] >= rank["seconds"] - timed]
        track = replay.calls(events, profile["families"], scale)
        if len(track) < _LEAST_CALLS:
            continue
        covered = (track[-1].start + track[-1].seconds - track[0].start) / typical
        sent = sum(call.size or 0 for call in track if call.family in replay.SENDING)
        if covered <= 0 or (covered < 0.5 and sent / covered < own * timed / rank["seconds"] / 2):
            continue
        load = need.link_bytes[rank["host"]] / own if own else 0.0
        hidden, exposed = (
            replay.added_seconds(track, need, load, pair, each) / covered for each in (True, False)
        )
        likely = hidden if replay.progresses(track, pair[0], load) else exposed
        found.append(_AddedTime(likely, (hidden, exposed), True))
    return max(found, default=None)


def _from_totals(profile: Profile, need: Demand, timed: float, pair: tuple[Network, Network]) -> _AddedTime:
    """Totals don't show which transfers overlap with computing, so the bounds assume that none do, and that all do."""
    source, target = pair
    timed_share = min(timed / stored.wall_seconds(profile), 1.0)
    size = max(need.link_bytes.values()) / max(need.messages, 1)
    was, will = (
        need.messages * each.seconds(size)
        + need.rounds * need.collective_calls * each.latency
        + need.collective_bytes / each.bandwidth
        for each in pair
    )
    in_mpi = fmean(rank["mpi_seconds"] for rank in profile["ranks"])
    exposed = timed_share * max(will - was, -in_mpi)
    hidden = max(timed_share * need.busiest_link_bytes / target.bandwidth - timed, 0.0)
    hidden *= target.bandwidth < source.bandwidth
    # A rank that sends by blocking calls and then receives uses its link one way at a time.
    in_turn = timed_share * need.busiest_link_bytes * (1 / target.bandwidth - 1 / source.bandwidth)
    serial = max(exposed + in_turn * ("MPI_Recv" in profile["families"]), -timed_share * in_mpi)
    return _AddedTime(exposed, (hidden, serial), False)


def _check(runs: Sequence[Run], profile: Profile, need: Demand, pair: tuple[Network, Network]) -> None:
    if need.nodes < 2:
        raise Refusal("it ran on one node, so its profile holds no traffic between nodes; run it on more")
    if any("oversubscribed" in run.get("flags", {}) for run in runs):
        raise Refusal("its ranks shared cores, so its time in MPI is not the network's; give each a core")
    sizes = size_histogram(profile)
    for network in pair:
        beyond = sum(
            each.bytes for each in sizes if each.up_to > _FARTHEST * (network.largest_bytes or each.up_to)
        )
        if beyond > sum(each.bytes for each in sizes) / 4:
            raise Refusal(
                f"it sends messages of up to {formatting.size(sizes[-1].up_to)}, and pingpong on {network.name} "
                f"stopped at {formatting.size(network.largest_bytes or 0)}; raise pingpong's max_bytes"
            )


def _assumptions(source: Network, target: Network, replayed: bool) -> Iterator[str]:
    yield "Computing, waiting for late ranks and the messages themselves stay as they were."
    yield "Each node has one full-duplex link, and nothing in the fabric is shared or congested."
    if replayed:
        yield "The timed part is the end of the run, and its calls are like those in the timeline."
    else:
        yield (
            "No transfer overlaps with computing, since no timeline of the timed part shows what does. "
            "For a narrower range, give the study a `timeline`."
        )
    if target.largest_bytes is None and target.bandwidth != source.bandwidth:
        yield f"Messages get {formatting.share(PAYLOAD_SHARE)} of the link's stated rate."
    if target.largest_bytes is None and target.bandwidth > source.bandwidth:
        yield "The nodes can drive the faster link, which was not measured."
    if target.largest_bytes is None and target.latency == source.latency:
        yield f"Latency stays at {formatting.duration(source.latency)}, as on {source.name}."


def on_network(
    runs: Sequence[Run], profiled: Sequence[tuple[Run, Profile]], source: Network, target: Network
) -> Estimate:
    """Predict the metric `time`; or, for a workload that has none, the time from MPI_Init to MPI_Finalize."""
    pair, changes = (source, target), []
    own = [results.base_value(run, "time") or stored.wall_seconds(profile) for run, profile in profiled]
    plain = [time for run in runs if results.is_timed(run) and (time := results.base_value(run, "time"))]
    times = plain or own
    measured = median(times)
    for timed, (_, profile) in zip(own, profiled, strict=True):
        need = demand(profile)
        _check(runs, profile, need, pair)
        changes.append(
            _from_timeline(profile, need, timed, measured, pair) or _from_totals(profile, need, timed, pair)
        )
    # The profiled run may have been slower than the rest, so what it saves is held to most of their time.
    value = measured + max(median(each.likely for each in changes), -0.99 * measured)
    ends = [measured + end for each in changes for end in each.bounds]
    doubt = max(_LEAST_DOUBT, source.misfit, target.misfit) * abs(value - measured)
    low, high = min(value * min(times) / measured, *ends), max(value * max(times) / measured, *ends)
    said = tuple(_assumptions(source, target, all(each.replayed for each in changes)))
    estimate = Estimate(measured, value, max(low - doubt, 0.0), high + doubt, said)
    if len(times) == 1:
        return replace(
            estimate, assumptions=(*said, "The one run is typical: the range holds no run-to-run noise.")
        )
    return estimate
