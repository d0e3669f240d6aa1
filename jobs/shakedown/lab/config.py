"""The files that make a root file system a member of the lab, and those that let the host reach it."""

import json
import secrets
import subprocess
from pathlib import Path

from shakedown.lab import layout
from shakedown.lab.layout import CONFIG, LabNode
from shakedown.templating import render

TEMPLATES = Path(__file__).parent / "templates"
SLURM_COMMANDS = ("sbatch", "scancel", "scontrol", "sinfo", "squeue")


def _write(path: Path, text: str, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


def _make_key(path: Path) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", path], check=True)
    return Path(f"{path}.pub").read_text()


def cluster_files(nodes: list[LabNode], **values: object) -> dict[str, str]:
    """What every node has in /etc, but for its keys."""
    templates = {"slurm/slurm.conf": "slurm.conf.j2", "slurm/cgroup.conf": "cgroup.conf.j2"}
    files = {name: render(TEMPLATES / template, **values) for name, template in templates.items()}
    return files | {
        "ssh/sshd_config": (TEMPLATES / "sshd_config").read_text(),
        "hosts": "127.0.0.1 localhost\n" + "".join(f"{node.address()} {node.name}\n" for node in nodes),
        "resolv.conf": "",
    }


def write_cluster(directory: Path, files: dict[str, str]) -> None:
    """The nodes' etc/ with new keys, and the host's `key` and `known_hosts`."""
    etc = directory / "etc"
    for name, text in files.items():
        _write(etc / name, text)
    _write(etc / "munge/munge.key", secrets.token_hex(64), 0o600)
    _write(etc / "ssh/authorized_keys", _make_key(directory / "key"))
    _write(directory / "known_hosts", "lab " + _make_key(etc / "ssh/ssh_host_ed25519_key"))


def write_access(nodes: list[LabNode], ports: dict[str, int], vm: bool) -> None:
    """How the host reaches the lab: SSH's settings, Slurm's commands and Ansible's inventory."""
    values = {"layout": layout, "nodes": nodes, "ports": ports, "vm": vm}
    _write(layout.SSH_CONFIG, render(TEMPLATES / "ssh_config.j2", **values))
    for command in SLURM_COMMANDS:
        _write(layout.COMMANDS / command, render(TEMPLATES / "on_head.sh.j2", **values), 0o755)
    names = [node.name for node in nodes]
    members = {"login": ["head"], "monitoring": ["head"], "compute": names[1:]}
    members["vm" if vm else "namespaces"] = names
    groups = {group: {"hosts": hosts} for group, hosts in members.items()}
    hosts = {node.name: {"shakedown_address": node.address()} for node in nodes}
    _write(CONFIG / "inventory.json", json.dumps({**groups, "_meta": {"hostvars": hosts}}))
