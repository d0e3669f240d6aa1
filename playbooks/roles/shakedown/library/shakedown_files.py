"""Many small files in one round trip. `copy` and `template` take two for each file, and `file` one."""

from __future__ import annotations

import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: shakedown_files
short_description: Write or delete several files and directories at once
description:
  - Takes them in order, and returns those that changed as C(paths). Each file is replaced whole.
  - If any file is to change, all are validated first, and a rejected one stops them all. The validators read
    copies that lie side by side under their own names, since systemd-analyze goes by a unit's name and
    Prometheus' configuration names its rule file.
options:
  files:
    type: list
    elements: dict
    suboptions:
      path: {description: With none the entry is passed over., type: path}
      content: {description: A file's text. Without any it is a directory., type: str}
      secret: {description: In place of content. It is kept out of logs and diffs., type: str}
      mode: {description: As for chmod., type: str}
      group: {description: As for chgrp. By default it stays as it is., type: str}
      force: {description: Replace a file that holds something., type: bool, default: true}
      validate: {description: A command that must accept the file. Its path is added., type: list}
      optional: {description: Leave out a file that the command rejects., type: bool, default: false}
  validate_as: {description: For root. The user who runs the validators and can read all but secrets., type: str}
  absent: {description: Paths to delete with all that they hold., type: list, elements: path}
"""


def text(entry: Any) -> str | None:
    return entry["content"] if entry["secret"] is None else entry["secret"]


def is_outdated(entry: Any) -> bool:
    path = Path(entry["path"])
    before = path.read_bytes() if path.exists() else None
    return before != text(entry).encode() and (entry["force"] or not before)


def credentials(user: str | None) -> dict[str, Any]:
    if not user or os.geteuid():
        return {}
    group = pwd.getpwnam(user).pw_gid
    environment = {"PATH": os.environ.get("PATH", os.defpath)}
    return {"user": user, "group": group, "extra_groups": os.getgrouplist(user, group), "env": environment}


def complaint(command: list[str], copy: Path, user: str | None) -> str | None:
    done = subprocess.run(
        [*command, str(copy)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd="/",
        **credentials(user),
    )
    return done.stdout.decode(errors="replace").strip() if done.returncode else None


def validate(module: AnsibleModule, files: list[Any]) -> list[str]:
    """Returns the optional files that were rejected, and fails if another is."""
    rejected, user = [], module.params["validate_as"]
    with tempfile.TemporaryDirectory() as stage:
        os.chmod(stage, 0o755 if user else 0o700)
        copies = [(entry, Path(stage, Path(entry["path"]).name)) for entry in files]
        for entry, copy in copies:
            copy.touch(0o600, exist_ok=False)
            copy.write_bytes(text(entry).encode())
            copy.chmod(0o644 if entry["secret"] is None else 0o600)
        for entry, copy in copies:
            said = complaint(entry["validate"], copy, user) if entry["validate"] else None
            if said is not None and entry["optional"]:
                rejected.append(entry["path"])
            elif said is not None:
                said = said.replace(f"{stage}/", "")
                module.fail_json(
                    msg=f"{entry['path']} was not written, since {entry['validate'][0]} says: {said}\n"
                    "Correct the inventory's variable that this comes from, and run the playbook again."
                )
    return rejected


def write(module: AnsibleModule, path: Path, entry: Any, diffs: list[dict[str, str]]) -> bool:
    if not is_outdated(entry):
        return False
    if module._diff and entry["secret"] is None:
        was = path.read_bytes().decode(errors="replace") if path.exists() else ""
        diffs.append({"after_header": str(path), "before": was, "after": entry["content"]})
    if not module.check_mode:
        descriptor, partial = tempfile.mkstemp(dir=module.tmpdir)
        with os.fdopen(descriptor, "wb") as file:
            file.write(text(entry).encode())
        # Made with its own mode, or a secret would be readable for a moment.
        os.close(os.open(path, os.O_CREAT, 0o600))
        module.atomic_move(partial, str(path))
    return True


def make_directory(module: AnsibleModule, path: Path) -> bool:
    is_new = not path.is_dir()
    if is_new and not module.check_mode:
        path.mkdir(parents=True, exist_ok=True)
    return is_new


def delete(module: AnsibleModule, path: Path) -> bool:
    is_there = os.path.lexists(path)
    if is_there and not module.check_mode:
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    return is_there


def settle(module: AnsibleModule, entry: Any, diffs: list[dict[str, str]]) -> bool:
    path = Path(entry["path"])
    changed = make_directory(module, path) if text(entry) is None else write(module, path, entry, diffs)
    if not path.exists():
        return changed
    changed = module.set_group_if_different(str(path), entry["group"] or None, changed)
    return bool(module.set_mode_if_different(str(path), entry["mode"], changed))


def main() -> None:
    entry = {
        "path": {"type": "path"},
        "content": {"type": "str"},
        "secret": {"type": "str", "no_log": True},
        "mode": {"type": "str", "required": True},
        "group": {"type": "str"},
        "force": {"type": "bool", "default": True},
        "validate": {"type": "list", "elements": "str"},
        "optional": {"type": "bool", "default": False},
    }
    module = AnsibleModule(
        {
            "files": {"type": "list", "elements": "dict", "options": entry, "default": []},
            "validate_as": {"type": "str"},
            "absent": {"type": "list", "elements": "path", "default": []},
        },
        supports_check_mode=True,
    )
    entries = [each for each in module.params["files"] if each["path"]]
    files = [each for each in entries if text(each) is not None]
    diffs: list[dict[str, str]] = []
    try:
        is_due = any(each["validate"] for each in files) and any(map(is_outdated, files))
        rejected = validate(module, files) if is_due else []
        paths = [
            each["path"] for each in entries if each["path"] not in rejected and settle(module, each, diffs)
        ]
        paths += [name for name in rejected + module.params["absent"] if name and delete(module, Path(name))]
    except OSError as error:
        module.fail_json(msg=f"{error.filename}: {error.strerror}")
    module.exit_json(changed=bool(paths), paths=paths, diff=diffs)


if __name__ == "__main__":
    main()
