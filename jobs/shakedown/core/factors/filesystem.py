"""The factor `filesystem`: the named directory in which a storage workload writes."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from shakedown.core import formula
from shakedown.core.configuration import Configuration
from shakedown.core.factors.base import Factor, StudyError
from shakedown.core.levels import Unavailable, filesystem, require_disruption_allowed
from shakedown.core.model.evidence import Observed
from shakedown.core.model.plan import Plan
from shakedown.core.model.workload import PlannedWorkload
from shakedown.core.proofs import storage
from shakedown.core.schema import Claim

NONE_NAMED = "no file system is named; add one to shakedown_filesystems, or to the study's `filesystems`"
GROUPS = {"all": (False, True), "all local": (False,), "all shared": (True,)}  # By whether they are shared.


class FilesystemFactor(Factor):
    name = "filesystem"

    def names(self, workloads: Iterable[PlannedWorkload]) -> Collection[str]:
        return [self.name] if any(each["storage"] for each in workloads) else []

    def levels(self, plan: Plan) -> Collection[str]:
        return plan["filesystems"]

    def parse_level(self, text: str, plan: Plan) -> list[str]:
        """A group may be empty. The planner then leaves the workload out."""
        named = plan["filesystems"]
        if text not in named and (kinds := GROUPS.get(" ".join(text.lower().split()))):
            return [name for name, level in named.items() if filesystem.is_shared(level) in kinds]
        if not named:
            raise StudyError(NONE_NAMED)
        return super().parse_level(text, plan)

    def default(self, plan: Plan, workload: PlannedWorkload) -> str | None:
        return next(iter(plan["filesystems"]), None) if workload["storage"] else None

    def apply(self, config: Configuration) -> None:
        needs, name = config.workload["storage"], config.levels.get(self.name)
        if not needs:
            return
        if not name:
            raise Unavailable(NONE_NAMED)
        level = config.filesystem = config.plan["filesystems"][name]
        config.directory, is_shared = level["directory"], filesystem.is_shared(level)
        if needs == "shared" and not is_shared and config.placement.nodes > 1:
            raise Unavailable(f"its nodes must share a file, and each has its own {level['type']}")
        if needs == "disk" and (is_shared or level["type"] in filesystem.IN_MEMORY):
            raise Unavailable(f"it is for a node's own disk, which {level['type']} is not")
        if is_shared:
            require_disruption_allowed(config.site, "slow the file system for other users")
        try:
            config.storage_mb_per_rank = formula.evaluate(
                config.workload["storage_mb_per_rank"], config.placeholders
            )
        except formula.FormulaError as error:
            raise Unavailable(f"its formula {error}") from None

    def prove(self, config: Configuration, observed: Observed) -> Iterable[Claim | None]:
        if config.filesystem and observed.storage:
            yield storage.mounted(config.filesystem, observed.storage)
        if config.filesystem and observed.parsed and observed.parsed.status == "ok":
            yield storage.synced(config.filesystem, observed.parsed)
            yield storage.uncached(config.filesystem, observed.parsed)
