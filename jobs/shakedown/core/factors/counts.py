"""The factors `nodes`, `ranks`, `ranks_per_node` and `threads`. The layout turns them into a placement."""

from __future__ import annotations

import re
from collections.abc import Iterable

from shakedown.core.configuration import Configuration
from shakedown.core.factors.base import Factor, StudyError
from shakedown.core.model.evidence import Observed
from shakedown.core.model.plan import Plan
from shakedown.core.model.site import core_count
from shakedown.core.proofs import ranks
from shakedown.core.schema import Claim

_LEVEL = re.compile(r"(up to )?(\d{1,9})?\s*\*?\s*(cores|sockets|)", re.ASCII)


class Count(Factor):
    def __init__(self, name: str) -> None:
        self.name = name

    def most(self, plan: Plan) -> int:
        """Where `up to` stops, if no unit follows the number."""
        return plan["site"]["slurm"]["nodes"]

    def parse_level(self, text: str, plan: Plan) -> list[str]:
        """16; or 4*cores or 2*sockets, of one node. `up to` keeps the number to what the site has."""
        match = _LEVEL.fullmatch(text.strip().lower())
        if not match or not (match[2] or match[3]) or int(match[2] or 1) == 0:
            raise StudyError(f"{self.name} has '{text}'; write whole numbers from 1, as in [2, 4]")
        site, count, unit = plan["site"], int(match[2] or 1), match[3]
        if match[1]:
            count = min(count, site["slurm"]["nodes"] if unit else self.most(plan))
        return [
            str(count * {"": 1, "cores": core_count(site["node"]), "sockets": site["node"]["sockets"]}[unit])
        ]


class RankCount(Count):
    sets_scale = True

    def __init__(self) -> None:
        super().__init__("ranks")

    def most(self, plan: Plan) -> int:
        return super().most(plan) * core_count(plan["site"]["node"])

    def prove(self, config: Configuration, observed: Observed) -> Iterable[Claim | None]:
        yield ranks.world_size(config, observed.nodes, observed.printed_ranks)


class NodeCount(Count):
    sets_scale = True

    def __init__(self) -> None:
        super().__init__("nodes")

    def prove(self, config: Configuration, observed: Observed) -> Iterable[Claim | None]:
        yield ranks.hosts(config, observed.nodes)
