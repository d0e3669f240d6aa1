"""The files that make a root file system a member of the lab, and those that let the host reach it."""

import json
import os
import secrets
import shutil
import subprocess
from pathlib import Path

from shakedown.lab import layout
from shakedown.lab.layout import CONFIG, Machine, Node
from shakedown.templating import render

TEMPLATES = Path(__file__).parent / "templates"
SLURM_COMMANDS = ("sbatch", "scancel", "scontrol", "sinfo", "squeue")


def _slurm_resources(machine: Machine, node: Node) -> str:
    """Each node sees all the host's CPUs. Slurm reserves the others, so it binds ranks to the node's own."""
    threads = len(machine.cores[0])
    if not machine.is_regular:
        return f"CPUs={len(node.cpus)}"
    others = [str(index) for index, cpu in enumerate(machine.cpus) if cpu not in node.cpus]
    shape = (
        f"Sockets={len(machine.sockets)} CoresPerSocket={len(machine.sockets[0])} ThreadsPerCore={threads}"
    )
    return shape + (f" CpuSpecList={','.join(others)}" if others else "")


def _write(path: Path, text: str, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


def _make_key(path: Path) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", path], check=True)
    return Path(f"{path}.pub").read_text()


def write(machine: Machine, nodes: list[Node], ports: dict[str, int]) -> None:
    """Everything is made anew for each start, keys too."""
    shutil.rmtree(CONFIG, ignore_errors=True)
    CONFIG.mkdir(mode=0o700)
    etc = CONFIG / "etc"
    memory_mb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2**20 // len(nodes)
    values = {
        "layout": layout,
        "nodes": nodes,
        "ports": ports,
        "binds": machine.is_regular,
        "resources": {node.name: _slurm_resources(machine, node) for node in nodes[1:]},
        # A job's own reserved cores would replace those that keep it to its node's.
        "resources_are_whole": machine.is_regular and len(nodes[1].cpus) == len(machine.cpus),
        "memory_mb": memory_mb,
    }
    _write(etc / "slurm/slurm.conf", render(TEMPLATES / "slurm.conf.j2", **values))
    # Never used, but slurmd won't start if it has to find out for itself.
    _write(etc / "slurm/cgroup.conf", "CgroupPlugin=cgroup/v1\n")
    _write(etc / "ssh/sshd_config", render(TEMPLATES / "sshd_config.j2", **values))
    _write(etc / "hosts", "127.0.0.1 localhost\n" + "".join(f"{n.address()} {n.name}\n" for n in nodes))
    _write(etc / "resolv.conf", "")
    _write(etc / "munge/munge.key", secrets.token_hex(64), 0o600)
    _write(etc / "ssh/authorized_keys", _make_key(CONFIG / "key"))
    _write(CONFIG / "known_hosts", "lab " + _make_key(etc / "ssh/ssh_host_ed25519_key"))
    _write(layout.SSH_CONFIG, render(TEMPLATES / "ssh_config.j2", **values))
    for command in SLURM_COMMANDS:
        _write(layout.COMMANDS / command, render(TEMPLATES / "on_head.sh.j2", **values), 0o755)
    members = {"login": ["head"], "monitoring": ["head"], "compute": [node.name for node in nodes[1:]]}
    groups = {group: {"hosts": names} for group, names in members.items()}
    python = {"ansible_python_interpreter": "/usr/bin/python3"}
    hosts = {node.name: {"shakedown_address": node.address(), **python} for node in nodes}
    _write(CONFIG / "inventory.json", json.dumps({**groups, "_meta": {"hostvars": hosts}}))
