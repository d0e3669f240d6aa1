import pytest
from bench.programs import value

UNEVEN = ("--cells", "21x7x23", "--scaling", "strong")


def residuals(result):
    return [value(result, "residual", iteration=iteration) for iteration in (0, 14, 29)]


@pytest.fixture(scope="module")
def alone(run):
    return run("cg", *UNEVEN)


@pytest.mark.parametrize(
    ("ranks", "expected"), [(1, [2647.23, 35.0277, 0.226539]), (2, [3462.75, 46.7314, 0.306111])]
)
def test_residuals_are_those_of_hpccg_at_a_million_rows_a_rank(run, ranks, expected):
    assert residuals(run("cg", "--cells", 100, ranks=ranks)) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("ranks", "threads"), [(1, 2), (2, 1), (2, 2), (3, 1), (3, 2), (4, 1), (4, 2), (20, 1)]
)
def test_the_answer_does_not_depend_on_ranks_or_threads(run, alone, ranks, threads):
    shared = run("cg", *UNEVEN, ranks=ranks, threads=threads)
    assert residuals(shared) == pytest.approx(residuals(alone), rel=1e-9)


def test_the_rate_counts_64_flops_for_every_row_of_every_rank(run):
    result = run("cg", "--cells", "9x8x7", "--solves", 3, ranks=2)
    flops = 1e9 * value(result, "flop_rate") * value(result, "time")
    assert flops == pytest.approx(64 * 9 * 8 * 7 * 2 * 149 * 3)
    assert set(result.phases) == {"product", "update", "halo", "reduce"}


@pytest.mark.parametrize("cells", [1, 2, 3])
def test_a_system_that_converges_at_once_does_not_divide_by_zero(run, cells):
    assert run("cg", "--cells", cells).status == "ok"


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("solver.c", "sd_halo_exchange(&system->halo, (void *[]){cg->direction});", ""),
        ("problem.c", "27.0 : -1.0", "27.0 : -0.9999999"),
    ],
    ids=["halo", "term"],
)
def test_a_broken_program_fails_its_check_and_gives_no_rate(run, broken, file, old, new):
    result = run(broken("cg", f"proxies/cg/{file}", old, new), *UNEVEN, ranks=2, expect=1)
    assert "largest error in x" in result.reason
    assert {measurement["metric"] for measurement in result.measurements} <= {"residual"}


def test_it_is_clean_under_the_sanitizers(run, alone):
    checked = run("cg", *UNEVEN, ranks=3, threads=2, sanitize=True)
    assert residuals(checked) == pytest.approx(residuals(alone), rel=1e-9)


def test_a_grid_that_cannot_be_run_is_refused_with_the_cure(refusal):
    assert "larger problem" in refusal("cg", "--cells", "9x9x2", "--scaling", "strong", ranks=3)
    assert "lower --cells" in refusal("cg", "--cells", 2000)
