import math

import pytest
from bench.programs import value
from programs.profiling import matrix, profiled

UNEVEN = ("--cells", "9x8x13", "--scaling", "strong", "--angles", 2, "--groups", 8)
TINY = ("--cells", 4, "--angles", 1, "--groups", 8)


def answer(result):
    return [value(result, "absorbed"), value(result, "leaked")]


@pytest.fixture(scope="module")
def alone(run):
    return run("mesh-transport", *UNEVEN)


@pytest.mark.parametrize(("jitter", "least_order"), [(0, 1.7), (0.15, 1.0)], ids=["smooth", "rough"])
def test_attenuated_beams_converge_as_the_mesh_is_refined(run, jitter, least_order):
    coarse, fine = (
        value(run("mesh-transport", *TINY, "--jitter", jitter, "--check-cells", cells), "beam_error")
        for cells in (8, 16)
    )
    assert math.log2(coarse / fine) > least_order


def test_only_rings_of_cells_are_lagged(run, alone):
    assert 0 < value(alone, "lagged_corners") < 5
    assert value(run("mesh-transport", *TINY, "--jitter", 0), "lagged_corners") == 0


def test_threads_change_only_the_rounding(run, alone):
    assert answer(run("mesh-transport", *UNEVEN, threads=2)) == pytest.approx(answer(alone), rel=1e-12)


@pytest.mark.parametrize(("ranks", "threads"), [(2, 1), (3, 2), (4, 1)])
def test_any_number_of_ranks_converges_to_the_same_answer(run, alone, ranks, threads):
    shared = run("mesh-transport", *UNEVEN, ranks=ranks, threads=threads)
    assert answer(shared) == pytest.approx(answer(alone), rel=1e-8)


def test_the_iterations_suffice_for_an_endless_lattice_of_the_thinnest_parts(run, broken):
    # A rank that is its own neighbour on all sides converges as slowly as one amid thousands. Its opposite
    # sides differ in shape, so the checks of balance and of beams fail; those of convergence must not.
    periodic = "weak, .periodic = {1, 1, 1}, .min_cells"
    program = broken("mesh-transport", "proxies/mesh-transport/mesh.c", "weak, .min_cells", periodic)
    result = run(program, "--cells", 4, "--angles", 1, "--groups", 256, "--jitter", 0.2, expect=1)
    assert "imbalance" in result.reason
    assert "uniform flux" not in result.reason
    assert "last change" not in result.reason


def test_the_rate_counts_every_corner_direction_group_and_iteration(run):
    result = run("mesh-transport", "--cells", "4x5x6", "--angles", 3, "--groups", 24, "--solves", 2, ranks=2)
    unknowns = 1e6 * value(result, "unknown_rate") * value(result, "time")
    assert unknowns == pytest.approx(2 * 120 * 8 * 24 * 24 * 40 * 2)
    assert set(result.phases) == {"source", "sweep", "exchange", "reduce"}


def test_each_iteration_sends_a_neighbour_one_message_with_all_directions_and_groups(build, tmp_path):
    found = profiled(tmp_path, build("mesh-transport"), "--cells", 6, "--angles", 3, ranks=3)
    sweeps = 1 + 40
    neighbours = [(0, 1), (1, 0), (1, 2), (2, 1)]
    assert matrix(found, "exchange") == dict.fromkeys(neighbours, (sweeps, 8 * 4 * sweeps * 6 * 6 * 12 * 16))


@pytest.mark.parametrize(
    ("file", "old", "new", "symptom"),
    [
        ("transport.c", "boundary_exchange(&problem->edge);", "", "particle imbalance"),
        (
            "transport.c",
            "volume * medium->onward[g - 1]",
            "0.999 * volume * medium->onward[g - 1]",
            "uniform",
        ),
        ("transport.c", "copy_row(problem->ring_flux[n], i,", "if (0) copy_row(on->psi, i,", "uniform"),
        ("mesh.c", "(corner ^ 1 << axis)", "corner", "attenuated beams"),
    ],
    ids=["halo", "term", "rings", "connectivity"],
)
def test_a_broken_program_fails_its_check_and_gives_no_rate(run, broken, file, old, new, symptom):
    program = broken("mesh-transport", f"proxies/mesh-transport/{file}", old, new)
    result = run(program, *TINY, ranks=2, expect=1)
    assert symptom in result.reason
    assert not {"time", "unknown_rate", "flop_rate"} & {one["metric"] for one in result.measurements}


def test_it_is_clean_under_the_sanitizers(run):
    plain, checked = (run("mesh-transport", *TINY, ranks=2, threads=2, sanitize=on) for on in (False, True))
    assert answer(checked) == pytest.approx(answer(plain), rel=1e-12)


def test_a_problem_that_cannot_be_run_is_refused_with_the_cure(refusal):
    assert "larger problem" in refusal("mesh-transport", "--cells", 7, "--scaling", "strong", ranks=2)
    assert "lower --cells" in refusal("mesh-transport", "--cells", 1000)
    assert "try 16" in refusal("mesh-transport", "--groups", 12)
