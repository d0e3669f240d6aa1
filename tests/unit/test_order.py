import random
from collections import Counter
from itertools import product
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from shakedown.plan.order import Order


def groups_of(workloads, levels):
    settings = [dict(enumerate(each)) for each in product(*map(range, levels))]
    return [[SimpleNamespace(workload=f"w{n}", factors=each) for each in settings] for n in range(workloads)]


def firsts(blocks, workload):
    return [next(each for each in block if each.workload == workload).factors for block in blocks]


@given(
    st.integers(1, 4), st.lists(st.integers(1, 4), min_size=1, max_size=3), st.integers(1, 12), st.integers()
)
def test_each_level_and_each_workload_comes_first_equally_often(workloads, levels, repeats, seed):
    order, groups = Order(random.Random(seed)), groups_of(workloads, levels)
    blocks = [order.block(groups) for _ in range(repeats)]
    assert all(
        sorted(map(id, block)) == sorted(id(each) for group in groups for each in group) for block in blocks
    )
    openers = Counter(block[0].workload for block in blocks)
    assert max(openers.values()) == -(-repeats // workloads)
    for group, (factor, count) in product(groups, enumerate(levels)):
        turns = Counter(first[factor] for first in firsts(blocks, group[0].workload))
        assert max(turns.values()) == -(-repeats // count)


def test_a_later_wave_evens_out_the_earlier_ones():
    groups = groups_of(1, [2])
    for seed in range(20):
        order = Order(random.Random(seed))
        wave = [order.block(groups) for _ in range(5)]
        planned = [{"block": str(n), **vars(each)} for n, block in enumerate(wave) for each in block]
        order = Order(random.Random(-seed), planned)
        wave += [order.block(groups) for _ in range(5)]
        assert Counter(first[0] for first in firsts(wave, "w0")) == {0: 5, 1: 5}
