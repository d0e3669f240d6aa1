"""What a service's systemd unit depends on, as the user who will run the service sees it."""

from __future__ import annotations

import contextlib
import errno
import hashlib
import os
import pwd
import socket
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: monitoring_unit_facts
short_description: Find how far a service's unit can restrict it, and make the directories that it writes
description:
  - Returns C(user), C(is_root), C(has_selinux), and C(digest), the hash of the watched files.
  - Also C(protect_system), the strongest ProtectSystem that leaves the service working; C(writable), the
    directories to exempt from C(strict); and C(private_tmp), whether it can do without the host's /tmp.
  - Fails if another program has the port. The unit would wait for it, and take it when that program restarts.
options:
  watch: {description: Files whose change calls for a restart., type: list, elements: path}
  reads: {description: Paths that it reads or arguments that may hold one., type: list, elements: str}
  writes: {description: Directories that it writes., type: list, elements: path}
  selinux: {description: Where SELinux's file system is mounted if it is on., type: path}
  unit: {description: The unit's name., type: str}
  address: {description: Where the service will listen., type: str}
  port: {description: Its port. With none it is not checked., type: int}
"""

LOCAL_DISKS = {"btrfs", "ext2/ext3", "f2fs", "xfs", "zfs"}  # As `stat` names them; ext4 is among the second.
HIDDEN_BY_PRIVATE_TMP = ("/tmp", "/var/tmp")
READ_ONLY_WHEN_FULL = ("/usr", "/boot", "/efi", "/etc")
LISTENING = "0A"  # In /proc/net/tcp.


def any_under(paths: list[str], tops: tuple[str, ...]) -> bool:
    """By a path's own name, or by where its links lead."""
    names = [*paths, *map(os.path.realpath, paths)]
    return any(f"{name}/".startswith(f"{top}/") for name in names for top in tops)


def is_on_local_disk(module: AnsibleModule, directory: str) -> bool:
    existing = next(path for path in (Path(directory), *Path(directory).parents) if path.exists())
    command = ["stat", "--file-system", "--format=%T", str(existing)]
    return module.run_command(command, expand_user_and_vars=False)[1].strip() in LOCAL_DISKS


def protect_system(module: AnsibleModule, writable: list[str], private_tmp: bool) -> str:
    """`strict` needs ReadWritePaths, which systemd resolves as root when the service starts.

    That fails on a file system that squashes root or is not mounted yet. `strict` also makes the host's /tmp
    read-only, and a service that writes may need one.
    """
    if not writable or (private_tmp and all(is_on_local_disk(module, each) for each in writable)):
        return "strict"
    return "false" if any_under(writable, READ_ONLY_WHEN_FULL) else "full"


def is_taken(address: str, port: int) -> bool:
    try:
        family = socket.getaddrinfo(address, port)[0][0]
        socket.create_server((address, port), family=family).close()
    except OSError as error:
        return error.errno == errno.EADDRINUSE
    return False


def listeners(port: int) -> set[str]:
    """As the links in /proc/PID/fd name them."""
    tables = [path for path in map(Path, ("/proc/net/tcp", "/proc/net/tcp6")) if path.exists()]
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    return {f"socket:[{row[9]}]" for row in rows if row[3] == LISTENING and row[1].endswith(f":{port:04X}")}


def unit_holds(module: AnsibleModule, unit: str, port: int) -> bool:
    """Any process of the unit's session may, since the program may be a script that starts the server."""
    leader = module.run_command(["systemctl", "show", "--property=MainPID", "--value", unit])[1].strip()
    if leader in ("", "0"):
        return False
    sockets = listeners(port)
    for process in Path("/proc").glob("[0-9]*"):
        try:
            is_member = str(os.getsid(int(process.name))) == leader
            descriptors = list((process / "fd").iterdir()) if is_member else []
        except PermissionError:
            if process.name == leader:  # An earlier play ran it as another user.
                return True
            continue
        except OSError:
            continue
        for descriptor in descriptors:
            with contextlib.suppress(OSError):
                if os.readlink(descriptor) in sockets:
                    return True
    return False


def main() -> None:
    kinds = {"watch": "path", "reads": "str", "writes": "path"}
    single = {"selinux": "path", "unit": "str", "address": "str", "port": "int"}
    module = AnsibleModule(
        {name: {"type": "list", "elements": kind, "default": []} for name, kind in kinds.items()}
        | {name: {"type": kind} for name, kind in single.items()},
        supports_check_mode=True,
    )
    selinux, unit, address, port = (module.params[name] for name in single)
    if port and is_taken(address, port) and not unit_holds(module, unit, port):
        module.fail_json(
            msg=f"{address} port {port} is taken by another program; choose another port, or join that server "
            "(see the modes in docs/monitoring.md)"
        )
    watch, writes = module.params["watch"], module.params["writes"]
    missing = [each for each in writes if not os.path.isdir(each)]
    try:
        contents = [Path(each).read_bytes() for each in watch if os.path.isfile(each)]
        for directory in [] if module.check_mode else missing:
            os.makedirs(directory, 0o700)
    except OSError as error:
        module.fail_json(msg=f"{error.filename}: {error.strerror}")
    reads = [word if word.startswith("/") else word.partition("=")[2] for word in module.params["reads"]]
    used = [path for path in reads + watch + writes if path.startswith("/")]
    private_tmp, writable = not any_under(used, HIDDEN_BY_PRIVATE_TMP), list(map(os.path.realpath, writes))
    module.exit_json(
        changed=bool(missing),
        user=pwd.getpwuid(os.getuid()).pw_name,
        is_root=os.getuid() == 0,
        has_selinux=bool(selinux) and os.path.exists(f"{selinux}/enforce"),
        digest=hashlib.sha256(b"\0".join(contents)).hexdigest(),
        protect_system=protect_system(module, writable, private_tmp),
        writable=writable,
        private_tmp=private_tmp,
    )


if __name__ == "__main__":
    main()
