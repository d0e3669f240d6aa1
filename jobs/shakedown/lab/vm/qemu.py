"""The guests' hardware, as QEMU's command lines, and QEMU's monitor."""

import json
import os
import re
import shlex
import socket
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from shakedown.core.errors import InputError
from shakedown.lab import layout
from shakedown.lab.layout import LabNode

PROGRAM = "qemu-system-x86_64"
SOCKETS, CORES, THREADS = 2, 2, 2
NODE_MB, HEAD_MB = 4096, 2048
HEAD = LabNode("head", 1, [0, 1])
COMPUTE = [LabNode(f"n{n}", 10 + n, list(range(SOCKETS * CORES * THREADS))) for n in (1, 2)]
GUESTS = [HEAD, *COMPUTE]

# Each cable is a pair of sockets between two guests. The head has the management network's hub.
CABLES = {
    "n1-eth0": ("head", "n1"),
    "n2-eth0": ("head", "n2"),
    "eth1": ("n1", "n2"),
    "eth2": ("n1", "n2"),
}
FORWARDED = {"head": 22, **layout.WEB_PORTS}  # To the head, from the supervisor's own loopback.
OUTSIDE_ADDRESS = "10.0.2.15"  # The head's, on QEMU's user network, where those arrive.

_MANAGEMENT_MBIT_S, _DATA_MBIT_S = 1000, 25000  # What the drivers report. Nothing is shaped.


def accelerator() -> str:
    """A /dev/kvm without the processor's own support, as PVM offers, can't boot a stock kernel."""
    has_support = re.search(r"^flags.*\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return "kvm" if has_support and os.access("/dev/kvm", os.R_OK | os.W_OK) else "tcg"


def _processors(guest: LabNode) -> list[str]:
    if guest is HEAD:
        return ["-smp", str(len(guest.cpus)), "-m", str(HEAD_MB)]
    words = ["-smp", f"{len(guest.cpus)},sockets={SOCKETS},cores={CORES},threads={THREADS}"]
    words += ["-m", str(NODE_MB)]
    for domain in range(SOCKETS):
        words += ["-object", f"memory-backend-ram,id=ram{domain},size={NODE_MB // SOCKETS}M"]
        words += ["-numa", f"node,nodeid={domain},memdev=ram{domain}"]
        words += ["-numa", f"cpu,node-id={domain},socket-id={domain}"]
    return words


def _adapter(guest: LabNode, index: int, backend: str, mbit_s: int) -> list[str]:
    mac = f"52:54:00:d5:{index:02x}:{guest.number:02x}"
    return ["-device", f"virtio-net-pci,netdev={backend},mac={mac},speed={mbit_s},duplex=full,romfile="]


def _networks(guest: LabNode) -> list[str]:
    """{CABLE} stands for the descriptor of this guest's end, which the supervisor fills in."""
    own = [cable for cable, ends in CABLES.items() if guest.name in ends]
    words = [word for cable in own for word in ("-netdev", f"socket,id={cable},fd={{{cable}}}")]
    if guest is not HEAD:
        for index, cable in enumerate(own):
            words += _adapter(guest, index, cable, _DATA_MBIT_S if index else _MANAGEMENT_MBIT_S)
        return words
    for cable in own:
        words += ["-netdev", f"hubport,id=to-{cable},hubid=0,netdev={cable}"]
    words += ["-netdev", "hubport,id=hub,hubid=0", *_adapter(guest, 0, "hub", _MANAGEMENT_MBIT_S)]
    # On an adapter of its own, since it resets every connection between guests that it sees.
    forwards = "".join(
        f",hostfwd=tcp:127.0.0.1:{port}-{OUTSIDE_ADDRESS}:{port}" for port in FORWARDED.values()
    )
    words += ["-netdev", f"user,id=outside,restrict=on,ipv6=off{forwards}"]
    return words + _adapter(guest, 1, "outside", _MANAGEMENT_MBIT_S)


def hardware(guest: LabNode) -> list[str]:
    """All that a saved state depends on. Nehalem is a model that shows hardware threads under emulation."""
    words = [PROGRAM, "-nodefaults", "-display", "none", "-no-shutdown", "-machine", "q35,sata=off,smbus=off"]
    words += ["-accel", "kvm" if accelerator() == "kvm" else "tcg,thread=multi,tb-size=1024"]
    words += ["-cpu", "Nehalem,vendor=GenuineIntel", *_processors(guest)]
    words += ["-smbios", f"type=1,serial={guest.name}", "-device", "virtio-rng-pci"]
    return words + _networks(guest)


def _monitor(name: str) -> Path:
    return layout.CONFIG / f"{name}.qmp"


def console(name: str) -> Path:
    return layout.VM / f"{name}.log"


def command(guest: LabNode, boot_loader: Path, disks: list[Path], state: Path | None) -> list[str]:
    """Resumes from `state` if there is one, and else boots."""
    words = [*hardware(guest), "-kernel", str(boot_loader), "-serial", f"file:{console(guest.name)}"]
    words += ["-qmp", f"unix:{_monitor(guest.name)},server=on,wait=off"]
    for index, disk in enumerate(disks):
        words += ["-drive", f"if=none,id=disk{index},file={disk},format={disk.suffix[1:]},cache=unsafe"]
        words += ["-device", f"virtio-blk-pci,drive=disk{index},num-queues=1,bootindex={index + 1}"]
    return words + (["-incoming", f"exec:cat {shlex.quote(str(state))}"] if state else [])


def ask(name: str, qmp_command: str, arguments: Mapping[str, str | int] | None = None) -> Any:
    """Send one QMP command to a guest's monitor, and return the JSON of its answer."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(120)
        connection.connect(str(_monitor(name)))
        for each in (
            {"execute": "qmp_capabilities"},
            {"execute": qmp_command, "arguments": arguments or {}, "id": 1},
        ):
            connection.sendall(json.dumps(each).encode())
        for answer in map(json.loads, connection.makefile()):
            if "error" in answer:
                raise InputError(f"QEMU refused {qmp_command} for {name}: {answer['error']['desc']}")
            if "id" in answer:
                return answer["return"]
    raise InputError(f"{name}'s QEMU has ended; see {layout.LOG}")
