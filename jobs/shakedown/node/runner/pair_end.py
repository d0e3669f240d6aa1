"""One node's end of a pair: the server or the client of a workload that has both."""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import TypedDict

from shakedown.core import modules
from shakedown.core.counters import network
from shakedown.core.hostlist import expand_cpus
from shakedown.node import hardware

MOST_OUTPUT_BYTES = 1 << 16
_LISTENING = "0A"


class Program(TypedDict):
    """The same for every node."""

    wrapper: list[str]
    words: list[str]  # With placeholders.
    values: dict[str, str]
    env: dict[str, str]
    directory: str
    timeout: float


class Told(TypedDict):
    code: int
    expired: bool
    seconds: float
    output: str
    moved: dict[str, int]  # By device, the bytes sent and received; or the packets, where it counts no bytes.


def _traffic() -> dict[str, int]:
    found = {}
    for name, device in {**network.netdevs(hardware.ROOT), **network.rdma_ports(hardware.ROOT)}.items():
        unit = "bytes" if "tx_bytes" in device.values else "packets"
        if f"tx_{unit}" in device.values:
            found[name] = device.values[f"tx_{unit}"] + device.values.get(f"rx_{unit}", 0)
    return found


def _nearest_cpus(port: str) -> set[int]:
    """Across sockets a fast port falls short of its rate, and by chance."""
    allowed = os.sched_getaffinity(0)
    away = next((each["distances"] for each in hardware.rdma_devices() if each["name"] == port), {})
    near = {cpu for cpus, far in away.items() if far == min(away.values()) for cpu in expand_cpus(cpus)}
    return allowed & near or allowed


def free_tcp_port() -> int:
    with socket.socket() as probe:
        probe.bind(("", 0))
        return int(probe.getsockname()[1])


def own_values(port: str) -> dict[str, str]:
    """The placeholders that name this node's port. Without an address of its own, the host's name reaches it."""
    device, _, number = port.partition(":")
    addresses = hardware.ipv4_addresses().get(port) if port and not number else None
    gid = next((each["gid_index"] for each in hardware.rdma_devices() if each["name"] == port), None)
    own = {"device": device, "device_port": number, "address": (addresses or [os.uname().nodename])[0]}
    return own if gid is None else own | {"gid_index": str(gid)}


def _is_listened_on(tcp_port: int) -> bool:
    tables = (hardware.read(Path("/proc/net", name)).splitlines()[1:] for name in ("tcp", "tcp6"))
    rows = (line.split() for table in tables for line in table)
    return any(row[1].endswith(f":{tcp_port:04X}") and row[3] == _LISTENING for row in rows)


class End:
    def __init__(self, program: Program, port: str, values: dict[str, str]) -> None:
        known = program["values"] | values  # Only RoCE has a GID to choose.
        words = [
            w.format_map(known) for w in program["words"] if "gid_index" in known or "{gid_index}" not in w
        ]
        self._output, self._before = tempfile.TemporaryFile(), _traffic()  # noqa: SIM115
        self._begun, self._timeout = time.monotonic(), program["timeout"]
        self._process = subprocess.Popen(
            [*program["wrapper"], *words],
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=self._output,
            cwd=program["directory"],
            env=modules.environment_with(program["env"]),
            start_new_session=True,
            preexec_fn=partial(os.sched_setaffinity, 0, _nearest_cpus(port)),
        )

    def wait_until_listening(self, tcp_port: int) -> bool:
        while self._process.poll() is None and time.monotonic() - self._begun < self._timeout:
            if _is_listened_on(tcp_port):
                return True
            time.sleep(0.02)
        return False

    def finish(self, patience: float) -> Told:
        """Wait so many seconds for it, and end it if it is still there."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(patience)
        expired = self._process.returncode is None
        for number in (signal.SIGTERM, signal.SIGKILL):
            if self._process.returncode is None:
                os.killpg(self._process.pid, number)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._process.wait(5)
        with self._output as file:
            file.seek(max(file.seek(0, os.SEEK_END) - MOST_OUTPUT_BYTES, 0))
            output = file.read().decode(errors="replace")
        return {
            "code": -signal.SIGKILL if self._process.returncode is None else self._process.returncode,
            "expired": expired,
            "seconds": time.monotonic() - self._begun,
            "output": output,
            "moved": {name: count - self._before.get(name, count) for name, count in _traffic().items()},
        }
