import pytest
from bench.programs import value
from programs import profiling
from rank_layouts import EACH_LAYOUT

# One rank has no transposes. Two share a band's levels, three take a band each, and four do both.
UNEVEN = ("--cells", "50x23x8", "--scaling", "strong", "--steps", 3)
TINY = ("--cells", "16x8x2", "--steps", 1)
EXTENDED = pytest.mark.extended


def answer(result):
    return [value(result, "rms_northward_wind"), value(result, "rainfall")]


def error(result, problem):
    return value(result, "analytic_error", problem=problem)


@pytest.fixture(scope="module")
def alone(run):
    return run("atmosphere", *UNEVEN)


def test_williamsons_case_2_converges_at_second_order(run):
    coarse, fine = (
        run("atmosphere", *TINY, "--check-latitudes", latitudes, "--check-days", 0.25)
        for latitudes in (36, 72)
    )
    for quantity in ("height", "wind", "dye"):
        assert 3 < error(coarse, f"Williamson 2 {quantity}") / error(fine, f"Williamson 2 {quantity}") < 6


@EXTENDED
def test_williamsons_case_2_stays_steady_for_five_days_at_two_degrees(run):
    result = run("atmosphere", *TINY, "--check-latitudes", 90, "--check-days", 5)
    assert error(result, "Williamson 2 height") < 1e-3


@EXTENDED
def test_storms_grow_and_everything_is_still_conserved(run):
    result = run("atmosphere", "--cells", "32x16x8", "--steps", 400, "--tracers", 5)
    assert 1 < value(result, "rms_northward_wind") < 20
    assert value(result, "rainfall") > 1


@EACH_LAYOUT
def test_the_answer_does_not_depend_on_ranks_or_threads(run, alone, ranks, threads):
    shared = run("atmosphere", *UNEVEN, ranks=ranks, threads=threads)
    assert min(answer(alone)) > 0
    assert answer(shared) == pytest.approx(answer(alone), rel=1e-9)


def test_weak_scaling_keeps_each_ranks_cells_and_leaves_one_rank_most_of_the_daylight(run):
    result = run("atmosphere", "--cells", "20x16x4", "--steps", 2, ranks=2)
    assert 1e6 * value(result, "cell_rate") * value(result, "time") == pytest.approx(2 * 20 * 16 * 4 * 2)
    assert value(result, "sunlit_imbalance") > 1.3
    assert set(result.phases) == {
        "dynamics",
        "hydrostatic",
        "tracers",
        "remap",
        "physics",
        "transpose",
        "halo",
    }


def test_transposes_stay_within_a_band_of_latitude_and_halos_go_between_bands(tmp_path, build):
    cells = ("--cells", "48x24x8", "--scaling", "strong", "--steps", 1)
    found = profiling.profiled(tmp_path, build("atmosphere"), *cells, ranks=4)
    transposes = profiling.totals(found, "transpose")
    assert transposes.keys() == {"Alltoallv"}
    assert transposes["Alltoallv"][0] == 4 * (2 * 12 + 3)
    between = {
        pair: sent for pair, sent in profiling.matrix(found, "transpose").items() if pair[0] != pair[1]
    }
    assert between.keys() == {(0, 1), (1, 0), (2, 3), (3, 2)}
    fields = 12 * 4 + 2 + 2 * 7  # two each way in a stage; the winds' thicknesses; the state and tracers
    assert between[0, 1][1] == fields * 24 * 12 * 4 * 8
    assert profiling.matrix(found, "halo").keys() == {(0, 2), (2, 0), (1, 3), (3, 1)}


def fault(name, file, old, new, seen_by, *marks):
    return pytest.param(file, old, new, seen_by, id=name, marks=marks)


@pytest.mark.parametrize(
    ("file", "old", "new", "seen_by"),
    [
        fault(
            "tracer halo",
            "model.c",
            "exchange_rows(globe, &globe->tracer_halo, carried, globe->tracers + 1, 0)",
            "if (!air->steps) exchange_rows(globe, &globe->tracer_halo, carried, globe->tracers + 1, 0)",
            "tracer drift",
        ),
        fault("pressure", "hydrostatic.c", "+ jump * ", "+ 0.95 * jump * ", "Williamson 2"),
        fault("limiter", "ppm.c", "minmod(right, 2 * left)", "right", "new extrema"),
        fault("remap", "remap.c", "mass[k - 1] - even", "mass[k - 1] - even) * (0.999", "drift", EXTENDED),
        fault(
            "filter", "filter.c", "narrowness * filter->per_sine[wave]", "splat(1)", "Williamson 2", EXTENDED
        ),
        fault(
            "filtered flux", "dynamics.c", "    account_for_filter(in, j);", ";", "constant tracer", EXTENDED
        ),
        fault(
            "buoyancy",
            "dynamics.c",
            "0.5 * (LANES_AT(exner)",
            "0.4 * (LANES_AT(exner)",
            "isothermal",
            EXTENDED,
        ),
        fault("sunlight", "radiation.c", "above = below;", "", "radiation", EXTENDED),
        fault("rain", "physics.c", "iteration < 4", "iteration < 1", "saturation error", EXTENDED),
    ],
)
def test_a_broken_program_fails_its_check_and_gives_no_rate(run, broken, file, old, new, seen_by):
    result = run(broken("atmosphere", f"proxies/atmosphere/{file}", old, new), *UNEVEN, ranks=3, expect=1)
    assert seen_by in result.reason
    assert not {"simulation_rate", "time"} & {measurement["metric"] for measurement in result.measurements}


@pytest.mark.parametrize(("ranks", "threads"), [(4, 2), pytest.param(1, 1, marks=EXTENDED)])
def test_it_is_clean_under_the_sanitizers(run, alone, ranks, threads):
    checked = run("atmosphere", *UNEVEN, ranks=ranks, threads=threads, sanitize=True)
    assert answer(checked) == pytest.approx(answer(alone), rel=1e-9)


@pytest.mark.parametrize(
    ("cells", "ranks", "cure"),
    [
        ("42x20x4", 1, "such as 48"),
        ("32x16x129", 1, "at most 128 levels"),
        ("16x8x2", 3, "larger problem"),
        ("8000x4000x30", 1, "lower --cells"),
    ],
)
def test_a_grid_that_cannot_be_run_is_refused_with_the_cure(refusal, cells, ranks, cure):
    assert cure in refusal("atmosphere", "--cells", cells, "--scaling", "strong", ranks=ranks)


def test_a_check_too_long_for_its_grid_is_refused(refusal):
    assert "--check-latitudes 60" in refusal("atmosphere", *TINY, "--check-days", 5)
