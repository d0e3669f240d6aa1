"""What the lab consists of, and where it keeps things. There is one lab a machine, so the paths are fixed."""

import os
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from shakedown.core.errors import InputError

HOME = Path("/var/lib/shakedown-lab")
ROOTS = HOME / "roots"
APPTAINER = HOME / "apptainer"
SHARED = HOME / "shared"  # At this path on every node too.
LOG = HOME / "lab.log"
VM = HOME / "vm"
VM_SHARED = Path("/home/bench")  # On the guests only.
VM_RUNNING = VM / "running"  # What the guests have written to their system disks.

RUN = Path("/run/shakedown-lab")
LOCK = RUN / "running.lock"
STATE = RUN / "state.json"
CONFIG = RUN / "config"
SSH_CONFIG = CONFIG / "ssh_config"
COMMANDS = CONFIG / "bin"  # sbatch and other Slurm commands, for the host.

USER = "bench"
UID = 20001
ADMIN = "admin"  # On the virtual machines, a user who may sudo.
WEB_PORTS = {"prometheus": 9090, "grafana": 3000}
# Debian's, for the nodes of either lab.
PACKAGES = (
    *(
        "slurmctld",
        "slurmd",
        "slurm-client",
        "munge",
        "openssh-server",
        "python3",
        "sudo",
        "procps",
        "iproute2",
    ),
    *("openmpi-bin", "ucx-utils", "prometheus", "prometheus-node-exporter", "mount", "ethtool", "less"),
    "libpmix-dev",  # Slurm loads PMIx by the name libpmix.so.
)


@dataclass(frozen=True)
class LabNetwork:
    device: str
    prefix: str
    rate: str = ""  # Unshaped if empty.
    # A token bucket lets `burst` through at once, so a short message can beat the line rate. To limit that,
    # the burst is just two offloaded packets, each of the smallest size at which a core can keep up the rate.
    burst: str = ""
    packet_bytes: int = 65536


NETWORKS = (
    LabNetwork("eth0", "10.213.0"),
    LabNetwork("eth1", "10.213.1", "1gbit", "32kb", 15000),
    LabNetwork("eth2", "10.213.2", "10gbit", "144kb"),
    LabNetwork("eth3", "10.213.3"),
)


@dataclass(frozen=True)
class LabNode:
    name: str
    number: int  # The last part of each of its addresses.
    cpus: list[int]

    def address(self, network: LabNetwork = NETWORKS[0]) -> str:
        return f"{network.prefix}.{self.number}"


class NodeFields(TypedDict):
    name: str
    number: int
    cpus: list[int]


class NamespaceSetup(TypedDict):
    """What the supervisor needs to start nodes that are namespaces."""

    root: str
    nodes: list[NodeFields]


class GuestSetup(TypedDict):
    """What the supervisor needs to start virtual machines."""

    guests: dict[str, list[str]]  # Each one's QEMU command.
    cables: dict[str, tuple[str, str]]  # The two guests that each cable joins.


@dataclass(frozen=True)
class Machine:
    """The host's CPUs, as sockets of cores of hardware threads, in the order that Slurm numbers them."""

    sockets: list[list[list[int]]]

    @property
    def cores(self) -> list[list[int]]:
        return [core for socket in self.sockets for core in socket]

    @property
    def cpus(self) -> list[int]:
        return [cpu for core in self.cores for cpu in core]

    @property
    def is_regular(self) -> bool:
        """Whether Slurm can be told its true shape: its cores are all alike, and the lab may use them all."""
        alike = len({len(socket) for socket in self.sockets}) == len({len(core) for core in self.cores}) == 1
        return alike and len(self.cpus) == os.cpu_count()


def read_machine() -> Machine:
    sockets: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for cpu in sorted(os.sched_getaffinity(0)):
        topology = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology")
        socket, core = ((topology / name).read_text() for name in ("physical_package_id", "core_id"))
        sockets[socket][core].append(cpu)
    return Machine([list(cores.values()) for cores in sockets.values()])


def place_nodes(machine: Machine, count: int, cores_each: int) -> list[LabNode]:
    """The head, then the compute nodes. These take cores from the last down, and share only if they must."""
    cores = machine.cores
    if cores_each > len(cores):
        raise InputError(
            f"--cores asks for {cores_each} per node, and this machine has {len(cores)}; lower it"
        )
    spare = cores[: max(len(cores) - count * cores_each, 0)]
    nodes = [LabNode("head", 1, [cpu for core in spare or cores for cpu in core])]
    for index in range(count):
        own = [cores[(len(spare) + index * cores_each + k) % len(cores)] for k in range(cores_each)]
        nodes.append(LabNode(f"n{index + 1}", 11 + index, sorted(cpu for core in own for cpu in core)))
    return nodes
