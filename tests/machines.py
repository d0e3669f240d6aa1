"""/proc and /sys trees of machines that no test machine is like, laid out as the kernel does it."""

from pathlib import Path

from shakedown.core.hostlist import fold_cpus

_STATES = {"ACTIVE": 4, "INIT": 2, "DOWN": 1}
_LINKS = {"LinkUp": 5, "Polling": 2, "Disabled": 3}
_NO_GID = ":".join(["0000"] * 8)
X86_V3 = "sse4_2 popcnt ssse3 avx2 fma bmi2 f16c movbe"


class Machine:
    def __init__(self, root):
        self.root = Path(root)
        self.write("proc", meminfo="MemTotal:       263725056 kB\nMemFree:        1024 kB")
        self.write("proc", cpuinfo=f"processor\t: 0\nmodel\t\t: 1\nmodel name\t: A CPU\nflags\t\t: {X86_V3}")
        self.write("proc/sys/kernel", osrelease="5.14.0")
        self.release("rocky", "rhel centos fedora", "Rocky Linux 9.4")

    def write(self, directory, **files):
        (self.root / directory).mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (self.root / directory / name).write_text(f"{text}\n")

    def release(self, name, like, title):
        text = f'VERSION_ID="9"\nID="{name}"\nID_LIKE="{like}"\nPRETTY_NAME="{title}"'
        self.write("etc", **{"os-release": text})

    def processors(self, sockets):
        """`sockets` gives each package id's cores, as lists of CPUs. Returns all the CPUs."""
        cpus = set()
        for socket, cores in sockets.items():
            for core in cores:
                cpus.update(core)
                for cpu in core:
                    self.write(
                        f"sys/devices/system/cpu/cpu{cpu}/topology",
                        physical_package_id=socket,
                        thread_siblings_list=fold_cpus(core),
                    )
        self.write("sys/devices/system/cpu", online=fold_cpus(cpus))
        return cpus

    def regular(self, sockets, cores, threads):
        """Numbered as most x86 servers are: every core once, then every core's second thread."""
        total = sockets * cores
        return self.processors({
            socket: [range(core, total * threads, total) for core in range(socket * cores, (socket + 1) * cores)]
            for socket in range(sockets)
        })  # fmt: skip

    def domain(self, number, cpus, megabytes):
        meminfo = f"Node {number} MemTotal:       {megabytes << 10} kB\nNode {number} MemFree:        0 kB"
        self.write(f"sys/devices/system/node/node{number}", cpulist=cpus, meminfo=meminfo)

    def port(self, adapter, layer="InfiniBand", rate=200, state="ACTIVE", link="LinkUp", number=1, **more):
        path = f"sys/class/infiniband/{adapter}"
        if driver := more.pop("driver", None):
            self.write(f"{path}/device")
            (self.root / path / "device/driver").symlink_to(f"../../../bus/pci/drivers/{driver}")
        self.write(path, **{"node_type": "1: CA", "fw_ver": "20.32.1010", **more})
        self.write(
            f"{path}/ports/{number}",
            link_layer=layer,
            rate=f"{rate} Gb/sec (4X HDR)",
            state=f"{_STATES[state]}: {state}",
            phys_state=f"{_LINKS[link]}: {link}",
        )

    def gids(self, adapter, *entries):
        """Each entry is (address, type, interface), or None for a slot whose attributes can't be read."""
        port = f"sys/class/infiniband/{adapter}/ports/1"
        for index, entry in enumerate(entries):
            self.write(f"{port}/gids", **{str(index): entry[0] if entry else _NO_GID})
            for name, column in (("types", 1), ("ndevs", 2)):
                if entry:
                    self.write(f"{port}/gid_attrs/{name}", **{str(index): entry[column]})
                else:
                    self.write(f"{port}/gid_attrs/{name}/{index}")

    def interface(self, name, speed=-1, state="up", lower=(), adapter=None, **more):
        path = f"sys/class/net/{name}"
        self.write(path, **{"type": 32 if adapter else 1, "speed": speed, "operstate": state, **more})
        for member in lower:
            (self.root / path / f"lower_{member}").symlink_to(f"../{member}")
        if adapter:
            self.write(f"{path}/device/infiniband/{adapter}")
