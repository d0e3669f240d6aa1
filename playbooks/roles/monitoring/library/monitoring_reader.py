"""Whether a site's service, which runs as another user, can read what Shakedown writes for it."""

from __future__ import annotations

import os
import pwd
import re
import stat
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: monitoring_reader
short_description: Check that a site's service can read some paths, and find how to share a secret with it
description:
  - It goes by owners and modes, and knows nothing of ACLs, SELinux or containers.
  - Returns C(is_known), whether there is such a user; C(can_share), whether a secret can be made readable to that
    user and not to all; and the C(mode) and C(group) for the secret's file.
options:
  user: {description: The service's user as a name or as UID:GID., type: str, required: true}
  variable: {description: The inventory's variable that names the user., type: str, required: true}
  paths: {description: Files and directories that it must read. Missing ones pass., type: list, elements: path}
  reaches:
    description:
      - A directory that the service surely reads. If the user is unknown, the paths must be open to all from where
        they part with this one. Without it an unknown user is not checked.
    type: path
  secret: {description: Where a secret will lie., type: path}
"""

READ, ENTER = 4, 1


class Reader(NamedTuple):
    uid: int
    groups: list[int]  # Its own comes first.


STRANGER = Reader(-1, [])


def find(user: str) -> Reader:
    if numbers := re.fullmatch(r"([0-9]+):([0-9]+)", user):
        return Reader(int(numbers[1]), [int(numbers[2])])
    try:
        account = pwd.getpwnam(user)
    except KeyError:
        return STRANGER
    return Reader(account.pw_uid, [account.pw_gid, *os.getgrouplist(user, account.pw_gid)])


def may(reader: Reader, path: Path, rights: int) -> bool:
    status = path.stat()
    shift = 6 if status.st_uid == reader.uid else 3 if status.st_gid in reader.groups else 0
    return reader.uid == 0 or (status.st_mode >> shift) & rights == rights


def way_to(path: Path) -> set[Path]:
    return {*path.parents, *path.resolve().parents}


def obstacle(reader: Reader, path: Path, passed: set[Path]) -> Path | None:
    needs = dict.fromkeys(sorted(way_to(path)), ENTER) | {path: READ | ENTER if path.is_dir() else READ}
    closed = (step for step, rights in needs.items() if step.exists() and not may(reader, step, rights))
    return next((step for step in closed if step not in passed), None)


def complaint(reader: Reader, options: Any) -> str | None:
    passed, who = set(), f"The site's service runs as {options['user']}, who"
    if reader is STRANGER:
        if not options["reaches"]:
            return None
        passed = {Path(options["reaches"]), *way_to(Path(options["reaches"]))}
        who = f"There is no user {options['user']} here, so the site's service runs as another, who perhaps"
    for path in map(Path, filter(None, options["paths"])):
        if closed := obstacle(reader, path, passed):
            return (
                f"{who} can't read {path}: {closed} has the mode {stat.S_IMODE(closed.stat().st_mode):04o}. "
                f"Choose a place that the service can read, or set {options['variable']} to the user that it "
                "runs as. If an ACL or a container lets it in, set monitoring_site_checks to false."
            )
    return None


def can_give(module: AnsibleModule, directory: Path, group: int) -> bool:
    """Tried out, since root can't where it is squashed."""
    if os.geteuid() != 0 and group not in (os.getegid(), *os.getgroups()):
        return False
    if module.check_mode or not directory.is_dir():
        return True
    with tempfile.NamedTemporaryFile(dir=directory, prefix=".shakedown-", suffix=".partial") as trial:
        try:
            os.fchown(trial.fileno(), -1, group)
        except OSError:
            return False
    return True


def sharing(module: AnsibleModule, reader: Reader, secret: Path) -> dict[str, Any]:
    """By the service's own group, or by one of its others that the site has given the file or its directory."""
    if reader.uid in (0, os.geteuid()):
        return {"can_share": True, "mode": "0600", "group": ""}
    given = [path.stat().st_gid for path in (secret, secret.parent) if path.exists()]
    for group in reader.groups[:1] + [group for group in given if group in reader.groups]:
        if can_give(module, secret.parent, group):
            return {"can_share": True, "mode": "0640", "group": str(group)}
    return {"can_share": False, "mode": "0600", "group": ""}


def main() -> None:
    module = AnsibleModule(
        {
            "user": {"type": "str", "required": True},
            "variable": {"type": "str", "required": True},
            "paths": {"type": "list", "elements": "path", "default": []},
            "reaches": {"type": "path"},
            "secret": {"type": "path", "no_log": False},
        },
        supports_check_mode=True,
    )
    reader, secret = find(module.params["user"]), module.params["secret"]
    try:
        if problem := complaint(reader, module.params):
            module.fail_json(msg=problem)
        shared = sharing(module, reader, Path(secret)) if secret else {}
    except OSError as error:
        module.fail_json(msg=f"{error.filename}: {error.strerror}")
    module.exit_json(changed=False, is_known=reader is not STRANGER, **shared)


if __name__ == "__main__":
    main()
