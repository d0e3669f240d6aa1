import pytest
from bench.programs import value
from programs.profiling import matrix, profiled, totals

UNEVEN = ("--cells", "19x13x17", "--scaling", "strong", "--steps", 4)


def answer(result):
    return [value(result, metric) for metric in ("mean_temperature", "kinetic_energy", "product_density")]


@pytest.fixture(scope="module")
def alone(run):
    return run("flame", *UNEVEN)


def test_halving_the_cells_divides_the_error_by_about_256(alone):
    assert value(alone, "order") == pytest.approx(8, abs=0.2)


def test_the_hot_spot_ignites_the_gas_and_burns_most_of_the_fuel(run):
    result = run("flame", "--cells", "24x8x8", "--steps", 300)
    moles_per_mass = 0.028 / 0.08 + 0.21 / 1.2 + 0.762 / 1.1
    all_burnt = 0.238 * 5 / (moles_per_mass * 2.5)  # at the cold gas's density, which is the highest
    assert 0.5 * all_burnt < value(result, "product_density") < all_burnt
    assert 5 < value(result, "mean_temperature") < 7


@pytest.mark.parametrize(
    ("ranks", "threads"), [(1, 2), (2, 1), (3, 2), (4, 1), pytest.param(6, 1, marks=pytest.mark.extended)]
)
def test_the_answer_does_not_depend_on_ranks_or_threads(run, alone, ranks, threads):
    shared = run("flame", *UNEVEN, ranks=ranks, threads=threads)
    assert answer(shared) == pytest.approx(answer(alone), rel=1e-12)


def test_weak_scaling_repeats_the_problem_and_charges_every_core(run, alone):
    result = run("flame", "--cells", "19x13x17", "--steps", 4, ranks=2, threads=2)
    assert answer(result) == pytest.approx(answer(alone), rel=1e-11)
    point_steps = 2 * 19 * 13 * 17 * 4
    assert value(result, "point_cost") == pytest.approx(1e6 * 4 * value(result, "time") / point_steps)
    assert set(result.phases) == {"chemistry", "fluxes", "update", "filter", "halo"}


def fault(name, file, old, new, reason, extended=True):
    return pytest.param(file, old, new, reason, id=name, marks=[pytest.mark.extended] * extended)


@pytest.mark.parametrize(
    ("file", "old", "new", "reason"),
    [
        fault("flux halo", "flow.c", "VARIABLES, along_its", "ENERGY, along_its", "drift in mass", False),
        fault("viscous work", "fluxes.c", "energy -= velocity * stress;", "", "order in space", False),
        fault("primitive halo", "flow.c", "VARIABLES, narrow", "TEMPERATURE, narrow", "order in space"),
        fault("heat of diffusion", "fluxes.c", "energy += gas->enthalpy[s] * diffusive;", "", "order in"),
        fault("equilibrium", "chemistry.c", "kind.heat_slope / 2", "kind.heat_slope / 2.01", "order in"),
        fault("Runge-Kutta", "stepping.c", "0.381530948900", "0.381531948900", "first-order reaction"),
        fault("filter", "stepping.c", "/ 1024 *", "/ 1000 *", "error in the filter"),
        fault("unbalanced reaction", "mixture.c", "{A, A}, {A2,", "{A, A}, {AB,", "drift in mass"),
    ],
)
def test_a_broken_program_fails_its_check_and_gives_no_cost(run, broken, file, old, new, reason):
    result = run(broken("flame", f"proxies/flame/{file}", old, new), *UNEVEN, ranks=2, expect=1)
    assert reason in result.reason
    assert not {"point_cost", "time"} & {measurement["metric"] for measurement in result.measurements}


def test_it_is_clean_under_the_sanitizers(run, alone):
    checked = run("flame", *UNEVEN, ranks=2, threads=2, sanitize=True)
    assert answer(checked) == pytest.approx(answer(alone), rel=1e-11)


@pytest.mark.parametrize(
    ("layout", "cells"),
    [((2, 2, 1), (16, 16, 8)), pytest.param((1, 2, 3), (8, 16, 24), marks=pytest.mark.extended)],
)
def test_a_step_sends_halos_to_face_neighbours_alone_and_no_collective(build, tmp_path, layout, cells):
    ranks = layout[0] * layout[1] * layout[2]
    problem = ("--cells", "x".join(map(str, cells)), "--scaling", "strong", "--steps")

    def profile_of(steps):
        directory = tmp_path / str(steps)
        directory.mkdir()
        return profiled(directory, build("flame"), *problem, steps, ranks=ranks)

    short, long = profile_of(1), profile_of(2)
    before, after = totals(short), totals(long)
    assert {name for name in after if after[name] != before[name]} - {"Pcontrol"} == {
        "Isend",
        "Irecv",
        "Wait",
    }

    # Each face gets twelve variables: two messages of four planes a stage, and one of five for the filter.
    face = 8 * 8 * 12 * 8
    expected = {}
    for axis, stride in enumerate((1, layout[0], layout[0] * layout[1])):
        for place in (1, layout[axis] - 1) if layout[axis] > 1 else ():
            messages, size = expected.get(place * stride, (0, 0))
            expected[place * stride] = (messages + 13, size + (12 * 4 + 5) * face)
    before, after = matrix(short), matrix(long)
    sent = {
        to: (after[0, to][0] - before[0, to][0], after[0, to][1] - before[0, to][1])
        for at, to in after
        if not at
    }
    assert sent == expected


def test_a_grid_that_cannot_be_run_is_refused_with_the_cure(refusal):
    assert "larger problem" in refusal("flame", "--cells", 9, "--scaling", "strong", ranks=2)
    assert "lower --cells" in refusal("flame", "--cells", 400)
