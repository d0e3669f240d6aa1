"""Keep Shakedown's Prometheus and Grafana off a site's data, which they would prune or migrate."""

from __future__ import annotations

import os
import shlex
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: monitoring_data_dir
short_description: Mark a data directory as Shakedown's, unless it holds another service's data
description:
  - Data with no mark is an earlier Shakedown's if it belongs to this user, and the service was deployed before.
options:
  path: {description: The directory., type: path, required: true}
  holds: {description: Names that show that a service has used it., type: list, elements: str, required: true}
  config: {description: A file that an earlier deployment of the service left., type: path, required: true}
  variable: {description: The inventory's variable that names the directory., type: str, required: true}
"""

MARK = ".shakedown"


def is_foreign(options: Any) -> bool:
    data = [path for name in options["holds"] if (path := Path(options["path"], name)).exists()]
    was_deployed = os.path.exists(options["config"])
    return any(not was_deployed or path.stat().st_uid != os.geteuid() for path in data)


def main() -> None:
    module = AnsibleModule(
        {
            "path": {"type": "path", "required": True},
            "holds": {"type": "list", "elements": "str", "required": True},
            "config": {"type": "path", "required": True},
            "variable": {"type": "str", "required": True},
        },
        supports_check_mode=True,
    )
    mark, variable = Path(module.params["path"], MARK), module.params["variable"]
    try:
        if mark.exists():
            module.exit_json(changed=False)
        if is_foreign(module.params):
            module.fail_json(
                msg=f"{mark.parent} holds data that Shakedown is not known to have written. Set {variable} to a "
                "directory of Shakedown's own; if the site's roles read that variable too, set it with -e. "
                f"If the data is Shakedown's, run: touch {shlex.quote(str(mark))}"
            )
        if not module.check_mode:
            mark.parent.mkdir(0o700, parents=True, exist_ok=True)
            mark.touch()
    except OSError as error:
        module.fail_json(
            msg=f"{error.filename}: {error.strerror}. Set {variable} to a directory of your own."
        )
    module.exit_json(changed=True)


if __name__ == "__main__":
    main()
