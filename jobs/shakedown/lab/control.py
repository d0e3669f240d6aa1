"""Starting, finding, entering and stopping the lab, whichever kind its nodes are."""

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
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self, TypedDict

from shakedown.core import formatting
from shakedown.core.errors import InputError
from shakedown.lab import layout
from shakedown.lab.layout import GuestSetup, NamespaceSetup
from shakedown.process import log_tail

HOST_PROGRAMS = {
    "ip": "iproute2",
    "ssh": "openssh-client",
    "unshare": "util-linux",
    "mmdebstrap": "mmdebstrap",
}
_FLOCK = "hhqqi4x"


class LabShape(TypedDict):
    """What kind of lab it is."""

    vm: bool
    nodes: int
    cores: int
    release: str


class LabState(LabShape):
    ports: dict[str, int]  # On the host's loopback, by the node or the service that each leads to.


def supervisor_pid() -> int | None:
    """The process that holds the lab's lock at this moment. The kernel names it, so it can't be stale."""
    try:
        with layout.LOCK.open("rb") as lock:
            answer = fcntl.fcntl(lock, fcntl.F_GETLK, struct.pack(_FLOCK, fcntl.F_WRLCK, 0, 0, 0, 0))
    except FileNotFoundError:
        return None
    kind, _, _, _, pid = struct.unpack(_FLOCK, answer)
    return pid if kind != fcntl.F_UNLCK and pid > 1 else None


def state() -> LabState | None:
    """The running lab's kind, nodes, release and ports."""
    if supervisor_pid() is None or not layout.STATE.exists():
        return None
    found: LabState = json.loads(layout.STATE.read_text())
    found.setdefault("vm", False)
    return found


def running() -> LabState:
    if found := state():
        return found
    raise InputError("the lab is not up; start it: shakedown lab up")


def compute_nodes() -> list[str]:
    return [f"n{number + 1}" for number in range(running()["nodes"])]


def ssh_command(node: str, command: Sequence[str], user: str = layout.USER, tty: bool = False) -> list[str]:
    words = [shlex.join(command)] if command else []
    return ["ssh", "-F", str(layout.SSH_CONFIG), "-l", user, *(["-t"] if tty else []), node, *words]


def _ask_head(*command: str) -> str:
    """What the command printed, or nothing if the head is not answering."""
    try:
        words = ssh_command("head", command, "root")
        return subprocess.run(
            words, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=30
        ).stdout
    except subprocess.TimeoutExpired:
        return ""


def fetch(path: str, into: Path) -> Path:
    """Copy a file or a directory of the ordinary user's from the head."""
    source = Path(path)
    command = ssh_command("head", ["tar", "--create", f"--directory={source.parent}", f"./{source.name}"])
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as sender:
        unpack = ["tar", "--extract", "--no-same-owner", f"--directory={into}"]
        failed = subprocess.run(unpack, stdin=sender.stdout, check=False).returncode
    if failed or sender.returncode:
        raise InputError(f"{path}: could not be copied from the lab's head to {into}, as tar says above")
    return into / source.name


