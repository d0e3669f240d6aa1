"""The factors `env.NAME`: any environment variable of the ranks."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

from shakedown.core.configuration import Configuration
from shakedown.core.factors.base import FactorFamily, StudyError
from shakedown.core.model.evidence import Observed
from shakedown.core.model.workload import PlannedWorkload
from shakedown.core.proofs import settings
from shakedown.core.schema import Claim

_RESERVED = re.compile("SHAKEDOWN_|LD_PRELOAD$|UCX_LOG_FILE$")


class EnvironmentFactor(FactorFamily):
    name = "env."

    def names(self, workloads: Iterable[PlannedWorkload]) -> Collection[str]:
        return ()

    def parse_name(self, text: str, workloads: Iterable[PlannedWorkload]) -> str | None:
        match = re.fullmatch(r"(?i:env)\.([A-Za-z_]\w*)", text.strip(), re.ASCII)
        if match and _RESERVED.match(match[1]):
            raise StudyError(f"{match[1]} carries the proofs, so it can't be a factor")
        return self.name + match[1] if match else None

    def apply(self, config: Configuration) -> None:
        own = {name: text.format_map(config.placeholders) for name, text in config.workload["env"].items()}
        config.own_env = own | self.members(config)
        config.env |= config.own_env

    def prove(self, config: Configuration, observed: Observed) -> Iterable[Claim | None]:
        """Of every factor's variables."""
        yield settings.environment(config, observed.nodes)
