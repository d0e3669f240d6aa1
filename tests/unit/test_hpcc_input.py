import pytest

from shakedown.core.errors import InputError
from shakedown.core.run.hpcc_input import generate


def settings(*arguments):
    """N, NB, P and Q, from the lines on which HPCC looks for them."""
    lines = generate(*arguments).splitlines()
    assert len(lines) == 36
    return [int(lines[number - 1].split()[0]) for number in (6, 8, 11, 12)]


def test_the_matrix_is_the_largest_in_whole_blocks_that_fits_its_share_of_all_nodes():
    order, block, *_ = settings(4, 80, 65536, {"memory_fraction": "0.25"})
    assert order % block == 0
    assert 8 * order**2 <= 65536 * 2**20 < 8 * (order + block) ** 2


@pytest.mark.parametrize(("ranks", "grid"), [(1, [1, 1]), (7, [1, 7]), (16, [4, 4]), (80, [8, 10])])
def test_the_grid_is_the_squarest_that_uses_every_rank(ranks, grid):
    assert settings(1, ranks, 1024, {})[2:] == grid


def test_n_overrides_the_fraction_and_leaves_every_rank_a_block():
    assert settings(1, 7, 1024, {"memory_fraction": "0.8", "n": "700"})[:2] == [700, 100]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("memory_fraction", "80", "at most 0.9"),
        ("memory_fraction", "half", "at most 0.9"),
        ("memory_fraction", "1e-9", "no room"),
        ("n", "-5", "whole number"),
        ("n", "99999", "won't fit"),
    ],
)
def test_a_size_that_makes_no_sense_is_refused(name, text, message):
    with pytest.raises(InputError, match=message):
        generate(1, 4, 1024, {name: text})
