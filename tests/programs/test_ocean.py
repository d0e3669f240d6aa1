import itertools

import pytest
from bench.programs import value
from programs import profiling
from rank_layouts import EACH_LAYOUT

from shakedown import profiles

UNEVEN = ("--cells", "37x30x7", "--scaling", "strong", "--steps", 4)
EXTENDED = pytest.mark.extended


def answer(result):
    return [value(result, "rms_speed"), value(result, "rms_height")]


@pytest.fixture(scope="module")
def alone(run):
    return run("ocean", *UNEVEN)


def test_the_surface_wave_converges_at_second_order_and_the_rest_at_first_or_better(run, alone):
    finer = run("ocean", *UNEVEN, "--check-wavelength", 64)

    def gain(problem):
        coarse, fine = (value(result, "analytic_error", problem=problem) for result in (alone, finer))
        return coarse / fine

    assert gain("surface wave") == pytest.approx(4, abs=0.4)
    for problem in ("internal wave", "lifted current", "drifting tracers", "drifting eddies"):
        assert gain(problem) > 1.7, problem


@EACH_LAYOUT
def test_the_answer_does_not_depend_on_ranks_or_threads(run, alone, ranks, threads):
    shared = run("ocean", *UNEVEN, ranks=ranks, threads=threads)
    assert min(answer(alone)) > 0.01
    assert answer(shared) == pytest.approx(answer(alone), rel=1e-9)


def test_the_rate_counts_twenty_minutes_a_step(alone):
    years = value(alone, "simulation_rate") * value(alone, "time") / 86400
    assert years == pytest.approx(4 * 20 / (365 * 24 * 60))
    assert set(alone.phases) == {"momentum", "tracers", "halo", "surface", "solve"}


def test_rows_longer_than_a_thread_takes_at_once_give_the_same_answer_as_short_ones(run):
    wide = ("--cells", "301x16x3", "--scaling", "strong", "--steps", 3)
    assert answer(run("ocean", *wide)) == pytest.approx(answer(run("ocean", *wide, ranks=2)), rel=1e-9)


@EXTENDED
def test_seventy_days_stay_stable_and_conserved(run):
    assert 0.01 < value(run("ocean", "--cells", "24x24x10", "--steps", 5000), "rms_speed") < 0.5


def test_the_solve_is_dominated_by_one_small_allreduce_an_iteration(tmp_path, build):
    network = profiling.compiled("steady_network.c", "openmpi", "-shared", "-fPIC")
    env = {"LD_PRELOAD": f"{profiling.preload()}:{network}"}
    found = profiling.profiled(tmp_path, build("ocean"), *UNEVEN, ranks=4, env=env)
    iterations = 4 * 100
    calls, _, size = profiling.totals(found, "solve")["Allreduce"]
    assert (calls, size) == (4 * iterations, 4 * iterations * 16)
    seconds = {total.function: total.seconds for total in profiles.by_function(found, "solve")}
    assert seconds["MPI_Allreduce"] > 0.75 * sum(seconds.values())
    assert seconds["MPI_Wait"] == 0

    # On any network a late rank is waited for in the Allreduce: none leaves it before all have entered, and
    # by then all have sent their halos. The analytic problems would fill the timeline, so it starts late.
    env["SHAKEDOWN_TIMELINE"] = f"{0.9 * min(found['phases'][0]['seconds']):.6f}:100"
    tracks = profiling.profiled(tmp_path, build("ocean"), *UNEVEN, ranks=4, env=env)["timeline"]["tracks"]
    assert len(tracks) == 4
    for track in tracks:
        order = itertools.groupby(event[2] for event in track["events"] if event[4] == "solve")
        assert [name for name, _ in order] == [
            "MPI_Irecv",
            "MPI_Isend",
            "MPI_Allreduce",
            "MPI_Wait",
        ] * iterations


def fault(name, file, old, new, seen_by, *marks):
    return pytest.param(file, old, new, seen_by, id=name, marks=marks)


@pytest.mark.parametrize(
    ("file", "old", "new", "seen_by"),
    [
        fault(
            "tracer halo", "model.c", "exchange(&sea->deep_pair, sea->tracer[0], sea->tracer[1]);", "", "heat"
        ),
        fault(
            "coriolis", "momentum.c", "0.5 * dt * sea->coriolis", "0.47 * dt * sea->coriolis", "surface wave"
        ),
        fault("matrix", "barotropic.c", "(x - y) * sides", "(x - 1.001 * y) * sides", "solve's residual"),
        fault(
            "velocity halo",
            "model.c",
            "exchange(&sea->deep_pair, sea->velocity[0], sea->velocity[1]);",
            "",
            "through the floor",
            EXTENDED,
        ),
        fault(
            "buoyancy", "momentum.c", "0.5 * dz * (rising + f", "0.4 * dz * (rising + f", "internal", EXTENDED
        ),
        fault(
            "lift", "momentum.c", "+= dz * spreading", "+= 0.9 * dz * spreading", "lifted current", EXTENDED
        ),
        fault(
            "mixing", "tracers.c", "per_gap * diffusivity", "per_gap * 0.9 * diffusivity", "tracers", EXTENDED
        ),
        fault("drag", "momentum.c", "dt * physics.drag_m_s", "physics.drag_m_s", "wind and drag", EXTENDED),
    ],
)
def test_a_broken_program_fails_its_check_and_gives_no_rate(run, broken, file, old, new, seen_by):
    result = run(broken("ocean", f"proxies/ocean/{file}", old, new), *UNEVEN, ranks=2, expect=1)
    assert seen_by in result.reason
    assert not {"simulation_rate", "time"} & {measurement["metric"] for measurement in result.measurements}


def test_it_is_clean_under_the_sanitizers(run, alone):
    checked = run("ocean", *UNEVEN, ranks=2, threads=2, sanitize=True)
    assert answer(checked) == pytest.approx(answer(alone), rel=1e-9)


@pytest.mark.parametrize(
    ("cells", "ranks", "cure"),
    [
        ("32x32x129", 1, "at most 128"),
        ("8x32x4", 1, "at least 16"),
        ("9000x9000x40", 1, "lower --cells"),
        pytest.param("16x16x4", 11, "larger problem", marks=EXTENDED),
    ],
)
def test_a_grid_that_cannot_be_run_is_refused_with_the_cure(refusal, cells, ranks, cure):
    assert cure in refusal("ocean", "--cells", cells, "--scaling", "strong", ranks=ranks)
