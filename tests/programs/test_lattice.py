import pytest
from bench.programs import value
from programs.profiling import profiled, totals

UNEVEN = ("--size", "4x6x6x10", "--scaling", "strong")
FREE = ("--size", 8, "--scaling", "strong", "--mass", 0.05, "--roughness", 0, "--source", "point")


@pytest.fixture(scope="module")
def serial(run):
    return run("lattice", *UNEVEN)


@pytest.mark.parametrize("rotation_seed", [0, 7], ids=["unit links", "pure gauge"])
def test_the_free_propagator_has_its_analytic_value(run, rotation_seed):
    result = run("lattice", *FREE, "--rotation-seed", rotation_seed, ranks=2)
    assert value(result, "propagator") == pytest.approx(0.128926820082, abs=1e-11)
    assert "free propagator" in result.check["detail"]


def test_a_gauge_transformation_of_rough_links_changes_nothing(run, serial):
    rotated = run("lattice", *UNEVEN, "--rotation-seed", 3)
    assert value(rotated, "propagator") == pytest.approx(value(serial, "propagator"), rel=1e-12)
    smoother = run("lattice", *UNEVEN, "--roughness", 0.4)
    assert value(smoother, "propagator") != pytest.approx(value(serial, "propagator"), rel=1e-3)


@pytest.mark.parametrize(("ranks", "threads"), [(1, 2), (2, 1), (2, 2), (3, 1), (3, 2), (4, 1), (4, 2)])
def test_the_answer_is_the_same_on_any_ranks_and_threads(run, serial, ranks, threads):
    result = run("lattice", *UNEVEN, ranks=ranks, threads=threads)
    assert value(result, "propagator") == pytest.approx(value(serial, "propagator"), rel=1e-12)
    assert abs(value(result, "iterations") - value(serial, "iterations")) <= 1


def test_weak_scaling_solves_the_lattice_that_it_reports(run):
    weak = run("lattice", "--size", 4, "--mass", 0.5, ranks=6)
    assert weak.parameters["lattice"] == "4x4x8x12"
    whole = run("lattice", "--size", "4x4x8x12", "--mass", 0.5)
    assert value(weak, "propagator") == pytest.approx(value(whole, "propagator"), rel=1e-12)


def test_the_flop_rate_counts_1187_for_each_site_of_both_parities_and_is_per_rank(run, serial):
    result = run("lattice", *UNEVEN, "--solves", 2, ranks=2)
    iterations, seconds = value(result, "iterations"), value(result, "time")
    assert iterations == pytest.approx(2 * value(serial, "iterations"), abs=2)
    expected = 1187 * (4 * 6 * 6 * 10) * iterations / (1e6 * seconds * 2)
    assert value(result, "flop_rate_per_rank") == pytest.approx(expected)
    assert set(result.phases) == {"dslash", "halo", "vectors", "allreduce"}
    assert max(result.phases.values()) <= seconds


def test_half_the_calls_are_waits_and_a_quarter_each_sends_and_receives(build, tmp_path):
    found = totals(profiled(tmp_path, build("lattice"), "--size", 4, "--solves", 2, ranks=4))
    all_calls = sum(calls for calls, _, _ in found.values())
    shares = {name: found[name][0] / all_calls for name in ("Wait", "Isend", "Irecv")}
    assert shares == pytest.approx({"Wait": 0.49, "Isend": 0.25, "Irecv": 0.25}, abs=0.02)
    calls, _, sent = found["Isend"]
    assert sent / calls == 3 * 4**3 // 2 * 48, "three layers of one parity"


@pytest.mark.parametrize(
    ("file", "old", "new", "symptom"),
    [
        (
            "ghosts.c",
            "= field[ghosts->outgoing_slots[i]]",
            "= field[ghosts->outgoing_slots[i == 99 ? 0 : i]]",
            "anti-Hermitian",
        ),
        ("asqtad.c", "LEPAGE = -1.0 / 16", "LEPAGE = -1.0 / 17", "path sum"),
        ("solver.c", "diagonal = 4 *", "diagonal = 2 *", "true residual"),
    ],
    ids=["one ghost", "a staple", "the mass term"],
)
def test_a_broken_program_fails_its_check_and_gives_no_figure(run, broken, file, old, new, symptom):
    result = run(broken("lattice", f"proxies/lattice/{file}", old, new), *UNEVEN, ranks=2, expect=1)
    assert symptom in result.reason
    assert not {"flop_rate_per_rank", "time"} & {one["metric"] for one in result.measurements}


@pytest.mark.parametrize(
    ("size", "ranks"), [("2x2x2x6", 5), ("2x2x6x6", 4)], ids=["thin blocks", "odd blocks"]
)
def test_awkward_blocks_are_right_and_clean_under_the_sanitizers(run, size, ranks):
    problem = ("--size", size, "--scaling", "strong", "--mass", 0.5)
    result = run("lattice", *problem, ranks=ranks, threads=2, sanitize=True)
    whole = run("lattice", *problem)
    assert value(result, "propagator") == pytest.approx(value(whole, "propagator"), rel=1e-12)


def test_lattices_that_cannot_be_used_are_refused_with_the_cure(refusal):
    assert "all four to be even" in refusal("lattice", "--size", "4x4x5x4")
    assert "another rank count" in refusal("lattice", "--size", 2, "--scaling", "strong", ranks=3)
    assert "smaller --size" in refusal("lattice", "--size", 1024)
