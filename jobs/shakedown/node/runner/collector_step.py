"""The block runner's side of the collectors: one srun step that gives an order to all and hears each."""

from __future__ import annotations

import contextlib
import json
import os
import secrets
import select
import subprocess
import sys
import threading
import time
from typing import Any

from shakedown.core import hostlist, slurm
from shakedown.core.formatting import series
from shakedown.node import messages

ANSWER_SECONDS = 180


class CrewLost(Exception):
    """A node stopped answering, so the block can't go on."""


def on_every_node(nodes: int, *arguments: str) -> list[str]:
    """Run one of this program's commands once a node, beside whatever else runs there."""
    shape = [f"--nodes={nodes}", f"--ntasks={nodes}", "--ntasks-per-node=1"]
    manner = ["--overlap", "--mpi=none", "--cpu-bind=none", "--kill-on-bad-exit=1"]
    return ["srun", *shape, *manner, sys.executable, "-I", os.path.abspath(sys.argv[0]), *arguments]


class Crew:
    def __init__(self, tuner: str) -> None:
        self.hosts = hostlist.expand(os.environ["SLURM_JOB_NODELIST"])
        self.scratch = f"/tmp/shakedown.{os.environ['SLURM_JOB_ID']}.{secrets.token_hex(3)}"
        self.witness = f"{self.scratch}/run"
        self._turn = threading.Lock()
        self._step = subprocess.Popen(
            on_every_node(len(self.hosts), "collector", self.scratch, tuner),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=slurm.step_environment(os.environ),
            bufsize=0,
        )

    def order(self, action: str, **details: Any) -> dict[str, Any]:
        """Each node's answer, in Slurm's order of the nodes."""
        with self._turn:
            return self._exchange(action, details)

    def _exchange(self, action: str, details: dict[str, Any]) -> dict[str, Any]:
        assert self._step.stdin and self._step.stdout
        heard, rest, deadline = messages.Receiver(), b"", time.monotonic() + ANSWER_SECONDS
        with contextlib.suppress(BrokenPipeError):
            self._step.stdin.write(json.dumps({"do": action, **details}).encode() + b"\n")
        while len(heard.messages) < len(self.hosts):
            ready = select.select([self._step.stdout], [], [], max(deadline - time.monotonic(), 0))[0]
            data = self._step.stdout.read(1 << 16) if ready else b""
            if not data:
                silent = series(host for host in self.hosts if host not in heard.messages)
                raise CrewLost(f"{silent} stopped answering: {' '.join(heard.noise)[-600:]}")
            *lines, rest = (rest + data).split(b"\n")
            for line in lines:
                heard.take(line.decode(errors="replace"))
        return {host: heard.messages[host] for host in self.hosts}

    def close(self) -> None:
        try:
            self._step.communicate(timeout=15)
        except (subprocess.TimeoutExpired, BrokenPipeError):
            self._step.terminate()
