"""One run of the real block runner, this checkout's or the last release's, on thousands of pretended nodes."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from bench import last_release
from bench.fleets import Fleet
from bench.large_srun import CORES, NODE
from shakedown.core.campaign import Campaign
from shakedown.core.integrity import fingerprint, sha256
from shakedown.core.schema import Run

# The runner's own use, without that of the stand-in for srun, which is its child.
_MEASURED = """
import atexit, resource, runpy, sys
def tell():
    own = resource.getrusage(resource.RUSAGE_SELF)
    peak = int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
    print(own.ru_utime + own.ru_stime, peak * 1024 / 1e6, file=sys.stderr)
atexit.register(tell)
sys.argv = sys.argv[1:]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


class Measured(NamedTuple):
    cpu_seconds: float
    megabytes: float
    run: Run


def names(count: int) -> list[str]:
    return [f"n{place:05}" for place in range(count)]


def all_pairs_output(count: int) -> tuple[str, int]:
    """As the program prints it, with a table for people; and how many measurements it holds."""
    figures = Fleet(names(count)).run("all-pairs", names(count))["measurements"]
    spread = dict.fromkeys(("min", "median", "p99", "max", "rank_min", "rank_median", "rank_max"), 1.23456789)
    begin = {
        "kind": "begin",
        "format": 1,
        "benchmark": "all-pairs",
        "ranks": count,
        "threads": 1,
        "parameters": {},
    }
    lines = [
        begin,
        *(
            {"kind": "measurement", **each, **({"spread": spread} if "peer" in each["at"] else {})}
            for each in figures
        ),
    ]
    table = (f"{each['metric']:20}{' '.join(each['at'].values()):40}{each['value']:40}\n" for each in figures)
    results = (
        f"@shakedown {json.dumps(line)}\n" for line in (*lines, {"kind": "end", "passed": True, "detail": ""})
    )
    return "".join([*table, *results]), len(figures)


def _site(source: Path, directory: Path, count: int) -> Path:
    (directory / "unpacked").mkdir()
    (directory / "image.sif").write_text("an image")
    site = json.loads((source / "inventories/example/site.json").read_text())
    site |= {"directory": str(directory), "python": sys.executable, "privileged": {"program": ""}}
    site["slurm"]["nodes"] = count
    site["node"] |= {**NODE, "threads_per_core": 1, "numa": []}
    for image in site["images"].values():
        image |= {"path": f"{directory}/image.sif", "sha256": sha256(directory / "image.sif")}
        image |= {"unpacked": f"{directory}/unpacked", "fingerprint": fingerprint(directory / "unpacked")}
    (directory / "site.json").write_text(json.dumps(site))
    return directory / "site.json"


def measure(source: Path, count: int, printed: str = "") -> Measured:
    """A program on every core; or one that prints `printed`, as Shakedown's own do, from a rank on each node."""
    took = {"metrics": {"time": {"unit": "s", "better": "lower", "pattern": r"took (\d+)"}}}
    workload = {
        "name": "w",
        "command": "true",
        "runs_in": "host",
        **({"parser": "shakedown"} if printed else took),
    }
    factors = {"nodes": count, "ranks_per_node": 1 if printed else CORES}
    with tempfile.TemporaryDirectory() as scratch:
        directory, campaign = Path(scratch), f"{scratch}/campaign"
        files = {
            "w.yml": json.dumps(workload),
            "s.yml": json.dumps({"name": "s", "workloads": "w.yml", "factors": factors, "repeats": 1}),
            "printed": printed or "took 9\n",
            "srun": f'#!/bin/sh\nexec {sys.executable} -I {Path(__file__).with_name("large_srun.py")} "$@"\n',
        }
        for name, text in files.items():
            (directory / name).write_text(text)
        (directory / "srun").chmod(0o755)
        plan = ["plan", f"{scratch}/s.yml", "--site", str(_site(source, directory, count)), "--out", campaign]
        last_release.output(source, directory, plan)
        env = {
            "PATH": f"{scratch}:{os.defpath}",
            "PRINTED": f"{scratch}/printed",
            "SLURM_JOB_ID": str(os.getpid()),
        }
        env |= {"SLURM_ARRAY_TASK_ID": "0", "SLURM_JOB_NODELIST": f"n[00000-{count - 1:05}]"}
        command = [
            sys.executable,
            "-I",
            "-c",
            _MEASURED,
            f"{campaign}/runner.pyz",
            "block",
            campaign,
            "--first",
            "1",
        ]
        with (directory / "out").open("w") as out:
            done = subprocess.run(
                command, env=env, stdout=out, stderr=subprocess.PIPE, text=True, check=False
            )
        if done.returncode:
            raise RuntimeError((directory / "out").read_text() + done.stderr)
        (run,) = Campaign(campaign).runs
        cpu_seconds, megabytes = map(float, done.stderr.split()[-2:])
        return Measured(cpu_seconds, megabytes, run)
