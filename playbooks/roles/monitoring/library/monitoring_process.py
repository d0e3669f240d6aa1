"""Keep a server running as the connecting user, without a service manager."""

from __future__ import annotations

import hashlib
import json
import os
import signal
import socket
import subprocess
import time
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: monitoring_process
short_description: Keep a server running as the connecting user
description:
  - Starts the command unless it runs already, and restarts it when it or a watched file has changed.
  - Only the recorded process is ever signalled, and only while its id still names it.
options:
  record: {description: The process's record. Its log goes beside it., type: path, required: true}
  state: {description: Whether it is to run., choices: [started, stopped]}
  argv: {description: The command., type: list, elements: str}
  watch: {description: Files whose change calls for a restart., type: list, elements: path}
  revision: {description: Any text whose change calls for a restart., type: str}
  address: {description: Where the server will listen., type: str}
  port: {description: Its port., type: int}
  quiet: {description: Keep its output only if it fails to start., type: bool}
  no_new_privileges: {description: As NoNewPrivileges does in a unit., type: bool}
"""

START_SECONDS = 120
STOP_SECONDS = 60
PR_SET_NO_NEW_PRIVS = 38


def identity(pid: int) -> str | None:
    """What tells a process from any other that has had, or will have, its id."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    except OSError:
        return None
    return None if fields[0] == "Z" else f"{boot} {fields[19]}"


def recorded(path: Path) -> Any:
    try:
        record = json.loads(path.read_text())
        return record if record["identity"] and identity(int(record["pid"])) == record["identity"] else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def digest(options: Any) -> str:
    settings = [options[name] for name in ("argv", "revision", "no_new_privileges")]
    summed = hashlib.sha256(json.dumps(settings).encode())
    for path in map(Path, options["watch"]):
        summed.update(path.read_bytes() if path.is_file() else b"")
    return summed.hexdigest()


def listening(options: Any) -> bool:
    try:
        socket.create_connection((options["address"], options["port"]), timeout=2).close()
    except OSError:
        return False
    return True


def stop(record: Any) -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):
        if identity(record["pid"]) == record["identity"]:
            os.kill(record["pid"], number)
        deadline = time.monotonic() + STOP_SECONDS
        while identity(record["pid"]) == record["identity"] and time.monotonic() < deadline:
            time.sleep(0.05)


def forgo_new_privileges() -> bool:
    """For this process and all that it starts. It takes neither root nor a user namespace."""
    try:
        import ctypes
    except ImportError:  # A Python that was built without libffi.
        return False
    return not ctypes.CDLL(None).prctl(PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def start(options: Any, path: Path, log: Path) -> bool:
    with log.open("wb") as output:
        process = subprocess.Popen(
            options["argv"],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd="/",
            start_new_session=True,
        )
    record = {"pid": process.pid, "identity": identity(process.pid), "digest": digest(options)}
    path.write_text(json.dumps(record))
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        time.sleep(0.1)
        if listening(options):
            return True
    process.kill()
    process.wait()
    path.unlink()
    return False


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "record": {"type": "path", "required": True},
            "state": {"choices": ["started", "stopped"], "default": "started"},
            "argv": {"type": "list", "elements": "str", "default": []},
            "watch": {"type": "list", "elements": "path", "default": []},
            "revision": {"type": "str", "default": ""},
            "address": {"type": "str"},
            "port": {"type": "int"},
            "quiet": {"type": "bool", "default": False},
            "no_new_privileges": {"type": "bool", "default": False},
        },
        supports_check_mode=True,
    )
    options = module.params
    path, wanted = Path(options["record"]), options["state"] == "started"
    running = recorded(path)
    changed = (not running or running.get("digest") != digest(options)) if wanted else bool(running)
    if module.check_mode or not changed:
        module.exit_json(changed=changed)
    if running:
        stop(running)
        path.unlink()
    if wanted:
        if listening(options):
            module.fail_json(
                msg=f"{options['address']} port {options['port']} is taken by another program; choose "
                "another port, or join that server (see the modes in docs/monitoring.md)"
            )
        os.umask(0o077)
        log = path.with_suffix(".log")
        try:
            if options["no_new_privileges"] and not forgo_new_privileges():
                module.warn(f"{options['argv'][0]} runs without no_new_privs, which can't be set here")
            path.parent.mkdir(parents=True, exist_ok=True)
            if not (
                (options["quiet"] and start(options, path, Path(os.devnull))) or start(options, path, log)
            ):
                ending = log.read_text(errors="replace")[-1500:]
                module.fail_json(msg=f"{options['argv'][0]} did not start. The end of {log}:\n{ending}")
        except OSError as error:
            module.fail_json(msg=f"{options['argv'][0]} could not be started: {error}")
    module.exit_json(changed=True)


if __name__ == "__main__":
    main()
