import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shakedown.core import hostlist
from shakedown.core.errors import InputError


@pytest.mark.parametrize(
    ("text", "hosts"),
    [
        ("nid00[111,169-170,174]", "nid00111 nid00169 nid00170 nid00174"),
        ("n[008-010,7],gpu1", "n008 n009 n010 n7 gpu1"),
        ("r[0-1]_b[9-10]", "r0_b9 r0_b10 r1_b9 r1_b10"),
        ("", ""),
    ],
)
def test_commas_inside_brackets_and_zero_padding(text, hosts):
    assert hostlist.expand(text) == hosts.split()


@pytest.mark.parametrize("text", ["n[1-", "n1]", "n[3-1]", "n[a]", "n[1-99999999999]", "a[1-9999]b[1-9999]"])
def test_a_malformed_or_vast_list_is_refused(text):
    with pytest.raises(InputError):
        hostlist.expand(text)


@given(st.text("n[],-019", max_size=12))
def test_any_text_gives_plain_names_or_a_clear_error(text):
    with contextlib.suppress(InputError):
        assert not set("".join(hostlist.expand(text))) & set("[],")


@given(st.sets(st.integers(0, 40)))
def test_cpu_lists_fold_and_expand(cpus):
    assert hostlist.expand_cpus(hostlist.fold_cpus(cpus)) == sorted(cpus)
