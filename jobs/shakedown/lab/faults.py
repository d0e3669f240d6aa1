"""Faults to plant in the lab. Each lasts only as long as the process that asked for it."""

import contextlib
import signal
import subprocess
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from shakedown.core.errors import InputError, suggest
from shakedown.lab import control, layout

DEVICE = layout.NETWORKS[3].device  # The unshaped network, so that there is no shaping to put back.
SHARE_FILE = "/tmp/share-of-work"  # The lab's `solver` workload reads it.
STUDY = Path(__file__).with_name("faults.yml")

_SCRIPT = Path(__file__).with_name("faults.sh")


class AmountRange(NamedTuple):
    unit: str
    usual: float
    least: float
    most: float


KINDS = {
    "throttle": AmountRange("Mbit/s", 100, 10, 10_000),
    "delay": AmountRange("ms", 1, 1, 100),
    "loss": AmountRange("% of packets", 4, 0.01, 20),
    "hog": AmountRange("processes per CPU", 1, 1, 8),
    "down": AmountRange("port", 1, 1, 1),
    "imbalance": AmountRange("times the work", 2, 1.1, 10),
}

Action = tuple[str, list[object]]  # A node, and the arguments of faults.sh there.


def _packet_bytes(bytes_a_second: float) -> int:
    """The packet size for a throttled link.

    A token bucket lets two packets through at once, which a real link does not, so packets are kept small:
    125 us of traffic, up to the 9 kB that hold one UCX segment. They are larger only where a core could not
    keep up the rate otherwise.
    """
    return round(min(max(3200, min(125e-6 * bytes_a_second, 9000), 30e-6 * bytes_a_second), 65536))


def _actions(kind: str, amount: float, node: str, others: list[str]) -> list[Action]:
    port = f"{node}-{DEVICE}"
    if kind == "throttle":
        rate = round(amount * 1e6)
        packet = _packet_bytes(rate / 8)
        burst = round(2.2 * packet)
        return [
            (node, ["throttle", DEVICE, rate, burst, packet]),
            ("head", ["shape", port, rate, burst]),
            # Small packets cost a sender most of its rate, which would slow the links among further nodes.
            *((other, ["packets", DEVICE, packet]) for other in others if len(others) == 1),
        ]
    actions: dict[str, Action] = {
        "delay": ("head", ["delay", port, DEVICE, amount]),
        "loss": (node, ["loss", DEVICE, round(amount * 1e4)]),
        "down": ("head", ["unplug", port]),
        "hog": (node, ["hog", round(amount)]),
        "imbalance": (node, ["share", SHARE_FILE, round(100 * amount)]),
    }
    return [actions[kind]]


def _hold(node: str, arguments: list[object]) -> subprocess.Popen[str]:
    """In a session of its own, so that Ctrl-C lets it finish undoing."""
    command = ["bash", "-c", _SCRIPT.read_text(), _SCRIPT.name, *map(str, arguments)]
    return subprocess.Popen(
        control.ssh_command(node, command, "root"),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def _release(holder: subprocess.Popen[str]) -> None:
    if holder.returncode is None:
        holder.communicate()


@contextlib.contextmanager
def planted(kind: str, node: str, amount: float | None = None) -> Iterator[None]:
    """`amount` is in the kind's unit."""
    if kind not in KINDS:
        raise InputError(f"there is no fault '{kind}'; {suggest(kind, KINDS)}")
    unit, usual, least, most = KINDS[kind]
    amount = usual if amount is None else amount
    if not least <= amount <= most:
        raise InputError(f"--amount {amount:g}: {kind} takes from {least:g} to {most:g} ({unit})")
    if control.running()["vm"]:
        raise InputError(
            "faults change timings, which mean nothing on virtual machines; use `shakedown lab up`"
        )
    nodes = control.compute_nodes()
    if node not in nodes:
        raise InputError(f"the lab has no compute node '{node}'; {suggest(node, nodes)}")
    with contextlib.ExitStack() as stack:
        holders = []
        for where, arguments in _actions(kind, amount, node, [name for name in nodes if name != node]):
            holders.append((where, _hold(where, arguments)))
            stack.callback(_release, holders[-1][1])
        for where, holder in holders:
            assert holder.stdout
            if holder.stdout.readline() != "planted\n":
                raise InputError(f"{kind} could not be planted on {where}: {holder.communicate()[1].strip()}")
        yield


def hold(
    kind: str, node: str, amount: float | None, command: Sequence[str], say: Callable[[str], None]
) -> int:
    """Gives the exit status of `command`. Without one, it waits for Ctrl-C."""
    with planted(kind, node, amount):
        if command:
            return subprocess.run(control.ssh_command("head", command), check=False).returncode
        say(
            f"Planted {kind} on {node}: {amount or KINDS[kind].usual:g} {KINDS[kind].unit}. Ctrl-C undoes it."
        )
        with contextlib.suppress(KeyboardInterrupt):
            signal.pause()
        return 0
