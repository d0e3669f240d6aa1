"""The recorded window of a run, for drawing and for Perfetto."""

from dataclasses import dataclass
from typing import Any

from shakedown.core.errors import InputError
from shakedown.core.profile import Profile, Track


@dataclass(frozen=True)
class Call:
    rank: int
    start: float  # Seconds after MPI_Init.
    seconds: float
    function: str
    thread: int
    phase: str
    bytes: int | None


@dataclass(frozen=True)
class Window:
    """Every call that `ranks` began before `end` is here, so a gap is time outside MPI."""

    start: float
    end: float
    ranks: list[int]
    calls: list[Call]
    shortened: bool  # It ends early, since a rank's buffer filled or there were too many calls to draw.


def _complete_until(track: Track, start: float) -> float:
    """When the record ends, for a rank whose buffer filled."""
    return float(max((event[0] + event[1] for event in track["events"]), default=start))


def timeline(profile: Profile, max_ranks: int = 32, max_calls: int = 5000) -> Window | None:
    """Evenly spaced ranks, for as long as their record is complete. None if the run recorded no timeline."""
    if "timeline" not in profile:
        return None
    start, tracks = profile["timeline"]["start"], profile["timeline"]["tracks"]
    ranks = list(range(0, len(tracks), -(-len(tracks) // max_ranks)))
    run_end = max(rank["seconds"] for rank in profile["ranks"])
    whole = max(min(start + profile["timeline"]["seconds"], run_end), start)
    end = min([whole, *(_complete_until(tracks[rank], start) for rank in ranks if tracks[rank]["dropped"])])
    calls = sorted(
        (Call(rank, *event) for rank in ranks for event in tracks[rank]["events"] if event[0] < end),
        key=lambda call: call.start,
    )
    if len(calls) > max_calls:
        end = max(calls[max_calls].start, start)
        calls = calls[:max_calls]
    return Window(start, end, ranks, calls, end < whole)


def perfetto(profile: Profile) -> dict[str, Any]:
    """The whole timeline in the Trace Event format, a process for each rank. Its times are microseconds."""
    if "timeline" not in profile:
        raise InputError("the profile has no timeline; run again with SHAKEDOWN_TIMELINE=START:SECONDS")
    events: list[dict[str, Any]] = []
    lanes = 1 + max((e[3] for track in profile["timeline"]["tracks"] for e in track["events"]), default=0)
    for rank, track in enumerate(profile["timeline"]["tracks"]):
        # Perfetto takes id 0 for the kernel's idle task, and a thread's id to be unique over all processes.
        main = {"pid": rank * lanes + 1, "tid": rank * lanes + 1}
        label = f"rank {rank} on {profile['ranks'][rank]['host']}"
        events.append({"ph": "M", "name": "process_name", **main, "args": {"name": label}})
        for start, seconds, function, thread, phase, volume in track["events"]:
            events.append(
                {
                    "ph": "X",
                    "name": function,
                    "cat": profile["families"][function],
                    "pid": main["pid"],
                    "tid": main["tid"] + thread,
                    "ts": round(start * 1e6, 3),
                    "dur": round(seconds * 1e6, 3),
                    "args": {"phase": phase} | ({} if volume is None else {"bytes": volume}),
                }
            )
        if track["dropped"]:
            full = round(_complete_until(track, profile["timeline"]["start"]) * 1e6, 3)
            name = f"buffer full: {track['dropped']} later calls are not shown"
            events.append({"ph": "i", "s": "p", "name": name, **main, "ts": full})
    return {"displayTimeUnit": "ns", "traceEvents": events}
