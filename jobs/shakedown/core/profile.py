"""An MPI profile, and reading one from the file that the profiler wrote. docs/profiling.md has both forms."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, TypedDict

from shakedown.core.errors import InputError
from shakedown.core.records import require_format
from shakedown.core.schema import FORMAT, Measurement

Family = Literal["send", "receive", "probe", "wait", "collective", "exchange", "one-sided", "file", "setup"]
Route = Literal["point-to-point", "exchange", "one-sided"]

NO_PHASE = ""

# The file's numbers for routes. The last is data that the rank fetched, which flows towards it.
_ROUTES: tuple[Route, ...] = ("point-to-point", "exchange", "one-sided", "one-sided")
_FETCHED = 3


class Rank(TypedDict):
    host: str
    seconds: float  # From the end of MPI_Init to the start of MPI_Finalize.
    mpi_seconds: float  # With at least one thread inside MPI.
    collective_bytes: int  # In calls of the `collective` family, which no flow holds.


class CallTotals(TypedDict):
    """One function and one class of message size, summed over ranks and threads."""

    function: str
    up_to: int | None  # Over half of this many bytes, and at most this many. None: calls with no message.
    calls: int
    seconds: float
    messages: int
    bytes: int


Cell = CallTotals  # Its name in release 0.1, which keeps working.


class Phase(TypedDict):
    """Without the phases nested in it, so that phases add up to the run."""

    name: str
    seconds: list[float]  # By rank.
    mpi_seconds: list[float]
    cells: list[CallTotals]
    flows: dict[Route, list[list[int]]]  # [source, target, messages, bytes], in world ranks.


Event = list[Any]  # One call: [start, seconds, function, thread, phase, bytes or None].


class Track(TypedDict):
    events: list[Event]  # In the order of their starts.
    dropped: int  # Calls in the window that came after the rank's buffer was full.


class Timeline(TypedDict):
    start: float  # Seconds after MPI_Init.
    seconds: float
    tracks: list[Track]  # By rank.


class _Profile(TypedDict):
    format: int
    library: str
    ranks: list[Rank]
    families: dict[str, Family]  # Of each function that was called.
    phases: list[Phase]  # NO_PHASE, then the others as they were first seen.


class Profile(_Profile, total=False):
    timeline: Timeline


class _Totals:
    """Folds the ranks' lines in one at a time, so that only sums of their cells are kept."""

    def __init__(self, header: dict[str, Any]) -> None:
        self.size: int = header["ranks"]
        self.functions: list[tuple[str, Family]] = header["functions"]
        self.profile = Profile(format=FORMAT, library=header["library"], ranks=[], families={}, phases=[])
        if "timeline" in header:
            start, ns = header["timeline"]
            self.profile["timeline"] = Timeline(start=start / 1e9, seconds=ns / 1e9, tracks=[])
        self.phases: dict[str, Phase] = {}
        self.cells: dict[tuple[str, str, int | None], CallTotals] = {}

    def add_rank(self, line: dict[str, Any]) -> None:
        number = len(self.profile["ranks"])
        if line["rank"] != number:
            raise ValueError(f"rank {line['rank']} is where rank {number} should be")
        rank = Rank(host=line["host"], seconds=0.0, mpi_seconds=0.0, collective_bytes=0)
        self.profile["ranks"].append(rank)
        flows: dict[tuple[str, int, int], list[int]] = {}
        for part in line["phases"]:
            phase = self._phase(part["name"])
            phase["seconds"][number] += part["ns"] / 1e9
            phase["mpi_seconds"][number] += part["mpi_ns"] / 1e9
            rank["seconds"] += part["ns"] / 1e9
            rank["mpi_seconds"] += part["mpi_ns"] / 1e9
            self._add_cells(phase, rank, part["cells"])
            for route, peer, messages, volume in part["flows"]:
                if not 0 <= peer < self.size:
                    raise ValueError(f"there is no rank {peer}")
                key = phase["name"], route, peer
                if key not in flows:
                    flows[key] = [peer, number, 0, 0] if route == _FETCHED else [number, peer, 0, 0]
                    phase["flows"].setdefault(_ROUTES[route], []).append(flows[key])
                flows[key][2] += messages
                flows[key][3] += volume
        if "timeline" in self.profile:
            names = [part["name"] for part in line["phases"]]
            events = [
                [start / 1e9, ns / 1e9, self.functions[function][0], thread, names[index], volume]
                for start, ns, function, thread, index, volume in sorted(line["events"], key=lambda e: e[0])
            ]
            self.profile["timeline"]["tracks"].append(Track(events=events, dropped=line["dropped"]))

    def _phase(self, name: str) -> Phase:
        if name not in self.phases:
            zeros = [0.0] * self.size
            self.phases[name] = Phase(name=name, seconds=zeros, mpi_seconds=zeros[:], cells=[], flows={})
            self.profile["phases"].append(self.phases[name])
        return self.phases[name]

    def _add_cells(self, phase: Phase, rank: Rank, rows: list[list[Any]]) -> None:
        for index, up_to, calls, ns, messages, volume in rows:
            function, family = self.functions[index]
            key = phase["name"], function, up_to
            cell = self.cells.get(key)
            if cell is None:
                cell = CallTotals(function=function, up_to=up_to, calls=0, seconds=0.0, messages=0, bytes=0)
                self.cells[key] = cell
                phase["cells"].append(cell)
                self.profile["families"][function] = family
            cell["calls"] += calls
            cell["seconds"] += ns / 1e9
            cell["messages"] += messages
            cell["bytes"] += volume
            if family == "collective":
                rank["collective_bytes"] += volume


