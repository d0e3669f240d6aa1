"""The factor `build`: whether an application is the image's, or the site's own from its modules."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

from shakedown.core.configuration import Configuration
from shakedown.core.factors.base import Factor, StudyError
from shakedown.core.levels import Unavailable
from shakedown.core.model.evidence import Observed
from shakedown.core.model.plan import Plan
from shakedown.core.model.workload import PlannedWorkload
from shakedown.core.proofs import ranks
from shakedown.core.run.launch import PREFIX
from shakedown.core.schema import Claim

BUNDLED = "bundled"


class BuildFactor(Factor):
    """A level is `bundled`, or modules with spaces between them, and perhaps a colon and the program's name."""

    name = "build"

    def names(self, workloads: Iterable[PlannedWorkload]) -> Collection[str]:
        return (
            [self.name]
            if any(each["site_program"] or each["runs_in"] == "host" for each in workloads)
            else []
        )

    def parse_level(self, text: str, plan: Plan) -> list[str]:
        if not re.fullmatch(r"[^:\x00-\x1f]*[^:\s][^:\x00-\x1f]*(: *[^:\s{}=]+)?", text.strip()):
            raise StudyError(
                f"'{text}' is no build; write {BUNDLED}, or a module such as gromacs/2024, or gromacs/2024:gmx_mpi_d"
            )
        return [BUNDLED if text.strip().lower() == BUNDLED else " ".join(text.split())]

    def apply(self, config: Configuration) -> None:
        level, workload = config.levels.get(self.name), config.workload
        is_bundled = workload["runs_in"] == "image"
        if level == BUNDLED and not is_bundled:
            raise Unavailable("it is not in Shakedown's image; name the site's module")
        if level in (None, BUNDLED):
            return
        names, _, named = str(level).partition(":")
        if named and not workload["site_program"]:
            raise Unavailable("it has no `site_program` for another to replace; name only modules")
        program, (first, *rest) = named.strip() or workload["site_program"], workload["command"]
        if first == workload["site_program"]:
            first = program
        elif is_bundled:  # By its path, since the bundled program lies beside it, and must not be found.
            first = f"{config.image['unpacked']}{PREFIX}/bin/".replace("{", "{{").replace("}", "}}") + first
            config.env["SHAKEDOWN_PROGRAM"] = program
        loaded = [*workload["modules"], *names.split()]
        config.workload = {**workload, "runs_in": "host", "modules": loaded, "command": [first, *rest]}
        config.levels["runtime"] = config.factors.get("runtime", "native")

    def prove(self, config: Configuration, observed: Observed) -> Iterable[Claim | None]:
        if config.levels.get(self.name, BUNDLED) != BUNDLED:
            yield ranks.site_build(config, observed.nodes)
