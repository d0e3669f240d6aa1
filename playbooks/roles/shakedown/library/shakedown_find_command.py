"""Find the `shakedown` command that goes with these playbooks."""

from __future__ import annotations

import json
import os
import re
import shutil
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: shakedown_find_command
short_description: Find the shakedown command whose version is the collection's
description:
  - Returns C(argv), which runs it. If there is none, it fails and says what it found.
options:
  collection: {description: The collection's top directory., type: path, required: true}
  command: {description: The only command to try. With none the next two are tried., type: path}
  python: {description: The Python that runs Ansible., type: path, required: true}
  path: {description: The directories to search for a command., type: str}
"""


def collection_version(top: Path) -> str:
    """ansible-galaxy replaces galaxy.yml, which a checkout and a wheel have, with MANIFEST.json."""
    if (top / "galaxy.yml").exists():
        return re.findall(r"^version: (\S+)", (top / "galaxy.yml").read_text(), re.M)[0]
    return json.loads((top / "MANIFEST.json").read_text())["collection_info"]["version"]


def candidates(options: Any) -> dict[str, list[str]]:
    """Each by its name in a message. One that is not there has no words."""
    program = shutil.which(options["command"] or "shakedown", path=options["path"])
    argv = [os.path.abspath(program)] if program else []
    if options["command"]:
        return {f"shakedown_command ({options['command']})": argv}
    return {
        f"shakedown in Ansible's Python ({options['python']})": [options["python"], "-m", "shakedown"],
        f"shakedown on PATH ({program})" if program else "shakedown on PATH": argv,
    }


def fault(module: AnsibleModule, argv: list[str], wanted: str) -> str:
    """What is wrong with the command, if anything."""
    if not argv:
        return "is not installed"
    try:
        status, said, complaint = module.run_command(
            [*argv, "--version"], expand_user_and_vars=False, handle_exceptions=False
        )
    except OSError as error:
        return f"does not run ({error.strerror})"
    if "No module named shakedown" in complaint:
        return "is not installed"
    if status or not said.startswith("shakedown, version "):
        last_line = (said + complaint).strip().rpartition("\n")[2]
        return f"does not tell its version ({last_line or f'exit status {status}'})"
    found = said.split()[2]
    return "" if found == wanted else f"is version {found}"


def main() -> None:
    module = AnsibleModule(
        {
            "collection": {"type": "path", "required": True},
            "command": {"type": "path"},
            "python": {"type": "path", "required": True},
            "path": {"type": "str"},
        },
        supports_check_mode=True,
    )
    top = Path(module.params["collection"]).resolve()
    try:
        wanted = collection_version(top)
    except (OSError, ValueError, LookupError):
        module.fail_json(msg=f"{top} has no version in galaxy.yml or MANIFEST.json; install it again")
    faults = []
    for name, argv in candidates(module.params).items():
        problem = fault(module, argv, wanted)
        if not problem:
            module.exit_json(changed=False, argv=argv)
        faults.append(f"{name} {problem}")
    module.fail_json(
        msg=f"The collection in {top} needs version {wanted} of the shakedown command, but "
        f"{', and '.join(faults)}. Install both from one checkout (pip install CHECKOUT; ansible-galaxy "
        "collection install --force CHECKOUT), or set shakedown_command to the right command's path."
    )


if __name__ == "__main__":
    main()
