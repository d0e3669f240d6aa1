"""Find a program on a host."""

import os
import shutil
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: monitoring_find
short_description: Find a program, and name the architecture as release files do
description:
  - Returns C(path), which is empty if there is no such program, and C(arch).
options:
  names: {description: Paths or names on PATH to try in order. ARCH stands for the architecture., type: list}
  releases: {description: A directory of unpacked releases. Each for this architecture is tried last., type: path}
"""


def main() -> None:
    options = {"names": {"type": "list", "elements": "str"}, "releases": {"type": "path"}}
    module = AnsibleModule(options, supports_check_mode=True)
    machine = os.uname().machine
    arch = {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine)
    names = [name.replace("linux-ARCH", f"linux-{arch}") for name in module.params["names"]]
    releases = Path(module.params["releases"]).glob(f"*.linux-{arch}") if module.params["releases"] else ()
    found = map(shutil.which, names + [str(home / name) for home in sorted(releases) for name in names])
    module.exit_json(changed=False, path=next(filter(None, found), ""), arch=arch)


if __name__ == "__main__":
    main()
