"""`shakedown init`: an inventory and a first study to edit, filled in from Slurm where it can be asked."""

import json
import os
import pwd
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict

from shakedown.core import slurm
from shakedown.core.errors import InputError
from shakedown.core.slurm_queue import Queue
from shakedown.paths import ROOT
from shakedown.templating import render

TEMPLATES = Path(__file__).parent / "templates"
FILES = {"hosts.yml": "hosts.yml.j2", "group_vars/all.yml": "all.yml.j2", "first.yml": "first.yml.j2"}


def _literal(text: str) -> str:
    """As YAML that Ansible won't take for a template."""
    return ("!unsafe " if "{" in text else "") + json.dumps(text, ensure_ascii=False)


def _accounts() -> list[str]:
    try:
        user = pwd.getpwuid(os.getuid()).pw_name
        query = ["sacctmgr", "-nP", "show", "associations", f"user={user}", "format=account"]
        return sorted(set(slurm.call(query, timeout=20).stdout.split()))
    except (InputError, KeyError):  # There may be no accounting.
        return []


class _SlurmHere(TypedDict):
    here: bool  # Its commands are on this machine.
    partitions: list[str]
    partition: str  # The one to suggest.
    accounts: list[str]
    options: dict[str, str]  # For sbatch.


def _ask_slurm() -> _SlurmHere:
    if not shutil.which("scontrol"):
        return {"here": False, "partitions": [], "partition": "", "accounts": [], "options": {}}
    # On a login node of several clusters, a module or the user has chosen one in this way.
    chosen = os.environ.get("SLURM_CLUSTERS", "").partition(",")[0]
    options = {"clusters": chosen} if chosen not in ("", "all") else {}
    every = slurm.parse_entities(Queue(options).show("partitions"), "PartitionName")
    partitions = [each for each in every if each.get("Hidden") != "YES"] or every
    if not partitions:
        raise InputError("Slurm shows you no partition; ask its administrator for access to one")
    usual = max(
        partitions,
        key=lambda each: (
            each.get("State") == "UP",
            each.get("Default") == "YES",
            each.get("AllowGroups", "ALL") == "ALL",
            int(each.get("TotalNodes", 0)),
        ),
    )
    names = [each["PartitionName"] for each in partitions]
    accounts = _accounts()
    options |= {"account": accounts[0]} if len(accounts) == 1 else {}
    return {
        "here": True,
        "partitions": names,
        "partition": usual["PartitionName"],
        "accounts": accounts,
        "options": options,
    }


def write(directory: Path) -> Iterator[str]:
    """Yields what to tell the user."""
    for name in FILES:
        if os.path.lexists(directory / name):
            raise InputError(f"{directory / name}: exists, and is kept; give init a new directory")
    found = _ask_slurm()
    modules = [name for name in os.environ.get("LOADEDMODULES", "").split(":") if name]
    values = {
        **found,
        "literal": _literal,
        "shared": str(directory.resolve() / "shared") if found["here"] else "/path/to/shared/shakedown",
        "modules": modules if any(re.search("mpi|hpcx|mvapich", name.lower()) for name in modules) else [],
        "python": sys.executable,
    }
    for name, template in FILES.items():
        try:
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            with (directory / name).open("x", encoding="utf-8") as file:
                file.write(render(TEMPLATES / template, **values))
        except OSError as error:
            raise InputError(
                f"{error.filename or directory}: {error.strerror}; give init a directory that you can write"
            ) from None
        yield f"Wrote {directory / name}"
    if not found["here"]:
        yield "Slurm is not on this machine: put the login node in hosts.yml, and shakedown_dir in all.yml."
    playbook = "hpc.shakedown.site" if ROOT.parent.name == "hpc" else str(ROOT / "playbooks/site.yml")
    beside = Path(sys.executable).with_name("ansible-playbook")
    program = "ansible-playbook" if shutil.which("ansible-playbook") == str(beside) else str(beside)
    yield "Next: " + shlex.join([program, "-i", str(directory / "hosts.yml"), playbook])
