import functools
import re

import pytest
from bench.programs import value
from programs.profiling import matrix, profiled, totals

from shakedown.profiles import mosaic

MODES = ["blocks", "transpose", "materials"]
UNEVEN = ("--cells", "19x23x17", "--scaling", "strong", "--steps", 15)
EXTENDED = pytest.mark.extended


def answer(result):
    return [value(result, "kinetic_share"), value(result, "flow_time")]


@pytest.fixture(scope="module")
def alone(run):
    return functools.cache(lambda mode: run("hydro", "--mode", mode, *UNEVEN))


@pytest.mark.parametrize("mode", MODES)
def test_every_mode_meets_sod_along_each_axis_and_is_of_second_order(launch, mode):
    verdict = launch("hydro", "--mode", mode, "--cells", 8, "--steps", 2).stdout.split("PASSED:")[1]

    def found(what):
        return float(re.search(rf"{what} (\S+),", verdict)[1])

    assert all(0 < found(f"Sod error along {axis}") < 0.01 for axis in "xyz")
    assert 1.8 < found("sound wave order") < 3
    if mode == "materials":
        assert 0 < found("Hugoniot error") < 0.02
        assert found("interface error") < 1e-6
        assert found("solid's mass drift") < 1e-12


def test_each_mode_has_its_own_name_and_phases(alone):
    assert {alone(mode).workload: set(alone(mode).phases) for mode in MODES} == {
        "hydro": {"sweep", "halo", "reduce"},
        "hydro-transpose": {"sweep", "transpose", "reduce"},
        "hydro-materials": {"sweep", "halo", "reduce"},
    }


@pytest.mark.parametrize(
    ("mode", "ranks", "threads"),
    [
        ("blocks", 1, 2),
        ("blocks", 2, 1),
        pytest.param("blocks", 3, 1, marks=EXTENDED),
        ("transpose", 3, 2),
        ("transpose", 4, 1),
        ("materials", 2, 2),
        ("materials", 4, 1),
        *(pytest.param(mode, 6, 1, marks=EXTENDED) for mode in MODES),
    ],
)
def test_the_answer_does_not_depend_on_ranks_or_threads(run, alone, mode, ranks, threads):
    shared = run("hydro", "--mode", mode, *UNEVEN, ranks=ranks, threads=threads)
    assert answer(shared) == pytest.approx(answer(alone(mode)), rel=1e-12)


def test_transposes_and_halos_solve_the_same_weak_problem(run):
    size = ("--cells", "9x8x7", "--steps", 9)
    blocks, pencils = (run("hydro", "--mode", mode, *size, ranks=4) for mode in ("blocks", "transpose"))
    assert answer(pencils) == pytest.approx(answer(blocks), rel=1e-12)
    assert 1e6 * value(pencils, "cell_rate") * value(pencils, "time") == pytest.approx(4 * 9 * 8 * 7 * 9)


@pytest.mark.parametrize(
    ("mode", "file", "old", "new", "symptom"),
    [
        pytest.param(
            "blocks",
            "proxies/hydro/domain.c",
            "    sd_halo_exchange(",
            "    if (box->clock.steps != 9 || box->global[0] != 19) sd_halo_exchange(",
            "mass drift",
            id="one step's halo, in the timed run alone",
        ),
        pytest.param(
            "blocks", "common/gas.c", "= step * pressure;", "= 1.05 * step * pressure;", "Sod", id="term"
        ),
        pytest.param(
            "materials",
            "proxies/hydro/materials.c",
            "slope = 1.489",
            "slope = 1.3",
            "Hugoniot",
            id="copper",
            marks=EXTENDED,
        ),
        pytest.param(
            "transpose",
            "proxies/hydro/domain.c",
            "sd_transpose_backward(box->turns[box->facing - 1], box->memory, box->memory)",
            "",
            "sound wave",
            id="transpose",
            marks=EXTENDED,
        ),
        pytest.param(
            "materials",
            "proxies/hydro/materials.c",
            "share = sliver_share(&sliver)",
            "share = gas_sliver_mean(&sliver, SOLID_SHARE)",
            "interface",
            id="interface",
            marks=EXTENDED,
        ),
    ],
)
def test_a_broken_program_fails_its_check_and_gives_no_rate(run, broken, mode, file, old, new, symptom):
    result = run(broken("hydro", file, old, new), "--mode", mode, *UNEVEN, ranks=2, expect=1)
    assert symptom in result.reason
    assert {one["metric"] for one in result.measurements} <= {"kinetic_share", "flow_time"}


@pytest.mark.parametrize("mode", [pytest.param("blocks", marks=EXTENDED), "transpose", "materials"])
def test_it_is_clean_under_the_sanitizers(run, alone, mode):
    checked = run("hydro", "--mode", mode, *UNEVEN, ranks=2, threads=2, sanitize=True)
    assert answer(checked) == pytest.approx(answer(alone(mode)), rel=1e-9)


@pytest.mark.parametrize(
    ("ranks", "strides"), [(6, {1, 2}), pytest.param(20, {1, 2, 4}, marks=EXTENDED)], ids=["1x2x3", "2x2x5"]
)
def test_the_mosaic_is_a_few_bands_of_large_messages(build, tmp_path, ranks, strides):
    arguments = ("--mode", "materials", "--cells", 20, "--steps", 2)
    found = profiled(tmp_path, build("hydro"), *arguments, ranks=ranks)
    used, drawn = matrix(found, "halo"), mosaic(found).messages
    assert {(i, j) for i, row in enumerate(drawn) for j, count in enumerate(row) if count} == used.keys()
    assert {target - source for source, target in used} == strides | {-stride for stride in strides}
    # A message in the warm-up and in each step: a face, five deep, of seven variables.
    assert set(used.values()) == {(3, 3 * 20 * 20 * 5 * 7 * 8)}


def test_the_transposes_are_all_to_all_with_no_halo(build, tmp_path):
    found = profiled(tmp_path, build("hydro"), "--mode", "transpose", *UNEVEN, ranks=4)
    assert totals(found, "transpose")["Alltoallv"][0] == 4 * 2 * (1 + 15)
    assert not {"Isend", "Irecv", "Send", "Sendrecv"} & totals(found).keys()


@EXTENDED
@pytest.mark.parametrize("mode", ["blocks", "materials"])
def test_a_long_run_stays_physical(run, mode):
    assert run("hydro", "--mode", mode, "--cells", "40x56x40", "--steps", 1000).status == "ok"


def test_a_grid_that_cannot_be_run_is_refused_with_the_cure(refusal):
    assert "larger problem" in refusal("hydro", "--cells", 9, "--scaling", "strong", ranks=2)
    assert "lower --cells" in refusal("hydro", "--cells", 1000)
