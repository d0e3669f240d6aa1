"""The self-test's job. It reports each run as it ends, so a job that is cut short still tells of those before."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
from pathlib import Path

from shakedown.core import modules, results
from shakedown.core.factors import configure
from shakedown.core.integrity import ImageGuard
from shakedown.core.model.plan import Plan
from shakedown.core.model.selftest import Case, Order, Outcome, Surroundings
from shakedown.core.model.site import SiteDict
from shakedown.core.schema import Measurement
from shakedown.node import messages
from shakedown.node.runner.allocation import find_slurm, require_cluster
from shakedown.node.runner.collector_step import CollectorLost, Collectors
from shakedown.node.runner.run import execute_once

_MOST_OUTPUT = 4000


def _printed(command: list[str], loaded: dict[str, str]) -> str:
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=modules.environment_with(loaded),
            timeout=60,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return done.stdout.decode(errors="replace")


def _tools(site: SiteDict, host: str) -> dict[str, str]:
    commands = {
        "config": ["scontrol", "show", "config"],
        "partition": ["scontrol", "--all", "show", "partition", os.environ.get("SLURM_JOB_PARTITION", "")],
        "node": ["scontrol", "--all", "show", "node", host],
        "mpi-plugins": ["srun", "--mpi=list"],
    }
    printed = {name: _printed(command, {}) for name, command in commands.items()}
    return printed | {
        f"ucx_info {name}": _printed(["ucx_info", "-d"], stack["env"])
        for name, stack in site["mpi"].items()
        if stack["ucx"]
    }


def _best(measured: Measurement) -> float:
    """A cap on a link shows in the best iteration too, and the noise of so short a run does not."""
    return measured.get("spread", {}).get(
        "min" if measured.get("better") == "lower" else "max", measured["value"]
    )


def _run(plan: Plan, case: Case, collectors: Collectors, guard: ImageGuard) -> Outcome:
    config = configure(plan, case["workload"], case["factors"])
    guard.check(config.image)
    result = execute_once(config, collectors, Path(plan["site"]["directory"]))
    record = result.record
    found = (results.find(record["measurements"], metric) for metric in config.workload["metrics"])
    return {
        "status": record["status"],
        "reason": record["reason"],
        "output": "" if record["status"] in ("ok", "invalid") else result.output[-_MOST_OUTPUT:],
        "figures": {each["metric"]: _best(each) for each in found if each},
        "nodes": result.nodes,
    }


def main(argv: list[str]) -> int:
    order: Order = json.loads(Path(argv[0]).read_bytes())
    plan, guard = order["plan"], ImageGuard()
    find_slurm(plan["site"])
    require_cluster(plan["site"])
    try:
        with contextlib.closing(Collectors(plan["site"]["privileged"]["program"])) as collectors:
            messages.send(
                Surroundings(trees=collectors.system_files(), tools=_tools(plan["site"], collectors.hosts[0]))
            )
            for case in order["cases"]:
                messages.send(_run(plan, case, collectors, guard))
    except CollectorLost as error:
        print(error)
        return 1
    return 0
