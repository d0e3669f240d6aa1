import shutil
import subprocess
import time
from pathlib import Path

import pytest
from bench import programs


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    """Built as a proxy would be, and sanitized."""
    source = tmp_path_factory.mktemp("probe")
    shutil.copy(programs.SOURCE / "Makefile", source)
    shutil.copytree(programs.SOURCE / "common", source / "common")
    (source / "proxies/probe").mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("common_probe.c"), source / "proxies/probe")
    settings = f"MPICC={programs.tool('mpicc')}", "SANITIZE=1", "CFLAGS=-O1", f"PREFIX={source / 'installed'}"
    programs.make(["install"], source / "build", *settings, source=source)
    return source / "installed/bin/probe"


@pytest.mark.parametrize("ranks", [1, 2, 6])
def test_every_ghost_holds_its_neighbours_cell_in_one_to_four_dimensions(run, probe, ranks):
    assert run(probe, ranks=ranks).check["detail"] == "wrong cells 0, limit 0"


@pytest.mark.parametrize("ranks", [1, 4])
def test_items_reach_their_ranks_in_order(run, probe, ranks):
    assert run(probe, "--test", "deliver", ranks=ranks).check["detail"] == "wrong items 0, limit 0"


def test_a_transpose_of_uneven_blocks_goes_there_and_back(run, probe):
    assert run(probe, "--test", "transpose", ranks=3, threads=2).check["detail"] == "wrong cells 0, limit 0"


def test_a_nan_on_one_rank_fails_the_run_and_withholds_the_figure_of_merit(run, probe):
    result = run(probe, "--test", "nan", ranks=3, expect=1)
    assert "nan" in result.reason
    assert result.measurements == []


def test_a_program_that_checks_nothing_fails(run, probe):
    assert "no check was made" in run(probe, "--test", "no-check", expect=1).reason


def test_a_phase_is_its_slowest_ranks_even_if_rank_0_never_enters_it(run, probe):
    result = run(probe, "--test", "phases", ranks=3)
    assert set(result.phases) == {"all", "others", "last"}
    assert result.phases["all"] >= result.phases["last"] >= 0.05
    assert result.check["detail"] == 'a "quoted" detail'


def test_options_are_recorded_as_they_were_understood(run, probe):
    result = run(probe, "--test=random", "--flag", "--bytes", "4K", "--cells", 5, "--real", 0.25, threads=2)
    understood = {"test": "random", "cells": "5x5x5x5", "bytes": "4096", "real": "0.25", "flag": "true"}
    assert (result.parameters, result.threads) == (understood, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--sells 3", "no option '--sells'; choose from --test, --cells"),
        ("--cells 3x4", "or 4 joined by x"),
        ("--real nan", "give a number from 0 to 2"),
        ("--bytes 1.5", "give a whole number"),
        ("--bytes", "needs a value"),
        ("--test hallo", "one of halo|nan"),
        ("--cells 3", "3 cells can't be shared among 2 ranks"),
    ],
)
def test_bad_input_is_refused_once_with_the_cure(refusal, probe, arguments, message):
    assert refusal(probe, *arguments.split(), ranks=2).count(message) == 1


def test_help_needs_no_launcher(probe):
    assert "(default 13x11x9x7)" in subprocess.check_output([probe, "--help"], text=True)


def test_a_benchmark_marks_the_end_of_its_timed_part_by_the_collectors_clock(run, tmp_path):
    begun = time.monotonic()
    result = run("cg", "--cells", 16, env={"SHAKEDOWN_WITNESS": tmp_path})
    ended, mark = time.monotonic(), float((tmp_path / "timed.0").read_text())
    assert begun + programs.value(result, "time") < mark < ended
