import platform
import subprocess
from math import exp, inf, log, nan
from pathlib import Path

import pytest
from bench import programs

NATIVE = "-march=native" if platform.machine() == "x86_64" else "-mcpu=native"


@pytest.fixture(scope="module", params=[NATIVE, "-ffp-contract=off"], ids=["native", "narrow and unfused"])
def probe(request, tmp_path_factory):
    program = tmp_path_factory.mktemp("vector_math") / "probe"
    flags = ["-O2", "-Wall", "-Wextra", "-Werror", request.param, f"-I{programs.SOURCE / 'common'}"]
    source = Path(__file__).with_name("vector_math_probe.c")
    subprocess.run(["cc", *flags, source, "-lm", "-o", program], check=True)
    return lambda *values: list(map(float, subprocess.check_output([program, *map(str, values)]).split()))


def test_exp_and_log_are_within_two_units_in_the_last_place(probe):
    exp_error, log_error = probe()
    assert 0.4 < exp_error < 2
    assert 0.4 < log_error < 2


def test_exp_saturates_beyond_its_range_and_keeps_a_nan(probe):
    found = probe(-inf, -1e9, -709, -708, 0, 709, 710, 1e9, inf, nan)[::2]
    expected = [0, 0, 0, exp(-708), 1, exp(709), inf, inf, inf, nan]
    assert found == pytest.approx(expected, rel=1e-15, abs=0, nan_ok=True)


def test_log_gives_nan_outside_its_range(probe):
    found = probe(-1, 0, 1e-310, 2.3e-308, 1, 1.7e308, inf, nan)[1::2]
    expected = [nan, nan, nan, log(2.3e-308), 0, log(1.7e308), nan, nan]
    assert found == pytest.approx(expected, rel=1e-15, abs=0, nan_ok=True)