@contextlib.contextmanager
def starting(wanted: LabShape, programs: Mapping[str, str]) -> Iterator[bool]:
    """Keeps other starts waiting, and says whether the `wanted` lab has yet to be started."""
    missing = sorted(
        {package for name, package in {**HOST_PROGRAMS, **programs}.items() if not shutil.which(name)}
    )
    if missing:
        raise InputError(f"the lab needs more programs; install them: apt-get install {' '.join(missing)}")
    os.umask(0o022)
    layout.RUN.mkdir(exist_ok=True)
    layout.HOME.mkdir(exist_ok=True)
    with (layout.RUN / "starting.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        found = state()
        if found and any(found.get(key) != value for key, value in wanted.items()):
            raise InputError(
                f"a lab is up with {found['nodes']} {'virtual machines' if found['vm'] else 'nodes'} of "
                f"{formatting.count(found['cores'], 'core')}, on {found['release']}; stop it first: shakedown lab down"
            )
        if not found:
            down()
        yield not found


def _listen(preferred_port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", preferred_port))
    except OSError:
        return socket.create_server(("127.0.0.1", 0))


class Launch:
    """The supervisor, started with `setup`. Unless `keep` is called, it ends with the `with` or this process.

    `targets` are the addresses in the lab that get a port on the host's loopback. `configure` gets those ports.
    """

    def __init__(
        self,
        setup: NamespaceSetup | GuestSetup,
        targets: Mapping[str, tuple[str, int]],
        configure: Callable[[dict[str, int]], None],
    ) -> None:
        self._setup, self._targets, self._configure = setup, targets, configure
        self._kept = False

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            listeners = {n: stack.enter_context(_listen(layout.WEB_PORTS.get(n, 0))) for n in self._targets}
            self._ports = {name: listener.getsockname()[1] for name, listener in listeners.items()}
            layout.CONFIG.mkdir(mode=0o700)
            self._configure(self._ports)
            relays = [(listeners[name].fileno(), *target) for name, target in self._targets.items()]
            command = [
                "unshare",
                "--pid",
                "--kill-child",
                "unshare",
                "--mount-proc",
                "--net",
                "--ipc",
                "--uts",
            ]
            command += [sys.executable, "-m", "shakedown.lab.supervisor"]
            self._supervisor = subprocess.Popen(
                [*command, json.dumps({**self._setup, "relays": relays})],
                stdin=subprocess.PIPE,
                stdout=stack.enter_context(layout.LOG.open("wb")),
                stderr=subprocess.STDOUT,
                pass_fds=[listener.fileno() for listener in listeners.values()],
                env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8"},
                cwd="/",
                start_new_session=True,
            )
        return self

    def __exit__(self, *error: object) -> None:
        assert self._supervisor.stdin
        with contextlib.suppress(BrokenPipeError), self._supervisor.stdin as pipe:
            pipe.write(b"keep" if self._kept else b"")
        if not self._kept:
            down()

    def wait_until(self, condition: Callable[[], bool], seconds: float) -> None:
        begun = time.monotonic()
        while self._supervisor.poll() is None and (waited := time.monotonic() - begun) < seconds:
            with contextlib.suppress(OSError):
                if condition():
                    return
            time.sleep(0.3 + min(waited / 10, 4))
        raise InputError(f"the lab did not come up. The end of {layout.LOG}:\n{log_tail(layout.LOG)}")

    def wait_for_slurm(self, count: int, seconds: float) -> None:
        ask = ("sinfo", "--noheader", "--Node", "--format=%t")
        self.wait_until(lambda: _ask_head(*ask).split() == ["idle"] * count, seconds)

    def keep(self, wanted: LabShape) -> None:
        layout.STATE.write_text(json.dumps({"format": 1, **wanted, "ports": self._ports}))
        self._kept = True


def down() -> bool:
    """Stop the lab, and say whether there was one. The shared directory stays."""
    if (found := state()) and found["vm"]:
        _ask_head("sync")
    pid = supervisor_pid()
    if pid is not None:
        with contextlib.suppress(ProcessLookupError), contextlib.ExitStack() as stack:
            handle = os.pidfd_open(pid)
            stack.callback(os.close, handle)
            if (
                supervisor_pid() == pid
            ):  # So the handle is of the lab, and not of a process that reused its id.
                signal.pidfd_send_signal(handle, signal.SIGKILL)
                if not select.select([handle], [], [], 60)[0]:
                    raise InputError(f"the lab's process {pid} is stuck in the kernel; try again later")
    layout.STATE.unlink(missing_ok=True)
    # Nothing was ever mounted here in the host's namespace.
    for directory in (layout.CONFIG, layout.VM_RUNNING):
        shutil.rmtree(directory, ignore_errors=True)
    return pid is not None
