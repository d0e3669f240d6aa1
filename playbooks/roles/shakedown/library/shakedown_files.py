"""Many small files in one round trip. `copy` and `template` take two for each file, and `file` one."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: shakedown_files
short_description: Write or delete several files and directories at once
description:
  - Takes them in order, and returns those that changed as C(paths). Each file is replaced whole.
options:
  files:
    type: list
    elements: dict
    suboptions:
      path: {description: With none the entry is passed over., type: path}
      content: {description: A file's text. Without any it is a directory., type: str}
      mode: {description: As for chmod., type: str}
      force: {description: Replace a file that holds something., type: bool, default: true}
      validate: {description: A command that must accept the file. Its path is added., type: list}
      optional: {description: Leave out a file that the command rejects., type: bool, default: false}
  absent: {description: Paths to delete with all that they hold., type: list, elements: path}
"""


def write(module: AnsibleModule, path: Path, entry: Any, diffs: list[dict[str, str]]) -> bool:
    content = entry["content"].encode()
    before = path.read_bytes() if path.exists() else None
    if before == content or (before and not entry["force"]):
        return False
    descriptor, partial = tempfile.mkstemp(dir=module.tmpdir)
    with os.fdopen(descriptor, "wb") as file:
        file.write(content)
    if entry["validate"]:
        status, said, complaint = module.run_command([*entry["validate"], partial])
        if status and entry["optional"]:
            return delete(module, path)
        if status:
            module.fail_json(
                msg=f"{path} was not written, since {entry['validate'][0]} says: {said}{complaint}"
            )
    if module._diff:
        was = (before or b"").decode(errors="replace")
        diffs.append({"after_header": str(path), "before": was, "after": entry["content"]})
    if not module.check_mode:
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
    changed = make_directory(module, path) if entry["content"] is None else write(module, path, entry, diffs)
    return bool(module.set_mode_if_different(str(path), entry["mode"], changed)) if path.exists() else changed


def main() -> None:
    entry = {
        "path": {"type": "path"},
        "content": {"type": "str"},
        "mode": {"type": "str", "required": True},
        "force": {"type": "bool", "default": True},
        "validate": {"type": "list", "elements": "str"},
        "optional": {"type": "bool", "default": False},
    }
    module = AnsibleModule(
        {
            "files": {"type": "list", "elements": "dict", "options": entry, "default": []},
            "absent": {"type": "list", "elements": "path", "default": []},
        },
        supports_check_mode=True,
    )
    diffs: list[dict[str, str]] = []
    try:
        paths = [
            each["path"] for each in module.params["files"] if each["path"] and settle(module, each, diffs)
        ]
        paths += [name for name in module.params["absent"] if name and delete(module, Path(name))]
    except OSError as error:
        module.fail_json(msg=f"{error.filename}: {error.strerror}")
    module.exit_json(changed=bool(paths), paths=paths, diff=diffs)


if __name__ == "__main__":
    main()
