"""Stands in for srun on a cluster of any size, whose nodes have 128 cores.

One real collector, from the campaign's own runner.pyz, answers for them all: each node gets its answer with that
node's name and ranks.
"""

import importlib.util
import json
import os
import shutil
import sys
from pathlib import Path
from typing import Any

CORES = 128
NODE = {
    "cores": [list(map(str, range(start, start + CORES // 2))) for start in (0, CORES // 2)],
    "slurm_cpus": CORES,
}
COUNTS = (
    "tx_bytes",
    "rx_bytes",
    "tx_packets",
    "rx_packets",
    "tx_errors",
    "rx_errors",
    "tx_drops",
    "rx_drops",
)


def _as_ranks(options: dict[str, str], words: list[str]) -> None:
    """Leave the first node's reports, as the witness would, and print what the workload would."""
    env = dict(word.split("=", 1) for word in words if "=" in word)
    for rank in range(int(options["ntasks-per-node"])):
        thread = {
            "seconds": 9.5 + rank / 1000,
            "worked": 9.5,
            "waited": 0.0,
            "cpus": str(rank),
            "last_cpu": rank,
        }
        told = {
            "rank": rank,
            "finished": True,
            "given_cpus": [rank],
            "threads": [thread],
            "memory_domains": [0, 1],
        }
        told |= {
            "world": int(options["ntasks"]),
            "mpi": "Open MPI v4.1.6",
            "libraries": ["/usr/lib/libmpi.so.40"],
        }
        told |= {
            "env": {name: env[name] for name in env["SHAKEDOWN_WATCH"].split(",") if name},
            "container": False,
        }
        Path(env["SHAKEDOWN_WITNESS"], f"rank.{rank}.{1000 + rank}.json").write_text(json.dumps(told))
    sys.stdout.write(Path(os.environ["PRINTED"]).read_text())


def _evidence(first: dict[str, Any], place: int) -> dict[str, Any]:
    ranks = first["ranks"]
    return {
        **first,
        "ranks": [{**rank, "rank": rank["rank"] + place * len(ranks)} for rank in ranks],
        "counters": {name: value + place / 7 for name, value in first["counters"].items()},
        "busy_cpus": {str(cpu): round(9.5 + (cpu + place) % 50 / 100, 2) for cpu in range(CORES)},
        "devices": {
            name: {"kind": kind, **{count: 1e3 * place * ("bytes" in count) for count in COUNTS}}
            for name, kind in (
                ("eno1", "ethernet"),
                ("ib0", "ipoib"),
                ("mlx5_0:1", "infiniband"),
                ("mlx5_1:1", "infiniband"),
            )
        },
    }


def _module(name: str) -> Any:
    return importlib.import_module(f"shakedown.{name}")


def _as_collectors(program: str, scratch: str) -> None:
    """Release 0.1 has other names for the modules, gives an order whole, and never asks for a reduction."""
    sys.path.insert(0, program)
    is_first = importlib.util.find_spec("shakedown.node.wire") is not None
    names = ("node.collector", "node.wire") if is_first else ("node.runner.collector", "node.messages")
    collecting, messages = map(_module, names)
    Path(scratch).mkdir()
    collector = collecting.Collector(Path(scratch), "")
    hosts = _module("core.hostlist").expand(os.environ["SLURM_JOB_NODELIST"])
    for order in map(json.loads, sys.stdin):
        action, reduction = order.pop("do"), order.pop("reduction", None)
        first = getattr(collector, action)(order) if is_first else getattr(collector, action)(**order)
        config = reduction and _module("core.factors").configure(
            reduction["plan"], reduction["workload"], reduction["factors"]
        )
        for place, host in enumerate(hosts):
            os.environ["SLURMD_NODENAME"], answer = host, first
            if isinstance(first, dict):
                answer = {**(_evidence(first, place) if action == "stop" else first), **NODE, "boot_id": host}
            is_reduced = config and host not in reduction["whole"]
            messages.send(collecting.reduce(config, host, answer) if is_reduced else answer)
    shutil.rmtree(scratch)


def main(arguments: list[str]) -> None:
    if "collector" in arguments:
        place = arguments.index("collector")
        _as_collectors(arguments[place - 1], arguments[place + 1])
    else:
        options = dict(word[2:].partition("=")[::2] for word in arguments if word.startswith("--"))
        _as_ranks(options, arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
