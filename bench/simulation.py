"""How often the verdicts are right where the truth is known. `python -m bench.simulation` prints the rates.

Each trial is a whole campaign, which goes through the same analysis as a real one.
"""

import itertools
import json
import math
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

from shakedown.adaptive.repeats import undecided
from shakedown.analysis.experiment import Analysis, analyse
from shakedown.core import formatting
from shakedown.core.campaign import Campaign
from shakedown.core.schema import FORMAT, Run
from shakedown.plan.order import Order

Factors = Mapping[str, str]

NOISE = 0.02
NO_MARGIN = 0.0  # A margin calls small chance differences `same`, so false verdicts are counted without one.
RECORDED = Path(__file__).with_name("noise")


class Place(NamedTuple):
    """All that the noise of a run may depend on."""

    workload: str
    factors: Factors
    block: int
    of_workload: int  # The runs before it in its block...
    of_any: int  # ...of its own workload, and of any.


def _steady(*key: object) -> random.Random:
    """For what must be the same in several runs."""
    return random.Random(str(key))


def _is_first_setting(place: Place) -> bool:
    return set(place.factors.values()) == {"a"}


# The logarithm of a run's time, given the campaign's seed and its source of chance.
Noise = Callable[[Place, int, random.Random], float]


def _normal(_: Place, __: int, chance: random.Random) -> float:
    return chance.gauss(0, NOISE)


def _slowed(share: float, least: float, most: float) -> Noise:
    return lambda _, __, chance: (
        chance.gauss(0, NOISE) + (chance.random() < share) * math.log(chance.uniform(least, most))
    )


def _student(freedom: int) -> Noise:
    return lambda _, __, chance: (
        chance.gauss(0, NOISE) / math.sqrt(chance.gammavariate(freedom / 2, 2 / freedom))
    )


def _by_block(spread: float) -> Noise:
    return lambda at, seed, chance: chance.gauss(
        _steady(seed, at.workload, at.block, at.factors["x"]).gauss(0, spread), NOISE
    )


NOISES: Mapping[str, Noise] = {
    "normal": _normal,
    "normal, 30%": lambda _, __, chance: chance.gauss(0, 0.3),
    "a block's first run is 10% slow": lambda at, _, chance: chance.gauss(0.1 * (at.of_any == 0), NOISE / 2),
    "a workload's first run is 7% slow": lambda at, _, chance: chance.gauss(
        0.07 * (at.of_workload == 0), NOISE / 2
    ),
    "each run of a block is 2% slower": lambda at, _, chance: chance.gauss(0.02 * at.of_any, NOISE / 2),
    "2% of runs take up to twice as long": _slowed(0.02, 1.2, 2),
    "two modes, 1 run in 10": _slowed(0.1, 1.3, 1.3),
    "two modes, 3 runs in 10": _slowed(0.3, 1.3, 1.3),
    "two modes, equally common": _slowed(0.5, 1.3, 1.3),
    "heavy tails (t, 3 degrees of freedom)": _student(3),
    "heavy tails (Cauchy)": _student(1),
    "skewed (exponential)": lambda _, __, chance: chance.expovariate(1 / 0.05),
    "one level is 3 times as noisy": lambda at, _, chance: chance.gauss(
        0, NOISE * (3 if at.factors["x"] == "b" else 1)
    ),
    "one configuration is 3 times as noisy": lambda at, _, chance: chance.gauss(
        0, NOISE * (3 if _is_first_setting(at) else 1)
    ),
    "each configuration has its own scatter": lambda at, seed, chance: chance.gauss(
        0, NOISE * 3 ** _steady(seed, at.workload, at.factors).uniform(-1, 1)
    ),
    "a level's effect varies from block to block": _by_block(NOISE),
    "it varies by half as much": _by_block(NOISE / 2),
}


def recorded(name: str) -> Noise:
    """Real timings of one configuration, dealt out in the order in which they ran, from anywhere in the series."""
    times = json.loads((RECORDED / f"{name}.json").read_text())["seconds"]
    dealt: dict[str, int] = {}
    newest: list[int] = []

    def deal(place: Place, seed: int, chance: random.Random) -> float:
        if newest != [seed]:
            newest[:] = [seed]
            dealt.clear()
        dealt[place.workload] = dealt.get(place.workload, chance.randrange(len(times))) + 1
        return math.log(times[dealt[place.workload] % len(times)])

    return deal


