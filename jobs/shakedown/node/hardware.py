"""CPUs, memory and network devices, from /proc and /sys under a root that tests can move."""

from __future__ import annotations

import glob
import json
import os
import re
import resource
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from shakedown.core.counters import meters
from shakedown.core.hostlist import expand_cpus, fold_cpus
from shakedown.core.model.evidence import NodeIdentity
from shakedown.core.model.levels import DeviceKind
from shakedown.core.model.site import DeviceDict, DomainDict, NodeHardware

ROOT = Path("/")
# Oldest first. Each level needs its flags and those of the levels before it.
CPU_LEVELS = {
    "x86_64": {
        "x86-64": "",
        "x86-64-v2": "sse4_2 popcnt ssse3",
        "x86-64-v3": "avx2 fma bmi2 f16c movbe",
        "x86-64-v4": "avx512f avx512bw avx512cd avx512dq avx512vl",
    },
    "aarch64": {"armv8-a": "", "armv8.2-a": "atomics asimdrdm dcpop", "armv8.2-a+sve": "sve"},
}
_ISOLATED = "sys/devices/system/cpu/isolated"
_ARPHRD: dict[str, DeviceKind] = {"1": "ethernet", "32": "ipoib"}
_RDMA_DRIVERS: dict[str, DeviceKind] = {"hfi1": "omni-path", "efa": "efa", "rdmap": "efa", "rxe": "roce"}
_UNKNOWN_SPEEDS = ("0", "65535", "4294967295")  # What drivers say in place of -1.


class NodeDevice(DeviceDict, total=False):
    addresses: list[str]  # An interface's IPv4 addresses.


