"""Where an effect's time went, and its cause, as a clause for its sentence."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from shakedown.analysis import Effect
from shakedown.core import formatting
from shakedown.core.campaign import Campaign

_MOST = 4  # Profiles are slow to read.


class Causes:
    def __init__(self, campaigns: Mapping[str, Campaign]) -> None:
        self._campaigns, self._asked = campaigns, 0
        self._applications = {
            name
            for each in campaigns.values()
            for name, summary in each.header.get("workloads", {}).items()
            if summary.get("kind") != "micro"
        }

    def _has_evidence(self, workload: str) -> bool:
        runs = (run for each in self._campaigns.values() for run in each.runs if run["workload"] == workload)
        return workload in self._applications and any("profile" in run or "detail" in run for run in runs)

    def clause(self, effect: Effect) -> str:
        """Such as ", 95% of it in MPI_Wait; the likely cause is link bandwidth". Empty if nothing is known.

        It is what `explain` says of the setting whose ratio is nearest to the effect's.
        """
        overall = effect.overall
        if self._asked >= _MOST or not overall.ratio or not self._has_evidence(overall.workload):
            return ""
        from shakedown import explain  # It is slow to import.
        from shakedown.explain.result import CAUSES

        self._asked += 1
        size = math.log(overall.ratio)
        nearest = min(effect.settings, key=lambda each: abs(math.log(each.ratio or 1) - size))
        (found,) = explain.explain_each(self._campaigns, [replace(nearest, verdict=overall.verdict)])
        extra: dict[str, float] = defaultdict(float)
        for change in found.changes if found.parts else ():
            extra[change.function or "computing"] += found.share(change) or 0
        clause = ""
        if extra:
            place, share = max(extra.items(), key=lambda item: item[1])
            clause = f", {'all' if share > 0.995 else formatting.share(share)} of it in {place}"
        if found.causes:
            cause = found.causes[0]
            where = f" on {formatting.series(cause.nodes)}" if cause.nodes else ""
            clause += f"; the likely cause is {CAUSES[cause.name]}{where}"
        return clause
