"""How often `compare` is right where the truth is known. `python -m bench.simulation` prints the rates."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from shakedown.analysis.estimate import Floats, RatioEstimate, Sample, estimate
from shakedown.analysis.verdicts import Judgement, decide, interval_miss
from shakedown.core import formatting


@dataclass(frozen=True)
class World:
    noise: float = 0.01  # Log-normal.
    outliers: float = 0.02  # The share of runs that are slowed...
    slowed: tuple[float, float] = (1.2, 2.0)  # ...by a factor in this range.
    nodes: float = 0.03  # The spread between blocks, which paired runs share.
    unlike: float = 1.0  # The level's noise over the baseline's.
    mixed: bool = False  # Each comparison has its own noise, from a third to three times `noise`.
    digits: int | None = None  # Decimals that times of about 1 s are rounded to.
    paired: bool = True
    more: int = 1  # The baseline has this many times the runs of the level.


# The margin calls most chance differences under 1% noise `same`, so false alarms are counted without it.
NO_MARGIN = 0.0

WORLDS = {
    "1% noise, no outliers": World(outliers=0),
    "1% noise, 2% outliers": World(),
    "5% noise, 5% outliers": World(noise=0.05, outliers=0.05, slowed=(1.2, 4)),
    "30% noise (skewed)": World(noise=0.3),
    "noise differs by cell and side": World(unlike=4, mixed=True),
    "rounded to 1% (ties)": World(noise=0.004, nodes=0, digits=2),
    "unpaired": World(paired=False),
    "unpaired, one side 8 times noisier": World(paired=False, nodes=0, unlike=8),
    "unpaired, the noisier side has a third of the runs": World(paired=False, nodes=0, unlike=3, more=3),
}


def draw(
    world: World, comparisons: int, blocks: int, change: float | Floats, seed: int
) -> tuple[Floats, Floats]:
    """Times of a baseline, and of a level that is `change` times as fast; a row for each comparison."""
    chance = np.random.default_rng([seed, comparisons, blocks])
    shape = (2, comparisons, blocks * world.more)
    noise = world.noise * np.array([1, world.unlike])[:, None, None]
    if world.mixed:
        noise = noise * 3 ** chance.uniform(-1, 1, (comparisons, 1))
    nodes = chance.normal(0, world.nodes, shape[1:] if world.paired else shape)
    times = chance.uniform(1.1, 1.4, (comparisons, 1)) * np.exp(nodes + noise * chance.normal(size=shape))
    times *= np.where(chance.random(shape) < world.outliers, chance.uniform(*world.slowed, shape), 1)
    times[1] /= np.reshape(change, (-1, 1))
    if world.digits is not None:
        times = times.round(world.digits)
    return times[0], times[1, :, :blocks]


def _samples(world: World, base: Floats, level: Floats) -> list[Sample]:
    return [
        Sample(top, bottom, world.paired) for top, bottom in zip(base.tolist(), level.tolist(), strict=True)
    ]


def _changes(campaigns: int, size: int, change: float) -> Floats:
    """The first comparison of each campaign has the change, and the rest have none."""
    return np.tile([change] + [1.0] * (size - 1), campaigns)


def _judged(estimates: list[RatioEstimate], size: int, margin: float, looks: int) -> list[list[Judgement]]:
    return [
        decide(estimates[start : start + size], margin, looks) for start in range(0, len(estimates), size)
    ]


def fixed(
    world: World,
    campaigns: int,
    size: int,
    blocks: int,
    change: float = 1,
    margin: float = 0.02,
    seed: int = 0,
) -> list[list[Judgement]]:
    samples = _samples(world, *draw(world, campaigns * size, blocks, _changes(campaigns, size, change), seed))
    return _judged(estimate(samples), size, margin, looks=1)


def adaptive(
    world: World, campaigns: int, size: int, change: float = 1, margin: float = 0.02, seed: int = 0
) -> tuple[list[list[Judgement]], float]:
    """Waves of five blocks, up to thirty, for what is undecided. Also gives the mean number of blocks."""
    base, level = draw(world, campaigns * size, 30, _changes(campaigns, size, change), seed)
    blocks = np.zeros(len(base), dtype=int)
    more = np.full(len(base), True)
    estimates = [RatioEstimate(1, 1, 1, 1)] * len(base)
    while more.any():
        blocks[more] += 5
        for n in np.unique(blocks[more]):
            rows = np.flatnonzero(more & (blocks == n))
            fresh = estimate(_samples(world, base[rows, :n], level[rows, :n]), interval_miss(6))
            for row, each in zip(rows, fresh, strict=True):
                estimates[row] = each
        judged = _judged(estimates, size, margin, looks=6)
        more = np.array([each.verdict == "undecided" for family in judged for each in family]) & (blocks < 30)
    return judged, float(blocks.mean())


def covered(judged: list[list[Judgement]], truth: float = 1) -> float:
    return float(np.mean([each.low <= truth <= each.high for family in judged for each in family]))


def alarmed(judged: list[list[Judgement]]) -> float:
    return float(np.mean([any(each.verdict in ("better", "worse") for each in family) for family in judged]))


def found(judged: list[list[Judgement]]) -> float:
    return float(np.mean([family[0].verdict == "better" for family in judged]))


def _row(*cells: object) -> str:
    return formatting.markdown_row(f"{100 * c:.1f}" if isinstance(c, float) else str(c) for c in cells)


def _head(*cells: str) -> str:
    return "\n" + formatting.markdown_head(cells, right=range(1, len(cells)))


def tables() -> Iterator[str]:
    counts = (2, 3, 5, 10, 20)
    results = {name: [fixed(w, 400, 40, n, margin=NO_MARGIN) for n in counts] for name, w in WORLDS.items()}
    for title, rate in (("intervals that cover, %", covered), ("campaigns with a false alarm, %", alarmed)):
        yield _head(title, *(f"{n} blocks" for n in counts))
        yield from (_row(name, *map(rate, judged)) for name, judged in results.items())
    yield _head("a 5% change is found, %", "alone, 5 blocks", "one of 40, 10 blocks")
    for slowed in ((1.05, 1.1), (1.1, 1.3), (1.2, 2), (2, 10)):
        world = replace(World(), slowed=slowed)
        rates = found(fixed(world, 4000, 1, 5, 1.05)), found(fixed(world, 500, 40, 10, 1.05))
        yield _row(f"outliers {slowed[0]} to {slowed[1]} times as slow", *rates)
    yield _head(
        "`repeats: auto`", "cover, %", "false alarms, %", "mean blocks", "5% change among 40 found, %"
    )
    for noise in (0.01, 0.02, 0.05):
        judged, blocks = adaptive(World(noise=noise), 200, 40)
        power = found(adaptive(World(noise=noise), 100, 40, 1.05)[0])
        yield _row(
            f"{formatting.share(noise)} noise, 2% outliers",
            covered(judged),
            alarmed(judged),
            f"{blocks:.1f}",
            power,
        )


if __name__ == "__main__":
    for line in tables():
        print(line, flush=True)
