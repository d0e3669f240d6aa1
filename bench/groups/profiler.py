"""What the MPI profiler costs: time added to a call, time on cg, and memory."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from bench import programs
from bench.duet import local_duet
from bench.harness import Row, against_limit, interleave, judging, until_decided
from shakedown import profiles
from shakedown.core import profile

SHARE_OF_EZTRACE = 0.2
MB_A_RANK = 2
PERCENT_ON_CG = 1
PATTERNS = {
    "blocking": "Send, Recv",
    "nonblocking": "Irecv, Isend, Waitall",
    "threaded": "the same, THREAD_MULTIPLE",
    "allreduce": "Allreduce",
}
CG = ("--cells", "48x48x48")

# Runs its arguments as a rank's program, and prints that program's peak resident memory.
PEAK = """
import os, sys
_, status, usage = os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
os.write(1, b"peak_kib %d\\n" % usage.ru_maxrss)
sys.exit(status != 0)
"""


def _printed(name: str, done: subprocess.CompletedProcess[str]) -> list[float]:
    values = re.findall(rf"{name} (\S+)", done.stdout)
    if done.returncode or not values:
        raise RuntimeError(f"{' '.join(done.args)} failed:\n{done.stdout}{done.stderr}")
    return [float(value) for value in values]


class _Bench:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.cg = programs.build("cg")
        self.calls = scratch / "calls"
        source = programs.ROOT / "bench" / "calls.c"
        flags = ["-O2", "-Wall", "-Wextra", "-Werror", "-lm", "-ldl"]
        subprocess.run([programs.tool("mpicc"), source, *flags, "-o", self.calls], check=True)
        library = programs.build("profiler").parents[1] / "lib" / "libshakedown-profiler.so"
        self.attached = {"LD_PRELOAD": str(library), "SHAKEDOWN_PROFILE": str(scratch / "profile")}

    def take_profile(self) -> profile.Profile:
        """Fails if the last run left none, since a profiler that did not attach would cost nothing."""
        found = profile.read(self.scratch / "profile")
        (self.scratch / "profile").unlink()
        return found

    def added_ns(self, pattern: str) -> float:
        done = programs.launch(self.calls, pattern, 2000, timed=True, env=self.attached)
        self.take_profile()
        return _printed("added_ns", done)[0]

    def eztrace_added_ns(self, pattern: str) -> float:
        command = "eztrace", "-t", "openmpi", self.calls, pattern, 200
        done = programs.launch(*command, timed=True, cwd=self.scratch)
        shutil.rmtree(self.scratch / "calls_trace")
        return _printed("added_ns", done)[0]

    def cg_seconds(self, env: Mapping[str, str]) -> float:
        return programs.timed_seconds(self.cg, *CG, ranks=2, env=env)

    def cg_in_turns(self, watched_first: bool) -> tuple[float, float]:
        """Its seconds with the profiler and without."""
        plain, order = [self.cg, *CG, "--solves", 2], 1 if watched_first else -1
        watched = ["env", *(f"{name}={value}" for name, value in self.attached.items()), *plain]
        env = os.environ | programs.LOCAL_ONLY | programs.OWNING_CORES | {"OMP_NUM_THREADS": "1"}
        launcher = programs.tool("mpirun"), "--bind-to", "core", "-n", 2
        texts = local_duet(launcher, [watched, plain][::order], env, 0.005)[::order]
        self.take_profile()
        ours, theirs = (programs.value(programs.parsed_text(text), "time") for text in texts)
        return ours, theirs

    def cg_calls_a_second(self) -> float:
        self.cg_seconds(self.attached)
        found = self.take_profile()
        calls = sum(total.calls for total in profiles.by_function(found))
        return calls / sum(rank["seconds"] for rank in found["ranks"])

    def cg_peak_mb(self, env: Mapping[str, str]) -> float:
        settings = [f"{name}={value}" for name, value in env.items()]
        done = programs.launch(sys.executable, "-c", PEAK, "env", *settings, self.cg, *CG, ranks=2)
        return max(_printed("peak_kib", done)) * 1024 / 1e6

    def added_mb(self) -> float:
        added = self.cg_peak_mb(self.attached) - self.cg_peak_mb({})
        self.take_profile()
        return added


def rows() -> Iterator[Row]:
    if not shutil.which("eztrace"):
        raise RuntimeError("eztrace is missing; install the packages in bench/apt-packages.txt")
    with tempfile.TemporaryDirectory() as scratch:
        bench = _Bench(Path(scratch))
        costs = []
        for pattern, calls in PATTERNS.items():
            ours, theirs = partial(bench.added_ns, pattern), partial(bench.eztrace_added_ns, pattern)
            row = interleave(
                f"profiler: added to {calls}", "ns", ours, "EZTrace", theirs, "at most", SHARE_OF_EZTRACE
            )
            costs.append(row.ours)
            yield row

        limit = 1 + PERCENT_ON_CG / 100
        yield until_decided(
            bench.cg_in_turns, judging("profiler: cg", "s", "unprofiled", "at most", limit), 90
        )
        # 1% is finer than most machines' noise. This is steadier, but blind to effects on the caches.
        rate = bench.cg_calls_a_second()
        shares = [100 * rate * ns / 1e9 for ns in costs]
        yield against_limit(
            "profiler: cg, estimated as calls x added time", "%", shares, "at most", PERCENT_ON_CG
        )

        added = [bench.added_mb() for _ in range(3)]
        yield against_limit("profiler: peak memory added to a rank of cg", "MB", added, "at most", MB_A_RANK)