@dataclass(frozen=True)
class Study:
    levels: Sequence[int] = (2,)  # Of the factors x, y and z, whose levels are a, b and c.
    workloads: int = 1
    blocks: int | Literal["auto"] = 5
    # How the runs are arranged: by the planner; at random, as release 0.1 did; with each level of x in blocks of its
    # own; or as an import that has no blocks.
    order: Literal["planned", "random", "unpaired", "imported"] = "planned"
    nodes: float = 0.03  # The spread between blocks.
    tick: float = 0  # Of the timer, as a share of a run's time.
    gain: Callable[[Factors], float] = field(default=lambda _: 1.0)  # The true performance.

    def settings(self) -> list[dict[str, str]]:
        names = "xyz"[: len(self.levels)]
        return [
            dict(zip(names, each, strict=True))
            for each in itertools.product(*("abc"[:n] for n in self.levels))
        ]


class _Configuration(NamedTuple):
    workload: str
    factors: dict[str, str]


class Simulated(Campaign):
    """A campaign that exists only in memory."""

    def __init__(self, study: Study, noise: Noise, seed: int) -> None:
        self.directory, self.runs, self.attempts = Path(f"simulated-{seed}"), [], []
        self._study, self._noise, self._seed = study, noise, seed
        self._chance, self._blocks = random.Random(seed), 0
        self._order = Order(self._chance)
        factors = {name: list("abc"[:n]) for name, n in zip("xyz", study.levels, strict=False)}
        self.header = {"format": FORMAT, "id": str(seed), "name": "simulated", "factors": factors}
        self.header["margin"] = NO_MARGIN
        wanted = [_Configuration(f"w{n}", each) for n in range(study.workloads) for each in study.settings()]
        if study.blocks != "auto":
            self._run(wanted, study.blocks)
            return
        self.header["margin"] = 0.02  # Or no campaign would stop early.
        self.header["adaptive"] = {"first": 5, "step": 5, "most": 30, "waves": 1, "budget": 0}
        while wanted:
            self._run(wanted, 5)
            wanted = [_Configuration(each.workload, dict(each.factors)) for each in undecided(self)]

    def _run(self, configurations: Sequence[_Configuration], repeats: int) -> None:
        allocations: dict[str, dict[str, list[_Configuration]]] = {}
        for each in configurations:
            allocation = each.factors["x"] if self._study.order == "unpaired" else ""
            allocations.setdefault(allocation, {}).setdefault(each.workload, []).append(each)
        for _, groups in itertools.product(range(repeats), allocations.values()):
            order = Order(self._chance) if self._study.order == "random" else self._order
            self._run_block(order.block(list(groups.values())))

    def _run_block(self, block: Sequence[_Configuration]) -> None:
        study, is_imported = self._study, self._study.order == "imported"
        self._blocks += 1
        these_nodes, earlier = (
            self._chance.gauss(0, study.nodes),
            dict.fromkeys((each.workload for each in block), 0),
        )
        for of_any, (workload, factors) in enumerate(block):
            place = Place(workload, factors, self._blocks, earlier[workload], of_any)
            earlier[workload] += 1
            log = self._noise(place, self._seed, self._chance) + these_nodes * (not is_imported)
            seconds = math.exp(max(-20, min(log, 20))) / study.gain(factors)
            if study.tick:
                usual = _steady(self._seed, workload).uniform(1, 1.2) / study.tick
                seconds = round(seconds * usual)
            run: Run = {
                "run": f"r{len(self.runs)}",
                "block": "" if is_imported else f"b{self._blocks}",
                "attempt": "1",
                "workload": workload,
                "factors": factors,
                "status": "ok",
                "measurements": [{"metric": "time", "value": seconds, "unit": "s", "better": "lower"}],
            }
            if not is_imported:
                run["started"] = len(self.runs)
            self.runs.append(run)


def trials(
    study: Study, noise: Noise, count: int, seed: int = 0, margin: float | None = None
) -> Iterator[Analysis]:
    return (analyse(Simulated(study, noise, 100_000 * seed + trial), margin=margin) for trial in range(count))


class Rates(NamedTuple):
    false_verdicts: float  # The share of campaigns that have any.
    coverage: float  # The lesser of that of the single settings' intervals and that of the pooled effects'.


