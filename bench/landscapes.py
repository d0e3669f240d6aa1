"""Imaginary studies of 500 combinations whose best is known. `python -m bench.landscapes` searches them."""

import itertools
import math
import sys
from dataclasses import dataclass

import numpy as np

from shakedown.analysis.linear import Floats
from shakedown.analysis.search.strategy import Leaderboard, Trial, round_size, screening
from shakedown.analysis.search.surrogate import Space
from shakedown.core import formatting

SHAPES = ((5, 5, 5, 4), (2, 2, 5, 5, 5), (10, 5, 5, 2))
CONFIRMING = 10
RUNS = 99  # Under a fifth of one run of each combination, the confirmation included.


@dataclass(frozen=True)
class World:
    """Standard deviations of the logarithm of performance, and shares of the runs or combinations."""

    main: float = 0.06  # A typical factor's. Factors differ from it by a factor of two either way.
    pairs: float = 0.02  # Of the pairs of factors that interact.
    interacting: float = 0.4
    own: float = 0.005  # What no factor and no pair explains.
    blocks: float = 0.03
    noise: float = 0.01
    disturbed: float = 0.02  # Runs that are 1.2 to 2 times as slow.
    failing: float = 0.03  # Combinations that fail, beside all those with one pair of levels.
    bottleneck: bool = False  # Times add, so that one bad level hides what the other factors do.


WORLDS = {
    "usual": World(),
    "no interactions": World(pairs=0, own=0),
    "times add up": World(main=0.2, bottleneck=True),
    "3% noise": World(noise=0.03),
    "a fifth fail": World(failing=0.2),
    "every pair interacts by 4%": World(pairs=0.04, interacting=1),
    "2% that nothing explains": World(own=0.02),
}


class Landscape:
    def __init__(self, world: World, seed: int) -> None:
        self._world, self._draw = world, np.random.default_rng(seed)
        draw, shape = self._draw, SHAPES[seed % len(SHAPES)]
        self.levels = [[f"v{place}" for place in range(count)] for count in shape]
        self.combinations = list(itertools.product(*self.levels))
        rows = np.array(list(itertools.product(*map(range, shape))))
        effects = [
            draw.normal(0, world.main * draw.lognormal(0, 0.7), count)[column]
            for count, column in zip(shape, rows.T, strict=True)
        ]
        truth = -np.log(np.mean(np.exp(effects), axis=0)) if world.bottleneck else np.sum(effects, axis=0)
        for a, b in itertools.combinations(range(len(shape)), 2):
            if draw.random() < world.interacting:
                truth += draw.normal(0, world.pairs, (shape[a], shape[b]))[rows[:, a], rows[:, b]]
        self.truth: Floats = truth + draw.normal(0, world.own, len(rows))
        pair = draw.choice(len(shape), 2, replace=False)
        self.fails = np.all(rows[:, pair] == draw.choice(rows)[pair], axis=1)
        self.fails |= draw.random(len(rows)) < world.failing
        self.fails[0] = False  # The baseline is what the site runs today.

    def block(self, chosen: list[int]) -> list[float | None]:
        world, draw = self._world, self._draw
        scores = self.truth[chosen] + draw.normal(0, world.blocks) + draw.normal(0, world.noise, len(chosen))
        scores -= (draw.random(len(chosen)) < world.disturbed) * np.log(draw.uniform(1.2, 2, len(chosen)))
        return [None if self.fails[each] else float(x) for each, x in zip(chosen, scores, strict=True)]

    def shortfall(self, combination: int | None) -> float:
        """The share of the best's performance that it lacks."""
        if combination is None or self.fails[combination]:
            return 1.0
        return -math.expm1(self.truth[combination] - np.max(self.truth[~self.fails]))


def search(world: World, seed: int, runs: int = RUNS) -> tuple[float, int]:
    """The winner's shortfall, and the runs used."""
    landscape = Landscape(world, seed)
    space = Space.of(landscape.levels, landscape.combinations)
    trials: list[Trial] = []
    chosen, done = screening(space, 0, runs - CONFIRMING, str(seed)), 0
    while chosen:
        trials += map(Trial, chosen, itertools.repeat(done), landscape.block(chosen))
        leaderboard, done = Leaderboard(space, trials), done + 1
        count = round_size(done, runs - CONFIRMING - len(trials))
        chosen = leaderboard.next_round(done, count, str(seed)) if count else []
    return landscape.shortfall(leaderboard.leader), len(trials) + CONFIRMING


def main(studies: int, runs: int) -> None:
    headings = ["world", "within 2%, %", "within 5%, %", "mean shortfall, %", "most runs"]
    print(formatting.markdown_head(headings, right=range(1, 5)))
    for name, world in WORLDS.items():
        short, used = np.array([search(world, 1000 + seed, runs) for seed in range(studies)]).T
        shares = [f"{100 * np.mean(short <= limit):.1f}" for limit in (0.02, 0.05)]
        cells = [name, *shares, f"{100 * np.mean(short):.2f}", f"{max(used):.0f}"]
        print(formatting.markdown_row(cells), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200, int(sys.argv[2]) if sys.argv[2:] else RUNS)
