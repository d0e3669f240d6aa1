"""Starting, finding, entering and stopping the lab."""

import contextlib
import fcntl
import json
import os
import select
import shlex
import shutil
import signal
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from shakedown.core.errors import InputError
from shakedown.image import conda
from shakedown.image.bootstrap import bootstrap, location
from shakedown.lab import config, layout
from shakedown.process import log_tail

PACKAGES = (
    *("slurmctld", "slurmd", "slurm-client", "munge", "openssh-server", "python3", "sudo", "procps"),
    *("iproute2", "openmpi-bin", "ucx-utils", "mpich", "environment-modules", "vde-switch", "vde-wirefilter"),
    *("prometheus", "prometheus-node-exporter", "mount", "ethtool", "nftables", "less"),
    "libpmix-dev",  # Slurm loads PMIx by the name libpmix.so.
)
HOST_PROGRAMS = {
    "ip": "iproute2",
    "tc": "iproute2",
    "ssh": "openssh-client",
    "unshare": "util-linux",
    "mmdebstrap": "mmdebstrap",
}
_USERNS_RESTRICTED = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_FLOCK = "hhqqi4x"
_START_SECONDS = 90


def supervisor_pid() -> int | None:
    """The process that holds the lab's lock at this moment, by the kernel's word. It can't be stale."""
    try:
        with layout.LOCK.open("rb") as lock:
            answer = fcntl.fcntl(lock, fcntl.F_GETLK, struct.pack(_FLOCK, fcntl.F_WRLCK, 0, 0, 0, 0))
    except FileNotFoundError:
        return None
    kind, _, _, _, pid = struct.unpack(_FLOCK, answer)
    return pid if kind != fcntl.F_UNLCK and pid > 1 else None


def state() -> dict[str, Any] | None:
    """The running lab's nodes, release and ports."""
    if supervisor_pid() is None or not layout.STATE.exists():
        return None
    return dict(json.loads(layout.STATE.read_text()))


def ssh_command(node: str, command: Sequence[str], user: str = layout.USER, tty: bool = False) -> list[str]:
    words = [shlex.join(command)] if command else []
    return ["ssh", "-F", str(layout.SSH_CONFIG), "-l", user, *(["-t"] if tty else []), node, *words]


def _check_host() -> None:
    missing = sorted({package for program, package in HOST_PROGRAMS.items() if not shutil.which(program)})
    if missing:
        raise InputError(f"the lab needs more programs; install them: apt-get install {' '.join(missing)}")
    if _USERNS_RESTRICTED.exists() and _USERNS_RESTRICTED.read_text().strip() == "1":
        raise InputError(
            "AppArmor keeps ordinary users from making user namespaces here, and the lab's Apptainer needs "
            "them. The lab changes no kernel setting itself; allow them until the next boot with: "
            "sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"
        )


@contextlib.contextmanager
def _only_starter() -> Iterator[None]:
    layout.RUN.mkdir(exist_ok=True)
    with (layout.RUN / "starting.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _listen(preferred_port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", preferred_port))
    except OSError:
        return socket.create_server(("127.0.0.1", 0))


def _wait_for_slurm(supervisor: subprocess.Popen[bytes], count: int) -> None:
    deadline = time.monotonic() + _START_SECONDS
    ask = ssh_command("head", ["sinfo", "--noheader", "--Node", "--format=%t"])
    while supervisor.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(subprocess.TimeoutExpired):
            answer = subprocess.run(ask, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=15)
            if answer.stdout.split() == ["idle"] * count:
                return
        time.sleep(0.3)
    raise InputError(f"the lab did not come up. The end of {layout.LOG}:\n{log_tail(layout.LOG)}")


def _launch(root: Path, machine: layout.Machine, nodes: list[layout.Node], wanted: dict[str, Any]) -> None:
    targets = {node.name: (node.address(), 22) for node in nodes}
    targets |= {name: ("127.0.0.1", port) for name, port in layout.WEB_PORTS.items()}
    with contextlib.ExitStack() as stack:
        listeners = {name: stack.enter_context(_listen(layout.WEB_PORTS.get(name, 0))) for name in targets}
        ports = {name: listener.getsockname()[1] for name, listener in listeners.items()}
        config.write(machine, nodes, ports)
        order = {
            "root": str(root),
            "nodes": [asdict(node) for node in nodes],
            "relays": [(listeners[name].fileno(), *target) for name, target in targets.items()],
        }
        command = ["unshare", "--pid", "--kill-child", "unshare", "--mount-proc", "--net", "--ipc", "--uts"]
        supervisor = subprocess.Popen(
            [*command, sys.executable, "-m", "shakedown.lab.supervisor", json.dumps(order)],
            stdin=subprocess.PIPE,
            stdout=stack.enter_context(layout.LOG.open("wb")),
            stderr=subprocess.STDOUT,
            pass_fds=[listener.fileno() for listener in listeners.values()],
            env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8"},
            cwd="/",
            start_new_session=True,
        )
    assert supervisor.stdin
    try:
        _wait_for_slurm(supervisor, len(nodes) - 1)
        layout.STATE.write_text(json.dumps({"format": 1, **wanted, "ports": ports}))
        supervisor.stdin.write(b"keep")
        supervisor.stdin.close()
    except BaseException:
        supervisor.stdin.close()
        down()
        raise


def up(count: int, cores: int, release: str, say: Callable[[str], None]) -> None:
    """Start the lab, unless one like it is running."""
    os.umask(0o022)
    _check_host()
    machine = layout.read_machine()
    nodes = layout.place_nodes(machine, count, cores)
    wanted = {"nodes": count, "cores": cores, "release": release}
    with _only_starter():
        if running := state():
            if any(running[key] != value for key, value in wanted.items()):
                raise InputError(
                    f"a lab is up with {running['nodes']} nodes of {running['cores']} cores, on "
                    f"{running['release']}; stop it first: shakedown lab down"
                )
            return
        down()
        layout.HOME.mkdir(exist_ok=True)
        if not location(layout.ROOTS, release, PACKAGES).exists():
            say(f"Installing Debian {release} for the nodes, once (about a minute)")
        root = bootstrap(layout.ROOTS, release, PACKAGES)
        conda.install(layout.APPTAINER, conda.APPTAINER)
        for directory in (layout.SHARED, layout.SHARED / "home"):
            directory.mkdir(exist_ok=True)
            os.chown(directory, layout.UID, layout.UID)
        if count * cores > len(machine.cores):
            say(f"{count} nodes share {len(machine.cores)} cores: results will be marked as oversubscribed")
        _launch(root, machine, nodes, wanted)


def down() -> bool:
    """Stop the lab, and say whether there was one. The shared directory stays."""
    pid = supervisor_pid()
    if pid is not None:
        with contextlib.suppress(ProcessLookupError), contextlib.ExitStack() as stack:
            handle = os.pidfd_open(pid)
            stack.callback(os.close, handle)
            if supervisor_pid() == pid:  # So the handle is of the lab, and not of an heir to its number.
                signal.pidfd_send_signal(handle, signal.SIGKILL)
                if not select.select([handle], [], [], 60)[0]:
                    raise InputError(f"the lab's process {pid} is stuck in the kernel; try again later")
    layout.STATE.unlink(missing_ok=True)
    # Nothing was ever mounted here in the host's namespace.
    shutil.rmtree(layout.CONFIG, ignore_errors=True)
    return pid is not None
