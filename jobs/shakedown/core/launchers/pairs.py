"""For a workload with a `server`. The collectors start its two ends, so nothing places or binds a rank."""

from __future__ import annotations

from shakedown.core.configuration import Configuration
from shakedown.core.launchers.base import Launcher
from shakedown.core.levels import Unavailable, pairs
from shakedown.core.model.site import SiteDict, StackDict

_WITHOUT_EFFECT = {"interconnect": "auto", "layout": "default", "threads": "1"}


class Pairs(Launcher):
    def is_offered(self, site: SiteDict, stack: StackDict) -> bool:
        return False

    def check(self, config: Configuration) -> None:
        for factor, usual in _WITHOUT_EFFECT.items():
            if config.levels.get(factor, usual) != usual:
                raise Unavailable(f"it runs as a server and a client, which `{factor}` doesn't change")
        if config.step_options or config.tuning["thp"]:
            raise Unavailable("it runs as a server and a client, and this tuning is applied to ranks")
        if not pairs.site_ports(config.workload, config.site):
            raise Unavailable(f"the nodes have no working {config.workload['ports'].upper()} port")
        pairs.round_count(config.placement.nodes, config.parameters)

    def command(self, config: Configuration) -> list[str]:
        return []
