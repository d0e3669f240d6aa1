"""Views of an MPI profile (core.profile), as pure functions.

Where a view takes `phase`, None means the whole run and "" the time outside every phase.
"""

from shakedown.profiles.calls import by_function, by_phase, size_histogram, time_by_rank
from shakedown.profiles.timeline import perfetto, timeline
from shakedown.profiles.traffic import bytes_by_rank, locality, mosaic

__all__ = [
    "by_function",
    "by_phase",
    "bytes_by_rank",
    "locality",
    "mosaic",
    "perfetto",
    "size_histogram",
    "time_by_rank",
    "timeline",
]
