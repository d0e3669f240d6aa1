"""Our streaming write and read beside fio's, on this machine's disk, with the same calls.

Ours also verifies what it reads, and fio is not asked to.
"""

import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial

from bench import programs
from bench.harness import Row, interleave
from shakedown.core.parsers import parse

MEGABYTES, TRANSFER, SECONDS_A_ROW = 512, "1M", 60


def _ours(directory: str, direct: int, way: str) -> float:
    options = "--bytes", f"{MEGABYTES}M", "--transfer", TRANSFER, f"--direct={direct}"
    done = programs.launch(
        programs.build("storage"), *options, timed=True, env={"SHAKEDOWN_STORAGE": directory}
    )
    return programs.value(programs.parsed(done), f"{way}_bandwidth")


def _fio(directory: str, direct: int, way: str) -> float:
    """In two runs, since a job that reads has its file laid out before any job begins."""
    common = f"--name=j --size={MEGABYTES}M --bs={TRANSFER} --direct={direct} --fallocate=none --output-format=json"
    own = {"write": "--end_fsync=1 --create_on_open=1", "read": "--unlink=1"}
    told = {
        rw: subprocess.check_output(
            ["fio", f"--rw={rw}", *f"{common} {more}".split()], cwd=directory, text=True
        )
        for rw, more in own.items()
    }
    return programs.value(parse("fio", told[way])[0], f"{way}_bandwidth") * 1024 / 1e6


def _second(side: Callable[[str, int, str], float], directory: str, direct: int, way: str) -> float:
    """A virtual machine hands back idle memory, so the first to fill the page cache again can be 10 times as slow."""
    side(directory, direct, way)
    return side(directory, direct, way)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory(dir=programs.BUILD.parent) as directory:
        for direct, how in enumerate(("buffered", "direct")):
            for way in "write", "read":
                ours, theirs = (partial(_second, side, directory, direct, way) for side in (_ours, _fio))
                yield interleave(
                    f"storage: {how} {way}", "MB/s", ours, "fio", theirs, "at least", 0.95, SECONDS_A_ROW
                )
