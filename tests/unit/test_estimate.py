"""The model and its estimates, against independent answers from NumPy and SciPy."""

import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from shakedown.analysis import distributions, timer_step
from shakedown.analysis.estimate import Pair, estimate
from shakedown.analysis.linear import Fit, Observations
from shakedown.analysis.matching import line_up
from shakedown.analysis.model import Measured, Position, fit
from shakedown.analysis.verdicts import Standard
from shakedown.core.units import in_base

values = st.lists(st.floats(1e-6, 1e9), min_size=2, max_size=12)


def estimated(top, bottom, paired=True, top_first=None):
    sides = []
    for side, own in enumerate((top, bottom)):
        blocks = [("c", str(block), "1") if paired else None for block in range(len(own))]
        positions = [Position(*[int(first == side)] * 2) for first in top_first or ()]
        sides.append(Measured(dict(enumerate(own)), blocks, positions))
    model = fit(sides, "higher", with_positions=bool(top_first), first_differs=lambda: True)
    lineup = line_up(sides[0].blocks, sides[0].values, sides[1].blocks, sides[1].values)
    return estimate([Pair(*model.configurations, lineup)], model.scatter)


def one(*sides, **options):
    return Standard(0.02, 1, 1).judge(estimated(*sides, **options))


def test_the_analysis_needs_only_scipys_compiled_functions_and_leaves_scipy_usable():
    script = """
import sys
from shakedown.analysis import distributions, quick_scipy
quick_scipy.enable()
quick = distributions.t_limit(4, 0.05)
assert "scipy.special" not in sys.modules
assert quick_scipy.special("logsumexp").logsumexp([0]) == 0  # It is not compiled.
from scipy import optimize, stats
assert abs(stats.t.isf(0.025, 4) - quick) < 1e-9
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(("configurations", "blocks"), [(7, 4), (3, 9)])
def test_the_fit_is_least_squares_on_the_whole_design_matrix(configurations, blocks):
    chance = np.random.default_rng(0)
    cell, block = np.divmod(np.arange(configurations * blocks), blocks)
    y, covariates = chance.normal(size=len(cell)), chance.normal(size=(len(cell), 2))
    kept = ~np.isin(np.arange(len(cell)), [1, 12, 20])
    found = Fit(Observations(y, cell, block, covariates), kept)

    design = np.column_stack([np.eye(configurations)[cell], np.eye(blocks)[block][:, 1:], covariates])
    solution, squares, rank, _ = np.linalg.lstsq(design[kept], y[kept])
    assert found.residuals == pytest.approx(y - design @ solution, abs=1e-6)
    assert (found.squares, found.freedom) == (pytest.approx(squares[0]), kept.sum() - rank)
    effects = solution[:configurations]
    assert np.diff(found.configuration_effects) == pytest.approx(np.diff(effects), abs=1e-6)
    leverages = np.diag(design @ np.linalg.inv(design[kept].T @ design[kept]) @ design.T)
    assert found.leverages(np.flatnonzero(~kept)) == pytest.approx(leverages[~kept], abs=1e-6)


TOP = [101.312, 99.521, 100.433, 98.944, 100.855, 99.966, 100.277, 101.088]
BOTTOM = [90.123, 89.517, 90.842, 89.931, 90.204, 89.655, 90.376, 90.011]


def test_two_paired_levels_get_students_interval():
    test = stats.ttest_rel(np.log(TOP), np.log(BOTTOM))
    found = one(TOP, BOTTOM)
    assert np.log([found.low, found.high]) == pytest.approx(test.confidence_interval())
    assert found.p == pytest.approx(test.pvalue)


def test_with_their_order_they_get_the_analysis_of_covariance():
    first = [True, False, True, True, False, True, False, True]
    top, bottom = np.array(TOP) * np.where(first, 0.9, 1), np.array(BOTTOM) * np.where(first, 1, 0.9)
    line = stats.linregress(np.where(first, 1, -1), np.log(top / bottom))
    found = estimated(top.tolist(), bottom.tolist(), top_first=first)
    assert (found.value, found.error, found.freedom) == pytest.approx(
        (line.intercept, line.intercept_stderr, 6)
    )


def test_unpaired_levels_get_welchs_error_and_no_more_than_his_degrees_of_freedom():
    test = stats.ttest_ind(np.log(TOP[:5]), np.log(BOTTOM), equal_var=False)
    found = estimated(TOP[:5], BOTTOM, paired=False)
    assert found.value / found.error == pytest.approx(test.statistic)
    assert 4 <= found.freedom <= test.df


def test_a_level_that_always_ran_first_is_not_blamed_for_it():
    slow = [value * 0.9 for value in TOP]
    assert one(slow, TOP[::-1]).verdict == "worse"
    assert one(slow, TOP[::-1], top_first=[True] * 8).verdict == "undecided"
    assert one([value / 2 for value in TOP], TOP[::-1], top_first=[True] * 8).verdict == "worse"


@given(values, values, st.booleans())
def test_swapping_the_sides_inverts_the_answer(top, bottom, paired):
    if paired:
        top, bottom = top[: len(bottom)], bottom[: len(top)]
    there, back = one(top, bottom, paired=paired), one(bottom, top, paired=paired)
    assert 0 < there.low <= there.ratio <= there.high < math.inf
    assert math.log(there.ratio) == pytest.approx(-math.log(back.ratio), abs=1e-6)
    assert math.log(there.low) == pytest.approx(-math.log(back.high), abs=1e-6)


@pytest.mark.parametrize("paired", [True, False])
def test_one_wild_run_in_five_hardly_moves_the_ratio(paired):
    found = one([110.2, 109.7, 110.5, 109.9, 30.0], [100.1, 99.8, 100.3, 100.0, 99.7], paired=paired)
    assert found.ratio == pytest.approx(1.1, abs=0.005)
    assert 1.05 < found.low < found.high < 1.15


@pytest.mark.parametrize("paired", [True, False])
def test_a_run_that_is_like_the_other_sides_is_no_accident(paired):
    found = estimated([130.2, 129.7, 130.5, 129.9, 100.2], [100.1, 99.8, 100.3, 100.0, 99.7], paired)
    assert found.accidents == (0, 0)


def test_a_block_whose_runs_swapped_modes_is_no_accident():
    found = estimated([130.2, 129.7, 130.5, 129.9, 100.2], [100.1, 99.8, 100.3, 100.0, 130.1])
    assert found.accidents == (0, 0)


@pytest.mark.parametrize("paired", [True, False])
def test_equal_values_are_only_as_exact_as_their_digits(paired):
    coarse, fine = one([1.2] * 3, [1.19] * 3, paired=paired), one([1.20001] * 3, [1.19001] * 3, paired=paired)
    assert coarse.ratio == pytest.approx(1.2 / 1.19)
    assert coarse.high - coarse.low > 0.01
    assert 0 < fine.high - fine.low < 1e-4


@pytest.mark.parametrize(
    ("configurations", "steps"),
    [
        ([[2, 2, 2], [3, 3, 3]], [1, 1]),
        ([[0.25, 0.25], [12.0, 12.0]], [0.01, 0.1]),
        ([[1230, 1230], [998, 998]], [10, 1]),
        ([[0.2, 0.204, 0.2], [0.212, 0.212, 0.212]], [0.004, 0.004]),
    ],
)
def test_the_timers_step_is_read_from_the_values(configurations, steps):
    relative = [step / min(own) for step, own in zip(steps, configurations, strict=True)]
    assert timer_step.relative_steps(configurations) == pytest.approx(relative)


def test_thousands_of_runs_in_one_cell_give_a_narrow_interval_near_the_truth():
    chance = np.random.default_rng(0)
    top, bottom = np.exp(chance.normal(0, 0.01, (2, 3000))) * np.where(chance.random((2, 3000)) < 0.02, 2, 1)
    found = one((1.05 * top).tolist(), bottom.tolist())
    assert 1.048 < found.low < found.ratio < found.high < 1.052


@pytest.mark.parametrize("table", [(17, 20, 1, 20), (0, 5, 0, 5), (3, 4, 30, 100), (5, 5, 5, 5)])
def test_fishers_test_is_scipys(table):
    count, out_of, other, other_out_of = table
    theirs = stats.fisher_exact([[count, out_of - count], [other, other_out_of - other]], "greater")
    assert distributions.more_often(*table) == pytest.approx(theirs.pvalue)


@pytest.mark.parametrize("counts", [(0, 8), (30, 10), (5, 5)])
def test_the_sign_test_is_scipys(counts):
    assert distributions.sign_test(*counts) == pytest.approx(stats.binomtest(counts[0], sum(counts)).pvalue)


@pytest.mark.parametrize(
    ("unit", "base", "size"),
    [
        ("GB/s", "B/s", 1e9),
        ("Gb/s", "B/s", 1.25e8),
        ("MiB/s", "B/s", 2**20),
        ("Mbytes/sec", "B/s", 1e6),
        ("Gflop/s", "flop/s", 1e9),
        ("TFLOPS", "flop/s", 1e12),
        ("ms/step", "s/step", 1e-3),
        ("ns/day", "s/day", 1e-9),
        ("Matom-steps/s", "Matom-steps/s", 1),
    ],
)
def test_plain_multiples_convert(unit, base, size):
    assert in_base(unit) == (base, pytest.approx(size))
