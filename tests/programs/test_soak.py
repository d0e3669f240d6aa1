"""The soak. Under the shim's tick, whatever is timed takes exactly 1 ms."""

import re

import pytest
from bench.programs import value
from pytest import approx

BRIEF = ("--seconds", 0.6, "--memory-bytes", "2M", "--bytes", "64K", "--simd", "portable")
SOURCE = "micro/soak.c"


def by_rank(result, metric):
    return [each["value"] for each in result.measurements if each["metric"] == f"{metric}_by_node"]


def test_it_counts_its_work_and_shows_the_node_that_slows_as_it_warms(run, broken, pretend):
    tick = "if (sd_rank() == 1 && window > 9) sd_now();\n        own.seconds[window][ARITHMETIC] +="
    warming = broken("soak", SOURCE, "own.seconds[window][ARITHMETIC] +=", tick)
    result = run(warming, *BRIEF, ranks=3, env=pretend(tick=1, node_ranks=1))
    assert by_rank(result, "sustained") == approx([100, 50, 100])
    assert value(result, "sustained") == approx(50)
    assert by_rank(result, "memory") == approx([3 * 8 * 2**16 / 1e-3 / 1e9] * 3)
    assert by_rank(result, "arithmetic")[0] == approx(2 * 28 * 2**17 / 1e-3 / 1e9)
    assert by_rank(result, "wrong_answers") == [0, 0, 0]


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        (
            "double between =",
            "a[first + 5] += sd_rank() == 1 && turn == 7;\ndouble between =",
            r"[1-9]\d* elements, 0 sums",
        ),
        (
            "multiply_add(STEPS_A_TURN,",
            "multiply_add(STEPS_A_TURN - (sd_rank() == 1 && turn == 7),",
            "0 elements, 1 sums",
        ),
        ("r->wrong +=", "r->incoming[9] ^= sd_rank() == 1;\nr->wrong +=", r"0 sums, and [1-9]\d* of"),
    ],
)
def test_one_wrong_answer_fails_it_and_is_laid_on_its_node(run, broken, pretend, old, new, told):
    result = run(
        broken("soak", SOURCE, old, new), *BRIEF, ranks=2, env=pretend(tick=1, node_ranks=1), expect=1
    )
    assert re.search(told, result.check["detail"])
    assert list(map(bool, by_rank(result, "wrong_answers"))) == [False, True]
    assert len(by_rank(result, "memory")) == 2
