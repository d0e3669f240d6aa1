"""The lab's first process. Every other one lives in its PID namespace, and every mount and device in
namespaces that only those hold, so the kernel takes the whole lab away when this process ends.

It relays the listening sockets that it inherits from the host's loopback to addresses in its own network
namespace. In the lab of namespaces, that is the head's, with the bridges. In the lab of virtual machines it has
only a loopback, where QEMU listens.
"""

import asyncio
import contextlib
import fcntl
import json
import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

from shakedown.core import terminal
from shakedown.lab import layout
from shakedown.lab.layout import NETWORKS, LabNode


def _run(*command: str, inside: int | None = None) -> None:
    enter = ["nsenter", f"--net=/proc/{inside}/ns/net"] if inside else []
    subprocess.run([*enter, *command], check=True, stdin=subprocess.DEVNULL)


def _bring_up(node: LabNode, inside: int | None) -> None:
    _run("ip", "link", "set", "lo", "up", inside=inside)
    for network in NETWORKS:
        _run("ip", "address", "add", f"{node.address(network)}/24", "dev", network.device, inside=inside)
        _run("ip", "link", "set", network.device, "addrgenmode", "none", inside=inside)
        _run("ip", "link", "set", network.device, "up", inside=inside)


def _plug_in(node: LabNode, pid: int) -> None:
    for network in NETWORKS:
        port = f"{node.name}-{network.device}"
        _run("ip", "link", "add", port, "type", "veth", "peer", "name", network.device, "netns", str(pid))
        _run("ip", "link", "set", port, "master", network.device, "up")
        if network.rate:
            shape = ["root", "tbf", "rate", network.rate, "burst", network.burst, "latency", "100ms"]
            _run("ip", "link", "set", network.device, "gso_max_size", str(network.packet_bytes), inside=pid)
            _run("tc", "qdisc", "add", "dev", network.device, *shape, inside=pid)
            _run("tc", "qdisc", "add", "dev", port, *shape)
    _bring_up(node, pid)


def _start(node: LabNode, root: str) -> None:
    is_head = node.name == "head"
    command = ["taskset", "--cpu-list", ",".join(map(str, node.cpus))]
    command += ["unshare", "--pid", "--kill-child", "--mount-proc", "--ipc", "--uts"]
    command += [] if is_head else ["--net"]
    command += ["bash", str(Path(__file__).with_name("node.sh")), node.name, root]
    command += map(str, [layout.CONFIG, layout.SHARED, layout.APPTAINER, layout.USER, layout.UID])
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdin and process.stdout
    if process.stdout.readline() != b"ready\n":
        sys.exit(f"{node.name} did not start")
    if is_head:
        for network in NETWORKS:
            _run("ip", "link", "add", network.device, "type", "bridge")
        _bring_up(node, None)
    else:
        _plug_in(node, process.pid)
    process.stdin.write(b"go\n")
    process.stdin.close()
    if process.stdout.readline() != b"started\n":
        sys.exit(f"the services of {node.name} did not start")


def _run_guest(name: str, command: list[str], cables: dict[str, int]) -> None:
    words = [word.format_map(cables) for word in command]
    status = subprocess.run(
        words, stdin=subprocess.DEVNULL, pass_fds=[*cables.values()], check=False
    ).returncode
    terminal.say(f"{name}'s QEMU ended with status {status}, and so does the lab")
    os._exit(1)


def _start_guests(commands: dict[str, list[str]], cables: dict[str, list[str]]) -> None:
    _run("ip", "link", "set", "lo", "up")
    plugged: dict[str, dict[str, int]] = {name: {} for name in commands}
    for cable, names in cables.items():
        for name, end in zip(names, socket.socketpair(), strict=True):
            plugged[name][cable] = end.detach()
    for name, command in commands.items():
        threading.Thread(target=_run_guest, args=(name, command, plugged[name]), daemon=True).start()


async def _pump(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with contextlib.suppress(OSError):
        while data := await source.read(1 << 18):
            sink.write(data)
            await sink.drain()
        sink.write_eof()


async def _relay(listener: socket.socket, address: str, port: int) -> None:
    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError):
            far_reader, far_writer = await asyncio.open_connection(address, port)
            with contextlib.closing(far_writer):
                await asyncio.gather(_pump(reader, far_writer), _pump(far_reader, writer))

    await (await asyncio.start_server(serve, sock=listener)).serve_forever()


def _end_unless_kept() -> None:
    """`lab up` says "keep" once the lab works. If it dies first, by Ctrl-C or a crash, so does the lab."""
    if os.read(0, 16) != b"keep":
        os._exit(1)


async def _relay_all(relays: list[tuple[int, str, int]]) -> None:
    await asyncio.gather(*(_relay(socket.socket(fileno=fd), address, port) for fd, address, port in relays))


def main(setup_json: str) -> None:
    if os.getpid() != 1 or [name for _, name in socket.if_nameindex() if name.startswith("eth")]:
        sys.exit("the supervisor needs namespaces of its own; start it with `shakedown lab up`")
    setup = json.loads(setup_json)  # A NamespaceSetup or a GuestSetup, and the relays.
    # The kernel names the holder of this lock, and forgets it when it ends: that is how the lab is found.
    fcntl.lockf(os.open(layout.LOCK, os.O_RDWR | os.O_CREAT, 0o644), fcntl.LOCK_EX | fcntl.LOCK_NB)
    threading.Thread(target=_end_unless_kept, daemon=True).start()
    if "guests" in setup:
        _start_guests(setup["guests"], setup["cables"])
    else:
        (layout.CONFIG / "mount").mkdir()
        for fields in setup["nodes"]:
            _start(LabNode(**fields), setup["root"])
    asyncio.run(_relay_all(setup["relays"]))


if __name__ == "__main__":
    main(sys.argv[1])
