import pytest
from bench.programs import value
from programs import profiling
from programs.scattering_reference import mean_trace

# Nine energies are a full group and a short one.
SMALL = ("--atoms", "1x2x3", "--scaling", "strong", "--shells", 1, "--energies", 9)


def trace(result):
    return complex(value(result, "trace_real"), value(result, "trace_imaginary"))


@pytest.fixture(scope="module")
def serial(run):
    return run("scattering", *SMALL)


@pytest.mark.parametrize(
    ("atoms", "shells", "zone_radius", "energies"),
    [((2, 3, 1), 2, 7, 2), pytest.param((3, 1, 1), 4, 10, 1, marks=pytest.mark.extended)],
)
def test_tau_is_that_of_an_independent_numpy_solution(run, atoms, shells, zone_radius, energies):
    problem = ("--atoms", "x".join(map(str, atoms)), "--shells", shells, "--energies", energies)
    result = run("scattering", *problem, "--scaling", "strong", ranks=3)
    assert trace(result) == pytest.approx(mean_trace(atoms, zone_radius, energies), rel=1e-11)


@pytest.mark.parametrize(("ranks", "threads"), [(1, 2), (2, 1), (3, 2), (4, 1)])
def test_the_answer_is_the_same_on_any_ranks_and_threads(run, serial, ranks, threads):
    result = run("scattering", *SMALL, ranks=ranks, threads=threads)
    assert trace(result) == pytest.approx(trace(serial), rel=1e-12)


def test_weak_scaling_adds_atoms_and_the_rates_count_them_all(run):
    result = run("scattering", "--atoms", 1, "--shells", 1, "--energies", 2, ranks=3)
    assert value(result, "solve_rate") == pytest.approx(6 / value(result, "time"))
    assert value(result, "flop_rate") == pytest.approx(value(result, "solve_rate") * 8 / 3 * 208**3 / 1e9)
    assert set(result.phases) == {"t-matrix", "exchange", "build", "solve", "residual"}


@pytest.mark.parametrize(
    ("file", "old", "new", "symptom"),
    [
        pytest.param("crystal.c", "i < arrived", "i + 1 < arrived", "residual", id="a lost atom"),
        pytest.param(
            "crystal.c",
            "send_slot[i] * GROUP]",
            "send_slot[0] * GROUP]",
            "neighbours' t-matrix",
            id="the wrong atom",
        ),
        pytest.param("lu.c", "swap(upper.im, lower.im, f->columns, 1);", "", "residual", id="pivoting"),
        pytest.param("waves.c", "power_of_i % 4 ? -4 : 4", "4", "propagator", id="a sign"),
        pytest.param(
            "atom.c",
            "j, i) * centred",
            "i, j) * centred",
            "displaced well",
            id="the displacement",
            marks=pytest.mark.extended,
        ),
        pytest.param(
            "atom.c",
            "k * inside[l]",
            "k * inside[0]",
            "faint well",
            id="higher waves",
            marks=pytest.mark.extended,
        ),
        pytest.param(
            "atom.c",
            "csqrt(k * k + depth_ry)",
            "csqrt(k * k + depth_ry + depth_ry * depth_ry)",
            "two-scatterer",
            id="the well",
            marks=pytest.mark.extended,
        ),
    ],
)
def test_a_broken_program_fails_its_check_and_gives_no_figure(run, broken, file, old, new, symptom):
    result = run(broken("scattering", f"proxies/scattering/{file}", old, new), *SMALL, ranks=2, expect=1)
    assert symptom in result.reason
    assert not {"solve_rate", "flop_rate", "time"} & {one["metric"] for one in result.measurements}


def test_it_is_clean_under_the_sanitizers(run):
    problem = ("--atoms", "3x1x1", "--scaling", "strong", "--shells", 1, "--energies", 2)
    assert run("scattering", *problem, ranks=2, threads=2, sanitize=True).status == "ok"


def test_the_profile_shows_t_matrices_going_to_neighbours_alone_and_silent_solves(build, tmp_path):
    problem = ("--atoms", "1x1x5", "--scaling", "strong", "--shells", 1, "--energies", 16)
    found = profiling.profiled(tmp_path, build("scattering"), *problem, ranks=5)
    group_bytes = 8 + 8 * 16 * 16 * 16
    ring = {(rank, (rank + step) % 5): (2, 2 * group_bytes) for rank in range(5) for step in (-1, 1)}
    assert profiling.matrix(found, "exchange") == ring
    assert profiling.totals(found, "solve") == {}


def test_crystals_that_cannot_be_shared_or_held_are_refused_with_the_cure(refusal):
    assert "can't be shared among 2 ranks" in refusal("scattering", "--atoms=1", "--scaling=strong", ranks=2)
    assert "lower --atoms" in refusal("scattering", "--atoms", 1024)
