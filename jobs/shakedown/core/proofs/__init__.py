"""Did each level really hold? docs/proofs.md states the thresholds.

Every proof reads `nodes`: by host, what its collector gathered (see shakedown.node.evidence).
"""

from __future__ import annotations

from collections.abc import Mapping

from shakedown.core.levels import Spec
from shakedown.core.proofs import binding, network, ranks, settings
from shakedown.core.run.configuration import Configuration
from shakedown.core.schema import Claim


def prove(config: Configuration, nodes: Mapping[str, Spec], reported_ranks: int | None) -> list[Claim]:
    """`reported_ranks` is the world size by the program's own output, if it gives one."""
    claims = [
        ranks.world_size(config, nodes, reported_ranks),
        ranks.hosts(config, nodes),
        ranks.library(config, nodes),
        ranks.runtime(config, nodes),
        binding.cpus(config, nodes),
        binding.memory(config, nodes),
        network.interconnect(config, nodes),
        settings.tuning(config, nodes),
        settings.environment(config, nodes),
    ]
    return [claim for claim in claims if claim]
