"""The collector's scratch directory, which outlives one that Slurm kills."""

import subprocess
import sys

import pytest


@pytest.fixture
def start(tmp_path):
    started = []

    def collector(name):
        command = [sys.executable, "-c", "from shakedown.node.__main__ import main; main()", "collector"]
        process = subprocess.Popen(
            [*command, tmp_path / name, ""], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        started.append(process)
        process.stdin.write(b'{"do": "clock"}\n')
        process.stdin.flush()
        assert process.stdout.readline()
        return process

    yield collector
    for process in started:
        process.stdin.close()
        process.stdout.close()
        process.wait()


def test_the_next_collector_deletes_a_killed_ones_scratch_and_no_other(start, tmp_path):
    (tmp_path / "shakedown.0.older-release").mkdir()
    start("shakedown.1.running")
    killed = start("shakedown.2.killed")
    killed.kill()
    killed.wait()
    assert (tmp_path / "shakedown.2.killed").is_dir()
    start("shakedown.3.next").communicate()
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "shakedown.0.older-release",
        "shakedown.1.running",
    ]
