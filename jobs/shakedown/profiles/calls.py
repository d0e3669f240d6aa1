"""Where the time goes: by rank, phase, function and message size."""

from collections import defaultdict
from dataclasses import dataclass

from shakedown.core.errors import InputError, suggest
from shakedown.core.profile import CallTotals, Family, Phase, Profile, load_imbalance, mpi_share

# A message is seen again by its receive and by its waits. These families see it once, as it sets out.
ORIGINATING: frozenset[Family] = frozenset({"send", "collective", "exchange", "one-sided"})


@dataclass(frozen=True)
class RankTime:
    rank: int
    host: str
    mpi_seconds: float
    compute_seconds: float


@dataclass(frozen=True)
class PhaseTime:
    name: str
    seconds: float  # Mean over ranks.
    mpi_seconds: float
    mpi_share: float  # Percent.
    load_imbalance: float
    calls: int


@dataclass(frozen=True)
class FunctionTotal:
    function: str
    family: Family
    calls: int
    seconds: float  # Summed over ranks and threads.
    messages: int
    bytes: int
    call_share: float  # Percent of all MPI calls.
    time_share: float  # Percent of the time in all MPI calls.


@dataclass(frozen=True)
class SizeBin:
    up_to: int  # Messages of over half this many bytes, and at most this many.
    messages: int
    bytes: int
    calls: int  # Whose largest message is in this bin.
    seconds: float


def select(profile: Profile, phase: str | None) -> list[Phase]:
    chosen = [one for one in profile["phases"] if phase in (None, one["name"])]
    if phase is not None and not chosen:
        names = [one["name"] for one in profile["phases"] if one["name"]]
        raise InputError(f"the profile has no phase '{phase}'; {suggest(phase, names)}")
    return chosen


def _cells(profile: Profile, phase: str | None) -> list[CallTotals]:
    return [cell for one in select(profile, phase) for cell in one["cells"]]


def time_by_rank(profile: Profile, phase: str | None = None) -> list[RankTime]:
    phases = select(profile, phase)
    times = []
    for number, rank in enumerate(profile["ranks"]):
        seconds = sum(one["seconds"][number] for one in phases)
        in_mpi = sum(one["mpi_seconds"][number] for one in phases)
        times.append(RankTime(number, rank["host"], in_mpi, max(seconds - in_mpi, 0.0)))
    return times


def by_phase(profile: Profile) -> list[PhaseTime]:
    ranks = len(profile["ranks"])
    return [
        PhaseTime(
            phase["name"],
            sum(phase["seconds"]) / ranks,
            sum(phase["mpi_seconds"]) / ranks,
            mpi_share(phase["seconds"], phase["mpi_seconds"]),
            load_imbalance(phase["seconds"], phase["mpi_seconds"]),
            sum(cell["calls"] for cell in phase["cells"]),
        )
        for phase in profile["phases"]
    ]


def by_function(profile: Profile, phase: str | None = None) -> list[FunctionTotal]:
    """The most time first."""
    cells = _cells(profile, phase)
    all_calls = sum(cell["calls"] for cell in cells)
    all_seconds = sum(cell["seconds"] for cell in cells)
    groups: dict[str, list[CallTotals]] = defaultdict(list)
    for cell in cells:
        groups[cell["function"]].append(cell)
    totals = []
    for function, group in groups.items():
        calls = sum(cell["calls"] for cell in group)
        seconds = sum(cell["seconds"] for cell in group)
        totals.append(
            FunctionTotal(
                function,
                profile["families"][function],
                calls,
                seconds,
                sum(cell["messages"] for cell in group),
                sum(cell["bytes"] for cell in group),
                100 * calls / all_calls if all_calls else 0.0,
                100 * seconds / all_seconds if all_seconds else 0.0,
            )
        )
    return sorted(totals, key=lambda total: (-total.seconds, total.function))


def size_histogram(profile: Profile, function: str | None = None, phase: str | None = None) -> list[SizeBin]:
    """The bins that hold something, for one function or else for every message as it sets out."""
    groups: dict[int, list[CallTotals]] = defaultdict(list)
    for cell in _cells(profile, phase):
        name = cell["function"]
        wanted = name == function if function else profile["families"][name] in ORIGINATING
        if wanted and cell["up_to"] is not None:
            groups[cell["up_to"]].append(cell)
    return [
        SizeBin(
            up_to,
            sum(cell["messages"] for cell in group),
            sum(cell["bytes"] for cell in group),
            sum(cell["calls"] for cell in group),
            sum(cell["seconds"] for cell in group),
        )
        for up_to, group in sorted(groups.items())
    ]
