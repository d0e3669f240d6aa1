"""Tell the files that Shakedown wrote from a site's files of the same names."""

from __future__ import annotations

import contextlib
import os
import re
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: monitoring_claim
short_description: Refuse to write over a site's files, or delete only Shakedown's own
description:
  - With C(present) it fails if one of the files is someone else's, or has a rival. Then it makes the directories
    that are missing, and leaves the others as they are.
  - With C(absent) it deletes those of the files that are Shakedown's, and the directories that are then empty.
options:
  state: {description: Whether the files are about to be written or are to go., choices: [present, absent]}
  files:
    type: list
    elements: dict
    suboptions:
      path: {description: With none the entry is passed over., type: path}
      mark: {description: A pattern that is in every text that Shakedown has ever written there., type: str}
      beside: {description: Another of the files. If that is the site's then so is this., type: path}
      variable: {description: The inventory's variable that names the directory., type: str}
  rivals:
    type: list
    elements: dict
    suboptions:
      directory: {description: With none the entry is passed over., type: path}
      glob: {description: The other files in it to look at., type: str}
      mark: {description: A pattern that makes one of them a rival., type: str}
      problem: {description: What is wrong with a rival and what to do., type: str}
  directories: {description: Where the files lie., type: list, elements: path}
"""


def content(path: Path) -> str | None:
    try:
        return path.read_text(errors="replace") if path.is_file() else None
    except OSError:
        return None


def is_foreign(entry: Any) -> bool:
    text = content(Path(entry["path"]))
    return os.path.lexists(entry["path"]) and (text is None or not re.search(entry["mark"], text))


def foreign(files: list[Any]) -> list[Any]:
    paths = [entry["path"] for entry in files if is_foreign(entry)]
    return [entry for entry in files if entry["path"] in paths or entry["beside"] in paths]


def rivalry(rival: Any, ours: list[str]) -> str | None:
    """A file that can't be read may be a rival, but nothing shows it."""
    for path in sorted(set(Path(rival["directory"]).glob(rival["glob"])) - set(map(Path, ours))):
        if re.search(rival["mark"], content(path) or ""):
            return f"{path} {rival['problem']}"
    return None


def objection(files: list[Any], rivals: list[Any]) -> str | None:
    for entry in files:
        if not os.path.isabs(entry["path"]):
            return f"{entry['variable']} is not an absolute path: it gives {entry['path']}. {cure(entry)}"
    for entry in filter(is_foreign, files):
        return f"{entry['path']} is not a file that Shakedown wrote, so it is left as it is. {cure(entry)}"
    ours = [entry["path"] for entry in files]
    return next(filter(None, (rivalry(rival, ours) for rival in rivals)), None)


def cure(entry: Any) -> str:
    return (
        f"Set {entry['variable']} to a directory of Shakedown's own; if the site's roles read that variable too, "
        "set it with -e. To join the site's service, see the modes in docs/monitoring.md."
    )


def make(module: AnsibleModule, directories: list[str]) -> bool:
    """Whatever the umask, since a site's service may have to pass through them."""
    wanted = {path for name in directories for path in (Path(name), *Path(name).parents)}
    missing = sorted(path for path in wanted if not path.is_dir())
    os.umask(0o022)
    for path in [] if module.check_mode else missing:
        path.mkdir(exist_ok=True)
    return bool(missing)


def delete(module: AnsibleModule, files: list[Any], directories: list[str]) -> bool:
    kept = foreign(files)
    ours = [entry["path"] for entry in files if entry not in kept and os.path.lexists(entry["path"])]
    if not module.check_mode:
        for path in ours:
            os.unlink(path)
        for directory in directories:
            with contextlib.suppress(OSError):
                os.rmdir(directory)
    return bool(ours)


def main() -> None:
    text, path = {"type": "str", "default": ""}, {"type": "path"}
    entries = {"type": "list", "elements": "dict", "default": []}
    module = AnsibleModule(
        {
            "state": {"choices": ["present", "absent"], "default": "present"},
            "files": {**entries, "options": {"path": path, "mark": text, "beside": path, "variable": text}},
            "rivals": {
                **entries,
                "options": {"directory": path, "glob": text, "mark": text, "problem": text},
            },
            "directories": {"type": "list", "elements": "path", "default": []},
        },
        supports_check_mode=True,
    )
    files = [entry for entry in module.params["files"] if entry["path"]]
    rivals = [entry for entry in module.params["rivals"] if entry["directory"]]
    try:
        if module.params["state"] == "absent":
            module.exit_json(changed=delete(module, files, module.params["directories"]))
        if problem := objection(files, rivals):
            module.fail_json(msg=problem)
        module.exit_json(changed=make(module, module.params["directories"]))
    except OSError as error:
        module.fail_json(msg=f"{error.filename}: {error.strerror}")


if __name__ == "__main__":
    main()
