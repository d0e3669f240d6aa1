"""What every factor can be asked."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from shakedown.core.configuration import Configuration
from shakedown.core.errors import match_name, suggest_item
from shakedown.core.model.evidence import Observed
from shakedown.core.model.plan import Plan
from shakedown.core.model.workload import PlannedWorkload
from shakedown.core.schema import Claim


class StudyError(Exception):
    """A study has a wrong factor or level. The planner adds the file and the line."""


class Factor:
    """Something that a study can vary. A subclass overrides what it needs."""

    name: str  # It ends in a dot for a family of factors, such as env.NAME.
    sets_scale = False  # More of it is more of the machine, so reports draw scaling curves over it.
    sets_problem = False  # Its levels do different work, so their times don't compare as speeds.

    def names(self, workloads: Iterable[PlannedWorkload]) -> Collection[str]:
        """What a study of these workloads may write under `factors`."""
        return [self.name]

    def parse_name(self, text: str, workloads: Iterable[PlannedWorkload]) -> str | None:
        """The name as records spell it, if `text` means this factor."""
        return match_name(text.replace("-", "_"), self.names(workloads))

    def levels(self, plan: Plan) -> Collection[str] | None:
        """The levels to choose from, or None if any text is one."""
        return None

    def all_levels(self, plan: Plan) -> list[str]:
        """What the level `all` stands for, if anything."""
        return []

    def parse_level(self, text: str, plan: Plan) -> list[str]:
        """The levels that a study means by `text`, as records spell them."""
        known = self.levels(plan)
        if known is None:
            return [text]
        if found := match_name(text, known):
            return [found]
        if text.lower() == "all" and (every := self.all_levels(plan)):
            return every
        raise StudyError(f"unknown {self.name} '{text}'; {suggest_item(text, known)}")

    def default(self, plan: Plan, workload: PlannedWorkload) -> str | None:
        """The level of a study that leaves the factor out."""
        return None

    def apply(self, config: Configuration) -> None:
        """Add the effect of its level in `config.levels` to the job and the launch, or raise Unavailable."""

    def read_node(self) -> dict[str, str]:
        """Evidence that only its proof needs. Each node's collector calls this after every run."""
        return {}

    def prove(self, config: Configuration, observed: Observed) -> Iterable[Claim | None]:
        """Did the level hold during the run? None stands for a claim that does not apply to it."""
        return ()


class FactorFamily(Factor):
    """Factors that share a prefix."""

    def members(self, config: Configuration) -> dict[str, str]:
        """The levels of those that the study varies, by their names without the prefix."""
        given = config.factors.items()
        return {name.removeprefix(self.name): level for name, level in given if name.startswith(self.name)}
