"""Single roles and modules of the monitoring playbook, which take far less time than the whole."""

import json
import subprocess
import sys

from monitoring_rig import ROOT


def run_module(name, **arguments):
    command = [sys.executable, "-P", ROOT / f"playbooks/roles/monitoring/library/{name}.py"]
    given = json.dumps({"ANSIBLE_MODULE_ARGS": arguments})
    return json.loads(subprocess.run(command, input=given, capture_output=True, text=True).stdout)


def play_tasks(site, tasks, *arguments, roles=(), **variables):
    playbook = site.directory / "part.json"
    playbook.write_text(
        json.dumps([{"hosts": "monitoring", "gather_facts": False, "roles": roles, "tasks": tasks}])
    )
    if not (site.directory / "roles").exists():
        (site.directory / "roles").symlink_to(ROOT / "playbooks/roles")
    return site.play(*arguments, playbook=playbook, **variables)


def play_role(site, role, *arguments, **variables):
    """With what it would take from the other roles' defaults."""
    others = {
        "results_exporter_address": "127.0.0.1",
        "prometheus_mode": "user",
        "prometheus_url": f"http://127.0.0.1:{site.variables['prometheus_port']}",
    }
    return play_tasks(site, [], *arguments, roles=[role], **(others | site.variables | variables))


def snapshot(directory):
    """Every mode and text in it."""
    paths = [directory, *directory.rglob("*")]
    return {path: (path.stat().st_mode, path.is_file() and path.read_text()) for path in paths}
