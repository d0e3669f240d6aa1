"""Seeded campaigns whose truth is known. docs/statistics.md has the same rates from many more trials."""

import numpy as np
import pytest
from bench.simulation import NO_MARGIN, WORLDS, World, adaptive, alarmed, covered, draw, fixed, found
from scipy import stats
from synthetic import timed, write_runs

from shakedown.adaptive.repeats import undecided
from shakedown.analysis import compare
from shakedown.core.campaign import Campaign


@pytest.mark.parametrize("blocks", [2, 3, 5, 10, 20])
@pytest.mark.parametrize("world", WORLDS)
def test_intervals_cover_the_truth(world, blocks):
    assert covered(fixed(WORLDS[world], 1000, 1, blocks, change=1.3), truth=1.3) >= 0.93


@pytest.mark.parametrize("blocks", [3, 5])
@pytest.mark.parametrize("world", WORLDS)
def test_campaigns_of_forty_null_comparisons_seldom_report_a_difference(world, blocks):
    campaigns = 200 if WORLDS[world].paired else 60
    assert alarmed(fixed(WORLDS[world], campaigns, 40, blocks, margin=NO_MARGIN)) <= 0.05


@pytest.mark.parametrize("slowed", [(1.05, 1.1), (1.1, 1.3), (1.2, 2), (2, 10)])
def test_a_five_per_cent_change_is_found_alone_and_among_forty(slowed):
    world = World(slowed=slowed)
    assert found(fixed(world, 2000, 1, 5, 1.05)) >= 0.9
    assert found(fixed(world, 200, 40, 10, 1.05)) >= 0.9


def test_a_paired_t_test_would_miss_that_target():
    base, level = draw(World(), 2000, 5, 1.05, seed=0)
    assert np.mean(stats.ttest_rel(np.log(base), np.log(level), axis=1).pvalue < 0.05) < 0.9


@pytest.mark.parametrize("noise", [0.01, 0.02])
def test_stopping_early_keeps_false_alarms_rare_and_intervals_honest(noise):
    judged, blocks = adaptive(World(noise=noise), 60, 40)
    assert alarmed(judged) <= 0.05
    assert covered(judged) >= 0.93
    assert 5 < blocks < 30


def test_more_waves_find_a_change_that_five_blocks_miss():
    world = World(noise=0.02)
    assert found(fixed(world, 20, 40, 5, 1.05)) < 0.5
    assert found(adaptive(world, 20, 40, 1.05)[0]) >= 0.9


def test_waves_on_real_campaigns_stop_where_the_simulation_does(tmp_path):
    world = World(noise=0.02)
    base, level = draw(world, 8, 30, np.array([1.05] + [1.0] * 7), seed=0)
    blocks = dict.fromkeys(map(str, range(8)), 5)
    for wave in range(1, 20):
        runs = [
            run
            for name, count in blocks.items()
            for side, times in (("a", base), ("b", level))
            for run in timed(times[int(name), :count].tolist(), {"x": side}, workload=name)
        ]
        plan = {"waves": wave, "first": 5, "step": 5, "most": 30}
        campaign = Campaign(write_runs(tmp_path / str(wave), runs, adaptive=plan))
        wanted = {each.workload for each in undecided(campaign)}
        if not wanted:
            break
        for name in wanted:
            blocks[name] += 5
    (judged,), mean_blocks = adaptive(world, 1, 8, 1.05)
    assert np.mean(list(blocks.values())) == mean_blocks > 5
    assert [(c.verdict, c.p) for c in compare(campaign)] == [(j.verdict, pytest.approx(j.p)) for j in judged]
