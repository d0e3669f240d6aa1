"""Starting the lab whose nodes are namespaces of the host's kernel, which gives honest timings."""

import os
from collections.abc import Callable
from pathlib import Path

from shakedown.core import formatting
from shakedown.core.errors import InputError
from shakedown.image import conda
from shakedown.image.bootstrap import bootstrap, location
from shakedown.lab import config, control, head_install, layout
from shakedown.lab.layout import LabNode, Machine

PACKAGES = (*layout.PACKAGES, "mpich", "environment-modules", "vde-switch", "vde-wirefilter", "nftables")

_USERNS_RESTRICTED = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_START_SECONDS = 90


def _slurm_resources(machine: Machine, node: LabNode) -> str:
    """Each node sees all the host's CPUs. Slurm reserves the others, so it binds ranks to the node's own."""
    threads = len(machine.cores[0])
    if not machine.is_regular:
        return f"CPUs={len(node.cpus)}"
    others = [str(index) for index, cpu in enumerate(machine.cpus) if cpu not in node.cpus]
    shape = (
        f"Sockets={len(machine.sockets)} CoresPerSocket={len(machine.sockets[0])} ThreadsPerCore={threads}"
    )
    return shape + (f" CpuSpecList={','.join(others)}" if others else "")


def _launch(root: Path, machine: Machine, nodes: list[LabNode]) -> control.Launch:
    def configure(ports: dict[str, int]) -> None:
        """Everything is made anew for each start, keys too."""
        files = config.cluster_files(
            nodes,
            resources={node.name: _slurm_resources(machine, node) for node in nodes[1:]},
            memory_mb=os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2**20 // len(nodes),
            vm=False,
            binds=machine.is_regular,
            # A job's own reserved cores would replace those that keep it to its node's.
            resources_are_whole=machine.is_regular and len(nodes[1].cpus) == len(machine.cpus),
        )
        config.write_cluster(layout.CONFIG, files)
        config.write_access(nodes, ports, vm=False)

    targets = {node.name: (node.address(), 22) for node in nodes}
    targets |= {name: ("127.0.0.1", port) for name, port in layout.WEB_PORTS.items()}
    fields = [layout.NodeFields(name=node.name, number=node.number, cpus=node.cpus) for node in nodes]
    return control.Launch({"root": str(root), "nodes": fields}, targets, configure)


def up(count: int, cores: int, release: str, say: Callable[[str], None]) -> None:
    """Start the lab, unless one like it is running."""
    if _USERNS_RESTRICTED.exists() and _USERNS_RESTRICTED.read_text().strip() == "1":
        raise InputError(
            "AppArmor keeps ordinary users from making user namespaces here, and the lab's Apptainer needs "
            "them. The lab changes no kernel setting itself; allow them until the next boot with: "
            "sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"
        )
    machine = layout.read_machine()
    nodes = layout.place_nodes(machine, count, cores)
    wanted: control.LabShape = {"vm": False, "nodes": count, "cores": cores, "release": release}
    with control.starting(wanted, {"tc": "iproute2"}) as is_needed:
        if not is_needed:
            return
        if not location(layout.ROOTS, release, PACKAGES).exists():
            say(f"Installing Debian {release} for the nodes, once (about a minute)")
        root = bootstrap(layout.ROOTS, release, PACKAGES)
        conda.install(layout.APPTAINER, conda.APPTAINER)
        for directory in (layout.SHARED, layout.SHARED / "home"):
            directory.mkdir(exist_ok=True)
            os.chown(directory, layout.UID, layout.UID)
        head_install.install(root)
        if count * cores > len(machine.cores):
            shared = formatting.count(len(machine.cores), "core")
            say(f"{count} nodes share {shared}: results will be marked as oversubscribed")
        with _launch(root, machine, nodes) as lab:
            lab.wait_for_slurm(count, _START_SECONDS)
            lab.keep(wanted)
