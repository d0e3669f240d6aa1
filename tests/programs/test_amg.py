"""The driver of hypre's BoomerAMG."""

import shutil

import pytest
from bench import programs
from bench.programs import value

SOURCE = programs.ROOT / "containers/bundles/hypre"
UNEVEN = ("--cells", "13x11x10", "--scaling", "strong")


def make(directory, *settings, source=SOURCE):
    common = [f"MPICC={programs.tool('mpicc')}", f"COMMON={programs.SOURCE / 'common'}", "CFLAGS=-O1"]
    programs.make([], directory, *common, *settings, source=source)
    return directory / "amg"


@pytest.fixture(scope="module")
def amg():
    return make(programs.BUILD / "amg")


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_any_cut_of_an_uneven_grid_gives_the_known_solution_in_few_iterations(amg, run, ranks):
    result = run(amg, *UNEVEN, ranks=ranks)
    assert "largest error in x" in result.check["detail"]
    assert 5 < value(result, "iterations") < 20


def test_the_rate_counts_every_ranks_rows_and_every_solve(amg, run):
    result = run(amg, "--cells", "8x9x10", "--solves", 3, "--aggressive", 0, ranks=2)
    seconds = value(result, "setup_time") + value(result, "solve_time")
    assert value(result, "time") == pytest.approx(seconds)
    assert value(result, "row_rate") == pytest.approx(2 * 720 * 3 / seconds / 1e6)
    assert result.phases.keys() == {"setup", "solve"}
    assert result.phases["setup"] <= value(result, "setup_time")


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("poisson.c", "sd_halo_exchange(&halo, (void *[]){numbers});", ""),
        ("poisson.c", "{6, -1,", "{6.00001, -1,"),
        ("main.c", "MOST_ITERATIONS = 200", "MOST_ITERATIONS = 3"),
    ],
    ids=["lost halo", "wrong diagonal", "unconverged"],
)
def test_a_broken_build_fails_and_gives_no_rate(amg, run, tmp_path, file, old, new):
    source, directory = (shutil.copytree(path, tmp_path / path.name) for path in (SOURCE, amg.parent))
    text = (source / file).read_text()
    assert text.count(old) == 1
    (source / file).write_text(text.replace(old, new))
    result = run(make(directory, source=source), *UNEVEN, ranks=2, expect=1)
    assert "wrong answer" in result.reason
    assert not {"row_rate", "time"} & {found["metric"] for found in result.measurements}


def test_the_sanitizers_find_nothing(run):
    sanitized = make(programs.BUILD / "amg-sanitized", "SANITIZE=1")
    assert run(sanitized, *UNEVEN, ranks=3).check["passed"]


def test_more_rows_than_hypre_can_number_are_refused(amg, refusal):
    assert "lower --cells" in refusal(amg, "--cells", 1291)