def read(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""


def _field(text: str, name: str) -> str:
    match = re.search(rf'^{name}[ \t]*[:=][ \t]*"?(.*?)"?$', text, re.MULTILINE)
    return match[1] if match else ""


def online_cpus(root: Path = ROOT) -> list[int]:
    return expand_cpus(read(root / "sys/devices/system/cpu/online"))


def cores(cpus: Iterable[int], root: Path = ROOT) -> list[list[str]]:
    """For each socket, each core's hardware threads."""
    sockets: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for cpu in sorted(cpus):
        topology = root / f"sys/devices/system/cpu/cpu{cpu}/topology"
        siblings = read(topology / "thread_siblings_list") or str(cpu)
        sockets[int(read(topology / "physical_package_id") or 0)][siblings].append(cpu)
    return [[fold_cpus(core) for core in sockets[socket].values()] for socket in sorted(sockets)]


def _domain_paths(root: Path) -> list[Path]:
    return sorted(root.glob("sys/devices/system/node/node[0-9]*"), key=lambda path: int(path.name[4:]))


def numa_domains(cpus: set[int], root: Path = ROOT) -> list[DomainDict]:
    domains: list[DomainDict] = []
    for path in _domain_paths(root):
        total = re.search(r"MemTotal:\s+(\d+)", read(path / "meminfo"))
        own = fold_cpus(cpus.intersection(expand_cpus(read(path / "cpulist"))))
        domains.append(
            {"id": int(path.name[4:]), "cpus": own, "memory_mb": int(total[1]) >> 10 if total else 0}
        )
    return domains


def last_level_caches(cpus: Iterable[int], root: Path = ROOT) -> list[int]:
    """The size in kB of each that these CPUs use."""
    sizes = {}
    for cpu in sorted(cpus):
        caches = root.glob(f"sys/devices/system/cpu/cpu{cpu}/cache/index[0-9]*")
        for last in sorted(caches, key=lambda cache: read(cache / "level"))[-1:]:
            if size := read(last / "size").removesuffix("K"):
                sizes[read(last / "shared_cpu_list")] = int(size)
    return list(sizes.values())


def cpu_level(arch: str, cpuinfo: str) -> str:
    flags, level = set((_field(cpuinfo, "flags") or _field(cpuinfo, "Features")).split()), ""
    for name, needed in CPU_LEVELS.get(arch, {}).items():
        if not flags.issuperset(needed.split()):
            break
        level = name
    return level


def gids(port: Path) -> dict[int, str]:
    """A RoCE port's addresses, by index: their type, whether IPv4, and their interface."""
    found = {}
    for path in (port / "gid_attrs/types").glob("[0-9]*"):
        if kind := read(path):
            is_ipv4 = read(port / "gids" / path.name).startswith("0000:0000:0000:0000:0000:ffff:")
            found[int(path.name)] = (
                f"{kind} {'IPv4' if is_ipv4 else 'IPv6'} {read(port / 'gid_attrs/ndevs' / path.name)}"
            )
    return dict(sorted(found.items()))


def _ports(root: Path) -> dict[str, Path]:
    return {
        f"{port.parents[1].name}:{port.name}": port
        for port in sorted(root.glob("sys/class/infiniband/*/ports/*"))
    }


def _kind(port: Path) -> DeviceKind:
    adapter = port.parents[1]
    driver = Path(os.path.realpath(adapter / "device/driver")).name
    for stem, kind in _RDMA_DRIVERS.items():
        if stem == driver or adapter.name.startswith(stem):
            return kind
    return "roce" if read(port / "link_layer") == "Ethernet" else "infiniband"


def _trouble(port: Path) -> str:
    protocol = read(port.parents[1] / "node_type").partition(": ")[2]
    if protocol.startswith(("RNIC", "usNIC")):  # Their link layer is Ethernet too.
        return f"speaks {'iWARP' if protocol == 'RNIC' else 'usNIC'}, not RoCE"
    state, link = (read(port / name).partition(": ")[2].lower() for name in ("state", "phys_state"))
    if state == "active":
        return ""
    if state == "init":
        return "has a link, but no subnet manager has set it up"
    return f"is {state or 'in an unknown state'}" + (f" ({link})" if link else "")


def _routable_gid(port: Path) -> int | None:
    for index, gid in gids(port).items():
        link_local = ":ffff:a9fe:" in read(port / "gids" / str(index))
        if gid.startswith("RoCE v2 IPv4") and not link_local:
            return index
    return None


def _distances(device: Path, root: Path) -> dict[str, int]:
    """From each NUMA domain's CPUs to a device. A virtio device's place is that of the PCI device above it."""
    home = read(device / "numa_node") or read(device / "../numa_node")
    row = read(root / f"sys/devices/system/node/node{home}/distance").split()
    return {
        cpus: int(far) for domain, far in zip(_domain_paths(root), row) if (cpus := read(domain / "cpulist"))
    }


def rdma_devices(root: Path = ROOT) -> list[NodeDevice]:
    devices: list[NodeDevice] = []
    for name, port in _ports(root).items():
        kind, rate = _kind(port), re.match(r"[\d.]+", read(port / "rate"))
        under = read(port.parents[1] / "parent").split()  # Software RoCE sends through an interface.
        adapter = root / "sys/class/net" / under[0] if under else port.parents[1]
        devices.append({
            "name": name,
            "kind": kind,
            "gbit_s": float(rate[0]) if rate else None,
            "trouble": _trouble(port),
            "under": under,
            "gid_index": _routable_gid(port) if kind == "roce" else None,
            "distances": _distances(adapter / "device", root),
            "has_counterpart": False,
        })  # fmt: skip
    for path in sorted(root.glob("sys/class/cxi/cxi[0-9]*")):
        devices.append({
            "name": path.name,
            "kind": "slingshot",
            "gbit_s": None,
            "trouble": "",
            "under": [],
            "gid_index": None,
            "distances": _distances(path / "device", root),
            "has_counterpart": False,
        })  # fmt: skip
    return devices


def ipv4_addresses() -> dict[str, list[str]]:
    program = shutil.which("ip", path=f"{os.environ.get('PATH', '')}:/usr/sbin:/sbin")
    if not program:
        return {}
    listing = subprocess.run([program, "-json", "-4", "address"], capture_output=True, check=False).stdout
    links = [link for link in json.loads(listing or "[]") if "ifname" in link]
    return {link["ifname"]: [a["local"] for a in link.get("addr_info", ()) if a] for link in links}


def _under(interface: Path, root: Path) -> list[str]:
    """What lies under an interface and counts its bytes again: a bond's members, or its fabric's port."""
    lower = [path.name.removeprefix("lower_") for path in sorted(interface.glob("lower_*"))]
    if (interface / "parent").exists():  # An IPoIB partition shares its parent's port, not its counters.
        lower = []
    lower += [deeper for name in list(lower) for deeper in _under(root / "sys/class/net" / name, root)]
    if read(interface / "type") == "32":
        port = int(read(interface / "dev_port") or 0) + 1
        lower += [f"{adapter.name}:{port}" for adapter in interface.glob("device/infiniband/*")]
    adapters = root.glob(f"sys/class/cxi/cxi*/device/net/{glob.escape(interface.name)}")
    return lower + [path.parents[2].name for path in adapters]


def interfaces(addresses: dict[str, list[str]], root: Path = ROOT) -> list[NodeDevice]:
    devices: list[NodeDevice] = []
    for path in sorted(root.glob("sys/class/net/*")):
        kind, speed = _ARPHRD.get(read(path / "type")), read(path / "speed")
        if kind:
            down = read(path / "operstate") not in ("up", "unknown")
            bare = bool(addresses) and not addresses.get(path.name)
            devices.append({
                "name": path.name,
                "kind": kind,
                "gbit_s": int(speed) / 1000 if speed.isdigit() and speed not in _UNKNOWN_SPEEDS else None,
                "trouble": "is down" if down else "has no IPv4 address" if bare else "",
                "under": _under(path, root),
                "gid_index": None,
                "distances": {},
                "has_counterpart": False,
                "addresses": addresses.get(path.name, []),
            })  # fmt: skip
    return devices


def network_devices(root: Path = ROOT) -> list[NodeDevice]:
    return interfaces(ipv4_addresses() if root == ROOT else {}, root) + rdma_devices(root)


def without_addresses(device: NodeDevice) -> DeviceDict:
    kept = device.copy()
    kept.pop("addresses", None)
    return kept


def provenance(root: Path = ROOT) -> dict[str, str]:
    cpuinfo = read(root / "proc/cpuinfo").partition("\n\n")[0]
    part = " ".join(filter(None, (_field(cpuinfo, "CPU implementer"), _field(cpuinfo, "CPU part"))))
    adapters = sorted(root.glob("sys/class/infiniband/*"))
    return {
        "kernel": read(root / "proc/sys/kernel/osrelease"),
        "os": _field(read(root / "etc/os-release"), "PRETTY_NAME"),
        "cpu": _field(cpuinfo, "model name") or _field(cpuinfo, "cpu") or f"Arm {part}",
        "microcode": _field(cpuinfo, "microcode"),
        "memory": f"{round(int(_field(read(root / 'proc/meminfo'), 'MemTotal').split()[0]) / 2**20)} GiB",
        "bios": read(root / "sys/class/dmi/id/bios_version"),
        "firmware": " ".join(f"{adapter.name}={read(adapter / 'fw_ver')}" for adapter in adapters),
        "link_rate": " ".join(
            f"{name}={read(port / 'rate').partition(' (')[0]}" for name, port in _ports(root).items()
        ),
    }


def _slurm_cpus(env: Mapping[str, str]) -> int:
    """With --thread-spec a step is still told of every CPU, and only the job's count, such as 7(x2),3, is lower."""
    counts = re.findall(r"(\d+)(?:\(x(\d+)\))?", env.get("SLURM_JOB_CPUS_PER_NODE", ""))
    of_job = [int(count) for count, times in counts for _ in range(int(times or 1))]
    place = int(env.get("SLURM_NODEID", 0))
    return min(filter(None, [*of_job[place : place + 1], int(env.get("SLURM_CPUS_ON_NODE", 0))]), default=0)


def identity(root: Path = ROOT, env: Mapping[str, str] = os.environ) -> NodeIdentity:
    """What proofs and records need to know of this node. `env` is that of a step that has all of it."""
    online = online_cpus(root)
    return {
        "boot_id": read(root / "proc/sys/kernel/random/boot_id"),
        "cmdline": " ".join(
            w for w in read(root / "proc/cmdline").split() if not re.search("pass|token|key|secret", w)
        ),
        "cores": cores(online, root),
        "isolated": read(root / _ISOLATED),
        "slurm_cpus": _slurm_cpus(env) or len(online),
        "switches": env.get("SLURM_TOPOLOGY_ADDR", "").rpartition(".")[0],  # From the top one down.
        "gids": {
            f"{name}/{index}": gid for name, port in _ports(root).items() for index, gid in gids(port).items()
        },
        "provenance": provenance(root),
        "hostname": read(root / "proc/sys/kernel/hostname"),
        "ports": [without_addresses(device) for device in network_devices(root)],
    }


def describe(cpus: set[int], root: Path = ROOT, arch: str = os.uname().machine) -> NodeHardware:
    """A node, as a job that may use `cpus` has it."""
    layout, release = cores(cpus, root), read(root / "etc/os-release")
    thp = re.search(r"\[(\w+)\]", read(root / "sys/kernel/mm/transparent_hugepage/enabled"))
    policy = root / "sys/devices/system/cpu/cpufreq/policy0"
    memlock, told = resource.getrlimit(resource.RLIMIT_MEMLOCK)[0], provenance(root)
    return {
        "cpu": told["cpu"],
        "os": told["os"],
        "kernel": told["kernel"],
        "arch": arch,
        "cpu_level": cpu_level(arch, read(root / "proc/cpuinfo")),
        "sockets": len(layout),
        "threads_per_core": min(len(expand_cpus(core)) for socket in layout for core in socket),
        "cores": layout,
        "isolated": fold_cpus(cpus.intersection(expand_cpus(read(root / _ISOLATED)))),
        "numa": numa_domains(cpus, root),
        "caches_kb": last_level_caches(cpus, root),
        "os_family": "debian" if "debian" in _field(release, "ID") + _field(release, "ID_LIKE") else "rhel",
        "glibc": (os.confstr("CS_GNU_LIBC_VERSION") or "").removeprefix("glibc "),
        "thp": thp[1] if thp else "",
        "huge_pages": int(read(root / "proc/sys/vm/nr_hugepages") or 0),
        "governors": read(policy / "scaling_available_governors").split(),
        "frequencies_khz": sorted(
            map(int, re.findall(r"\d+", read(policy / "scaling_available_frequencies")))
        ),
        "meters": [meter.source for meter in meters.find(root)],
        "memlock_kb": memlock >> 10 if memlock >= 0 else None,
    }
