"""Seeded campaigns whose truth is known. docs/statistics.md has the same rates from many more trials."""

import math
from dataclasses import replace

import pytest
from bench.simulation import NOISES, STUDIES, Study, power, rates, three_factors, trials, worlds
from scipy import stats

ACCIDENTS = NOISES["2% of runs take up to twice as long"]


def is_rare(share, count):
    """Whether a true rate of 5% would give so many at least once in a hundred."""
    return stats.binom.sf(round(share * count) - 1, count, 0.05) > 0.01


@pytest.mark.parametrize("world", worlds())
def test_false_verdicts_are_rare_and_intervals_cover_the_truth(world):
    noise, tick = worlds()[world]
    counts = {name: count // 25 for name, (_, count) in STUDIES.items()}
    found = {
        name: rates(replace(study, tick=tick), noise, counts[name]) for name, (study, _) in STUDIES.items()
    }
    assert all(is_rare(found[name].false_verdicts, counts[name]) for name in found), found
    total = sum(counts.values())
    assert is_rare(sum(found[name].false_verdicts * counts[name] for name in found) / total, total), found
    assert sum(each.coverage for each in found.values()) / len(found) >= 0.93, found


def test_the_measure_of_false_verdicts_can_fail():
    """A level that is secretly 10% slower."""
    found = rates(Study(), lambda at, _, chance: chance.gauss(0.1 * (at.factors["x"] == "b"), 0.02), 50)
    assert found.false_verdicts > 0.9 and found.coverage < 0.1


def test_intervals_cover_a_true_gain():
    study = Study((2, 2), workloads=5, gain=lambda factors: 1.3 if factors["x"] == "b" else 1)
    assert rates(study, ACCIDENTS, 100).coverage >= 0.93


@pytest.mark.parametrize(
    "noise", ["normal", "2% of runs take up to twice as long", "a workload's first run is 7% slow"]
)
def test_three_factors_in_five_blocks_show_a_small_gain_and_decide_the_large_ones(noise):
    small, large = power(three_factors(), NOISES[noise], 15)
    assert small >= 0.9 and large >= 0.95


def test_a_level_that_helps_in_one_setting_and_hurts_in_another_is_not_averaged():
    def gain(factors):
        return 1 if factors["y"] == "a" else 1.06 if factors["z"] == "a" else 0.94

    told = []
    for analysis in trials(Study((3, 2, 2), workloads=5, gain=gain), NOISES["normal"], 10):
        for workload in {each.workload for each in analysis.comparisons}:
            own = [
                e.overall for e in analysis.effects if (e.overall.workload, e.overall.by) == (workload, "y")
            ]
            assert all("z" in each.factors for each in own)
            told.append(
                [(each.factors, each.verdict) for each in own]
                == [({"z": "a"}, "better"), ({"z": "b"}, "worse")]
            )
    assert sum(told) >= 0.8 * len(told)


def test_an_effect_that_takes_two_factors_together_is_found():
    def gain(factors):
        return 1 if factors["x"] == "a" else 1.1 if factors["y"] == factors["z"] else 1 / 1.1

    analyses = trials(Study((2, 2, 2), gain=gain), NOISES["normal"], 10)
    found = [each.overall for analysis in analyses for each in analysis.effects if each.overall.by == "x"]
    right = [
        each.verdict == ("better" if each.factors["y"] == each.factors["z"] else "worse") for each in found
    ]
    assert len(found) == 40 and sum(right) >= 36
    assert sum(right) + sum(each.verdict == "undecided" for each in found) == 40


def test_a_slow_first_run_does_not_hide_a_gain():
    study = Study(blocks=8, gain=lambda factors: 1.04 if factors["x"] == "b" else 1)
    found = trials(study, NOISES["a block's first run is 10% slow"], 50)
    assert sum(each.comparisons[0].verdict == "better" for each in found) >= 45


def test_more_waves_find_a_gain_that_five_blocks_miss():
    def found(blocks):
        study = Study(workloads=5, blocks=blocks, gain=lambda factors: 1.04 if factors["x"] == "b" else 1)
        verdicts = [
            each.verdict for trial in trials(study, NOISES["normal"], 10) for each in trial.comparisons
        ]
        return verdicts.count("better") / len(verdicts)

    assert found(5) < 0.5 and found("auto") >= 0.9


def test_waves_go_on_past_the_first_and_stop_before_the_last():
    study = Study(workloads=5, blocks="auto")
    blocks = [c.level_side.used for trial in trials(study, NOISES["normal"], 10) for c in trial.comparisons]
    assert 5 < sum(blocks) / len(blocks) < 30


def test_the_blocks_that_are_asked_for_settle_most_questions():
    settled = []
    for seed, first in enumerate(trials(Study(), NOISES["normal"], 60, margin=0.02)):
        if (effect := first.effects[0]).overall.verdict == "undecided":
            truth = math.exp(effect.estimate.value)
            study = Study(
                blocks=5 + effect.more_blocks, gain=lambda f, truth=truth: truth if f["x"] == "b" else 1
            )
            (again,) = trials(study, NOISES["normal"], 1, seed + 1, margin=0.02)
            settled.append(again.comparisons[0].verdict != "undecided")
    assert len(settled) > 30 and sum(settled) >= 0.6 * len(settled)
