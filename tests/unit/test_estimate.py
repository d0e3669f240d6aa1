import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from shakedown.analysis.estimate import Sample, estimate, holm
from shakedown.core.units import in_base

values = st.lists(st.floats(1e-6, 1e9), min_size=2, max_size=12)


def one(top, bottom, paired=True):
    return estimate([Sample(top, bottom, paired)])[0]


def test_an_estimate_needs_only_scipys_compiled_functions_and_leaves_scipy_usable():
    script = """
import sys
from shakedown.analysis import estimate, quick_scipy
samples = [estimate.Sample([1.11, 1.13, 1.09], [1.01, 0.99, 1.02], True)]
quick_scipy.enable()
quick = estimate.estimate(samples)
assert "scipy.special" not in sys.modules
assert quick_scipy.special("logsumexp").logsumexp([0]) == 0  # It is not compiled.
from scipy import optimize, stats
assert stats.t.cdf(0, 3) == 0.5
quick_scipy.special.cache_clear()
assert estimate.estimate(samples) == quick
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@given(values, values, st.booleans())
def test_swapping_the_sides_inverts_the_answer(top, bottom, paired):
    if paired:
        top, bottom = top[: len(bottom)], bottom[: len(top)]
    there, back = one(top, bottom, paired), one(bottom, top, paired)
    assert 0 < there.low <= there.ratio <= there.high < math.inf
    width = math.log(there.high) - math.log(there.low)
    assert math.log(there.ratio) == pytest.approx(-math.log(back.ratio), abs=0.05 * width)
    assert math.log(there.low) == pytest.approx(-math.log(back.high), abs=0.05 * width)


def test_without_outliers_the_interval_is_near_students():
    top = [101.31, 99.52, 100.43, 98.94, 100.85, 99.96, 100.27, 101.08]
    bottom = [90.0001] * 8
    logs = np.log(top) - np.log(bottom)
    low, high = stats.t.interval(0.95, 7, logs.mean(), stats.sem(logs))
    found = one(top, bottom)
    assert math.log(found.high / found.low) == pytest.approx(high - low, rel=0.15)
    assert found.ratio == pytest.approx(math.exp(logs.mean()), rel=1e-3)


@pytest.mark.parametrize("paired", [True, False])
def test_one_wild_run_in_five_hardly_moves_the_ratio(paired):
    found = one([110.2, 109.7, 110.5, 109.9, 300.0], [100.1, 99.8, 100.3, 100.0, 99.7], paired)
    assert found.ratio == pytest.approx(1.1, abs=0.005)
    assert 1.05 < found.low < found.high < 1.15


@pytest.mark.parametrize("paired", [True, False])
def test_equal_values_are_only_as_exact_as_their_digits(paired):
    coarse, fine = one([1.2] * 3, [1.19] * 3, paired), one([1.20001] * 3, [1.19001] * 3, paired)
    assert coarse.ratio == pytest.approx(1.2 / 1.19)
    assert coarse.high - coarse.low > 0.01
    assert 0 < fine.high - fine.low < 1e-4


def test_thousands_of_runs_in_one_cell_give_a_narrow_interval_near_the_truth():
    chance = np.random.default_rng(0)
    top, bottom = np.exp(chance.normal(0, 0.01, (2, 3000))) * np.where(chance.random((2, 3000)) < 0.02, 2, 1)
    found = one(1.05 * top, bottom)
    assert 1.048 < found.low < found.ratio < found.high < 1.052


def test_holm_steps_down():
    assert holm(np.array([0.04, 0.01, 0.03, 0.9])) == pytest.approx([0.09, 0.04, 0.09, 0.9])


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
