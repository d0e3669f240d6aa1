"""The real witness in a real MPI program, as the collector reads it."""

from bench import programs
from programs.profiling import compiled, witness_library

from shakedown.node.runner import rank_reports


def test_a_ranks_workers_are_those_that_worked_once_mpi_had_started(tmp_path):
    env = {"LD_PRELOAD": witness_library(), "SHAKEDOWN_WITNESS": tmp_path}
    done = programs.launch(compiled("slow_start.c"), env=env)
    assert done.returncode == 0, done.stderr
    (rank,) = rank_reports.read_ranks(tmp_path)["ranks"]
    assert rank["threads"] == 2
    assert rank["cpu_seconds"] >= 3.2
    assert all(0.1 <= thread["worked"] < 1 for thread in rank["ran_on"])