def _fold(lines: Iterable[bytes], path: Path) -> Profile:
    totals = None
    for number, text in enumerate(lines, 1):
        if not text.endswith(b"\n"):
            break
        try:
            line = json.loads(text.decode(errors="replace"))
            if totals is None:
                require_format(line["format"], path)
                totals = _Totals(line)
            elif "error" in line:
                raise InputError(f"{path}: rank {line['rank']} has no profile: {line['error']}")
            elif "end" not in line:
                totals.add_rank(line)
            elif len(totals.profile["ranks"]) == totals.size > 0:
                return totals.profile
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(
                f"{path}:{number}: is damaged or is not an MPI profile ({error}); profile the run again"
            ) from None
    held = f" after {len(totals.profile['ranks'])} of {totals.size} ranks" if totals else ""
    raise InputError(
        f"{path}: the profile is cut short{held}; the program ended before MPI_Finalize was over, or the "
        "disk is full, so see that it finishes and run it again"
    )


def read(path: Path | str) -> Profile:
    try:
        with open(path, "rb") as lines:
            return _fold(lines, Path(path))
    except FileNotFoundError:
        raise InputError(
            f"{path}: no profile was written, so the profiler did not attach; the program must call "
            "MPI_Init and be linked dynamically to the kind of MPI (Open MPI or MPICH) that the profiler "
            "was built for"
        ) from None


def mpi_share(seconds: list[float], mpi_seconds: list[float]) -> float:
    """Percent of all ranks' time."""
    total = sum(seconds)
    return 100 * sum(mpi_seconds) / total if total > 0 else 0.0


def load_imbalance(seconds: list[float], mpi_seconds: list[float]) -> float:
    """Percent by which the mean rank computes less than the busiest: what perfect balance would save it."""
    compute = [max(whole - mpi_seconds[rank], 0.0) for rank, whole in enumerate(seconds)]
    busiest = max(compute, default=0.0)
    return max(100 * (1 - sum(compute) / len(compute) / busiest), 0.0) if busiest > 0 else 0.0


def measurements(profile: Profile) -> list[Measurement]:
    seconds = [rank["seconds"] for rank in profile["ranks"]]
    in_mpi = [rank["mpi_seconds"] for rank in profile["ranks"]]
    return [
        Measurement(metric="mpi_share", value=mpi_share(seconds, in_mpi), unit="%", better="lower"),
        Measurement(metric="load_imbalance", value=load_imbalance(seconds, in_mpi), unit="%", better="lower"),
    ]
