"""The nominal rate that bounds a micro-benchmark's bandwidth, where its runs show which ports carried it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from shakedown.core import formatting
from shakedown.core.campaign import Campaign
from shakedown.core.configuration import Configuration
from shakedown.core.proofs.network import CLAIM
from shakedown.core.proofs.traffic import device_bytes
from shakedown.core.schema import Run
from shakedown.core.units import in_base

if TYPE_CHECKING:
    from shakedown.outliers.nominal import Rating

# By program, since a study may rename a workload: whose bytes a metric counts. `pair` is one pair of ranks,
# one way; `both` is that both ways at once; `pairs` is all pairs together; `node` is all that leaves a node.
_COUNTED = {
    ("pingpong", "bandwidth_large"): "pair",
    ("bandwidth --mode one-way", "bandwidth_large"): "pair",
    ("bandwidth --mode two-way", "bandwidth_large"): "both",
    ("bandwidth --mode message-rate", "bandwidth_large"): "pairs",
    ("collective --operation alltoall", "injection_large"): "node",
    ("all-pairs", "bandwidth_median"): "pair",
    ("all-pairs", "bandwidth_worst"): "pair",
    ("osu_bw", "bandwidth_4mib"): "pair",
    ("osu_bibw", "bandwidth_4mib"): "both",
    ("osu_mbw_mr", "bandwidth_64kib"): "pairs",
    ("IMB-MPI1 PingPong", "bandwidth_4mib"): "pair",
}


def _links_filled(config: Configuration, metric: str) -> int:
    """How many links' worth of one direction the metric can reach. 0 if that is not known."""
    program, *options = (word.format_map(config.placeholders) for word in config.workload["command"])
    line = " ".join([PurePosixPath(program).name, *options, ""])
    counted = (
        what for (start, name), what in _COUNTED.items() if name == metric and line.startswith(f"{start} ")
    )
    place = config.placement
    if config.workload["kind"] != "micro" or place.nodes < 2:
        return 0
    alone = place.ranks == place.nodes  # Otherwise several pairs share a link.
    apart = not place.cyclic and place.nodes % 2 == 0 and place.ranks == place.nodes * place.ranks_per_node
    links = {"pair": int(alone), "both": 2 * alone, "pairs": place.nodes // 2 * apart, "node": 1}
    return links.get(next(counted, ""), 0)


def _is_proved(run: Run) -> bool:
    return any((claim["claim"], claim["verdict"]) == (CLAIM, "proved") for claim in run.get("proof", ()))


def rating(
    campaign: Campaign, config: Configuration | None, runs: Sequence[Run], metric: str, unit: str
) -> Rating | None:
    """A lab's links are software, and the rates that they report are made up. A shared node's counters hold other
    jobs' bytes. With `nearest`, each node may use another of its ports."""
    if not config or in_base(unit)[0] != "B/s" or not (links := _links_filled(config, metric)):
        return None
    site = config.site
    if site["lab"] or not site["slurm"]["exclusive"] or config.network.spread == "nearest":
        return None
    if not all(map(_is_proved, runs)):
        return None
    from shakedown.outliers import nominal  # Few results need it.

    rates = {
        nominal.gbit_s(
            nominal.carriers(device_bytes(campaign.evidence(run), site["devices"]), site["devices"])
        )
        for run in runs
    }
    if len(rates) > 1 or not (rate := rates.pop()):
        return None
    text = f"{links} x " * (links > 1) + f"{formatting.number(rate, 6)} Gbit/s"
    return nominal.Rating(text, nominal.in_unit(links * rate, unit))
