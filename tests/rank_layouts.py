"""Ranks and threads, for the proxies whose answer must not depend on them."""

import pytest

_FURTHER = [(2, 2), (3, 2), (4, 1), (20, 1)]

EACH_LAYOUT = pytest.mark.parametrize(
    ("ranks", "threads"),
    [(1, 2), (2, 1), (3, 1), (4, 2), *(pytest.param(*each, marks=pytest.mark.extended) for each in _FURTHER)],
)
