"""`shakedown init`: an inventory and a first study to edit, filled in from Slurm where it can be asked."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shakedown.core import slurm
from shakedown.core.errors import InputError
from shakedown.paths import ROOT
from shakedown.templating import render

TEMPLATES = Path(__file__).parent / "templates"
FILES = {"hosts.yml": "hosts.yml.j2", "group_vars/all.yml": "all.yml.j2", "first.yml": "first.yml.j2"}


def _literal(text: str) -> str:
    """As YAML that Ansible won't take for a template."""
    return ("!unsafe " if "{" in text else "") + json.dumps(text)


def _ask_slurm() -> dict[str, Any]:
    if not shutil.which("scontrol"):
        return {"here": False, "partitions": [], "partition": "", "accounts": []}
    partitions = slurm.parse_entities(slurm.call(["scontrol", "show", "partitions"]).stdout, "PartitionName")
    usual = max(partitions, key=lambda each: (each.get("Default") == "YES", int(each.get("TotalNodes", 0))))
    try:
        query = [
            "sacctmgr",
            "-nP",
            "show",
            "associations",
            f"user={os.environ.get('USER', '')}",
            "format=account",
        ]
        accounts = sorted(set(slurm.call(query, timeout=20).stdout.split()))
    except InputError:  # There may be no accounting.
        accounts = []
    names = [each["PartitionName"] for each in partitions]
    return {"here": True, "partitions": names, "partition": usual["PartitionName"], "accounts": accounts}


def write(directory: Path) -> Iterator[str]:
    """Yields what to tell the user."""
    for name in FILES:
        if (directory / name).exists():
            raise InputError(f"{directory / name}: exists, and is kept; give init a new directory")
    found = _ask_slurm()
    modules = [name for name in os.environ.get("LOADEDMODULES", "").split(":") if name]
    values = {
        **found,
        "literal": _literal,
        "shared": str(directory.resolve() / "shared") if found["here"] else "/path/to/shared/shakedown",
        "modules": modules if any("mpi" in name.lower() or "hpcx" in name for name in modules) else [],
        "python": sys.executable,
    }
    for name, template in FILES.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(render(TEMPLATES / template, **values))
        yield f"Wrote {directory / name}"
    if not found["here"]:
        yield "Slurm is not on this machine: put the login node in hosts.yml, and shakedown_dir in all.yml."
    playbook = "hpc.shakedown.site" if ROOT.parent.name == "hpc" else str(ROOT / "playbooks/site.yml")
    beside = Path(sys.executable).with_name("ansible-playbook")
    program = "ansible-playbook" if shutil.which("ansible-playbook") == str(beside) else str(beside)
    yield "Next: " + shlex.join([program, "-i", str(directory / "hosts.yml"), playbook])