def rates(study: Study, noise: Noise, count: int, seed: int = 0) -> Rates:
    """For a study whose factors change nothing but by a gain that depends on x alone."""
    wrong = 0
    covered: tuple[list[bool], list[bool]] = [], []
    for analysis in trials(study, noise, count, seed):
        is_wrong = False
        for hits, own in zip(
            covered, (analysis.comparisons, [e.overall for e in analysis.effects]), strict=True
        ):
            for each in own:
                truth = study.gain({"x": each.level}) / study.gain({"x": "a"}) if each.by == "x" else 1
                is_wrong |= each.verdict == "worse" or (each.verdict == "better" and truth == 1)
                hits.append(each.low is not None and each.high is not None and each.low <= truth <= each.high)
        wrong += is_wrong
    return Rates(wrong / count, min(sum(hits) / len(hits) for hits in covered))


def three_gains(factors: Factors) -> float:
    """The levels of x gain 30% and 60%, that of y gains 4%, and z does nothing."""
    return {"a": 1, "b": 1.3, "c": 1.6}[factors["x"]] * (1.04 if factors["y"] == "b" else 1)


def three_factors(blocks: int = 5) -> Study:
    return Study((3, 2, 2), workloads=20, blocks=blocks, gain=three_gains)


def power(study: Study, noise: Noise, count: int) -> tuple[float, float]:
    """The share of workloads in which y's gain is found throughout, and of x's single settings that are decided."""
    found, large = 0, []
    for analysis in trials(study, noise, count):
        small = [each.overall for each in analysis.effects if each.overall.by == "y"]
        found += sum(each.verdict == "better" and not each.factors for each in small)
        large += [each.verdict == "better" for each in analysis.comparisons if each.by == "x"]
    return found / count / study.workloads, sum(large) / len(large)


# Each with the number of campaigns in its table.
STUDIES: Mapping[str, tuple[Study, int]] = {
    "2 levels, 5 blocks": (Study(), 2000),
    "20 workloads": (Study(workloads=20), 400),
    "3x2x2, 5 workloads": (Study((3, 2, 2), workloads=5), 400),
    "random order": (Study(workloads=5, order="random"), 1000),
    "unpaired 2x2": (Study((2, 2), workloads=5, order="unpaired"), 400),
    "no blocks, 10 runs": (Study(workloads=5, blocks=10, order="imported"), 1000),
    "`repeats: auto`": (Study(workloads=3, blocks="auto"), 400),
}


def worlds() -> dict[str, tuple[Noise, float]]:
    """Each kind of noise, with the tick of its timer."""
    found = {name: (noise, 0.0) for name, noise in NOISES.items()}
    found["the timer ticks every 5% of a run"] = NOISES["normal"], 0.05
    found |= {
        f"recorded: {path.stem}": (recorded(path.stem), 0.0) for path in sorted(RECORDED.glob("*.json"))
    }
    return found


def cell(world: str, design: str) -> str:
    """A rate that seems to miss its target is measured afresh, on ten times as many campaigns, and starred."""
    (noise, tick), (study, count) = worlds()[world], STUDIES[design]
    study, star = replace(study, tick=tick), ""
    bad, good = rates(study, noise, count)
    if bad > 0.05 or good < 0.93:
        (bad, good), star = rates(study, noise, 10 * count, seed=1), "*"
    return f"{100 * bad:.1f}, {100 * good:.0f}{star}"


def _row(world: str) -> str:
    return formatting.markdown_row([world, *(cell(world, design) for design in STUDIES)])


def tables() -> Iterator[str]:
    yield formatting.markdown_head(["false verdicts, coverage, %", *STUDIES], range(1, len(STUDIES) + 1))
    with ProcessPoolExecutor() as pool:
        yield from pool.map(_row, worlds())
    yield ""
    yield formatting.markdown_head(
        ["3x2x2, 20 workloads, 5 blocks", "4% found, %", "30% and 60% decided, %"], (1, 2)
    )
    for name in ("normal", "2% of runs take up to twice as long", "a workload's first run is 7% slow"):
        shares = power(three_factors(), NOISES[name], 100)
        yield formatting.markdown_row([name, *(f"{100 * share:.1f}" for share in shares)])


if __name__ == "__main__":
    for line in tables():
        print(line, flush=True)
