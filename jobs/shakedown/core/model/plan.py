"""plan.json: all that a node needs to work out any of a campaign's runs."""

from __future__ import annotations

from shakedown.core.model.levels import Definitions
from shakedown.core.model.site import SiteDict
from shakedown.core.model.workload import PlannedWorkload


class Plan(Definitions):
    format: int
    site: SiteDict
    workloads: dict[str, PlannedWorkload]
    timeout: float | None  # Seconds per run. None leaves it to each workload's estimate.
    energy: bool  # Whether runs count the energy of their timed part.
    timeline: (
        str  # The window of a profiled run in which every MPI call is recorded, as START:END in seconds.
    )
