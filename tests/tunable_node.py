"""A node for the tuner to tune: a /sys and /proc tree that answers writes as a kernel does, and its commands.

Four CPUs, of which 2 and 3 are the second threads. eth0 reaches Slurm, bond0 (eth1, eth2) reaches storage.
"""

import dataclasses
import errno
import json
import os
import re
import shutil

from shakedown.tuner.__main__ import answer
from shakedown.tuner.host import Config, Host

CPU = "/sys/devices/system/cpu"
THP = "/sys/kernel/mm/transparent_hugepage"
NET = "/sys/class/net"
EPILOG = "/opt/tune/epilog"
UID = 1000
OWN_JOB = f"41|{UID}|RUNNING|NO|batch|(null)|N/A"
ROUTES = {"10.0.0.": "eth0", "10.1.0.": "bond0", "10.3.0.": "eth3"}
SYSCTLS = {
    "kernel/numa_balancing": 1,
    "kernel/watchdog": 1,
    "kernel/soft_watchdog": 1,
    "kernel/nmi_watchdog": 0,
    "kernel/random/boot_id": "first",
    "kernel/osrelease": "5.14.0",
    "vm/zone_reclaim_mode": 0,
    "vm/nr_hugepages": 0,
    "vm/stat_interval": 1,
    "vm/compaction_proactiveness": 20,
    "vm/dirty_bytes": 0,
    "vm/dirty_ratio": 20,
    "vm/drop_caches": "",
    "net/core/busy_poll": 0,
    "net/core/busy_read": 0,
    "net/ipv4/tcp_rmem": "4096\t131072\t6291456",
    "net/ipv4/conf/eth0/rp_filter": 1,
    "net/ipv4/conf/eth3/rp_filter": 1,
}


class Killed(BaseException):
    """SIGKILL: nothing more of the tuner runs."""


class TunableNode(Host):
    def __init__(self, root, **config):
        config = {"profiles": {}, "allow_disruptive": True, "node": "n1"} | config
        super().__init__(Config("/opt/tune", **config), root)
        self.jobs = [OWN_JOB]
        self.shown = {
            "config": f"Epilog    = {EPILOG}\nEpilogSlurmctld = (null)\nSlurmctldHost[0] = head(10.0.0.1)\n"
            "SlurmdUser = root(0)\nSLURM_VERSION = 22.05.8\nClusterName = c\n",
            "node": "NodeName=n1 CPUAlloc=4 CPUEfctv=4 CPUTot=4\n   NodeAddr=10.0.0.11 NodeHostName=n1\n",
            "partition": "PartitionName=batch\n   OverSubscribe=NO\n   PreemptMode=OFF\n",
        }
        self.programs = {"ip", "ethtool", "systemctl"}
        self.commands, self.writes, self.refused = [], [], {}
        self.before_write = lambda name: None
        self.wanted = {"watchdog": "1", "soft_watchdog": "1"}  # What the kernel keeps behind those two files.
        self._build()

    def _build(self):
        self.put("/etc/slurm/slurm.conf", f"ClusterName=c\nEpilog={EPILOG}")
        self.put(EPILOG, "#!/bin/sh", 0o755)
        self.put("/proc/mounts", "s:/home /home nfs4 rw,clientaddr=10.3.0.11,addr=10.1.0.2 0 0")
        for name, value in SYSCTLS.items():
            self.put(f"/proc/sys/{name}", value)
        for name, value in {"online": "0-3", "smt/control": "on", "intel_pstate/no_turbo": 0}.items():
            self.put(f"{CPU}/{name}", value)
        for cpu in range(4):
            policy = f"{CPU}/cpufreq/policy{cpu}"
            self.put(f"{policy}/affected_cpus", cpu)
            self.put(f"{policy}/scaling_governor", "powersave")
            self.put(f"{policy}/scaling_available_governors", "performance powersave")
            self.put(f"{policy}/energy_performance_preference", "balance_power")
            self.put(f"{policy}/energy_performance_available_preferences", "performance balance_power power")
            for state, latency in enumerate((0, 2, 170)):
                self.put(f"{CPU}/cpu{cpu}/cpuidle/state{state}/latency", latency)
                self.put(f"{CPU}/cpu{cpu}/cpuidle/state{state}/disable", 0)
        self.put(f"{THP}/enabled", "always [madvise] never")
        self.put(f"{THP}/defrag", "always defer defer+madvise [madvise] never")
        self.put(f"{THP}/hpage_pmd_size", 2 << 20)
        self.put(f"{THP}/hugepages-2048kB/enabled", "always [inherit] madvise never")
        self.put(f"{THP}/hugepages-64kB/enabled", "always inherit madvise [never]")
        for irq, name in enumerate(("eth0", "eth1", "eth2", "eth3"), 30):
            self.put(f"{NET}/{name}/device/msi_irqs/{irq}", "msix")
        for irq in (0, 30, 31, 32, 33, 50):
            self.put(f"/proc/irq/{irq}/smp_affinity_list", "0-3")
        self.refused["/proc/irq/0/smp_affinity_list"] = errno.EIO  # The timer's.
        for name in ("eth0", "eth1", "eth2", "eth3", "bond0", "bond0.7"):
            self.put(f"{NET}/{name}/mtu", 1500)
        for link in ("bond0/lower_eth1", "bond0/lower_eth2", "bond0.7/lower_bond0"):
            self.put(f"{NET}/{link}", "")
        # What commands keep elsewhere.
        self.put("/sys/kept/adaptive-rx", "on")
        self.put("/sys/kept/rx-usecs", 8)
        self.put("/sys/kept/irqbalance", "active")
        self.put("/sys/kept/tuned", "balanced")
        self.put("/proc/700/comm", "irqbalance")
        self.put("/etc/tuned/profile_mode", "auto")
        self.put("/usr/lib/tuned/hpc-compute/tuned.conf", "")

    def put(self, name, value, mode=0o644):
        self.path(name).parent.mkdir(parents=True, exist_ok=True)
        self.path(name).write_text(f"{value}\n")
        self.path(name).chmod(mode)

    def remove(self, name):
        shutil.rmtree(self.path(name)) if self.path(name).is_dir() else self.path(name).unlink()

    def configure(self, **changes):
        self.config = dataclasses.replace(self.config, **changes)

    def snapshot(self):
        """Every file but the tuner's lock and the trigger that has no value."""
        files = (path for path in self.root.rglob("*") if path.is_file())
        return {
            f"/{path.relative_to(self.root)}": " ".join(path.read_text().split())
            for path in files
            if path.name not in ("lock", "drop_caches")
        }

    def ask(self, *words, uid=UID, **env):
        return answer(self, list(words), {"SUDO_UID": str(uid), **env})

    def apply(self, settings, optional=()):
        self.configure(profiles={"own": {"settings": settings, "optional": list(optional)}})
        return self.ask("apply", "own")

    def epilog(self, job="41"):
        return answer(self, ["epilog"], {"SLURM_JOB_ID": job})

    def _require_online(self, name):
        policy = re.search(r"policy(\d)/(?!affected)", name)
        if policy and not self.path(f"{CPU}/cpufreq/policy{policy[1]}/affected_cpus").read_text().strip():
            raise OSError(errno.EBUSY, "Device or resource busy")

    def read(self, name):
        self._require_online(name)
        value = super().read(name)
        if (
            file := name.rpartition("/")[2]
        ) in self.wanted:  # Linux 6.1 takes what it shows for what is wanted.
            self.wanted[file] = value
        return value

    def _write_watchdog(self, file, value):
        if file == "nmi_watchdog":
            raise OSError(errno.EOPNOTSUPP, "Operation not supported")
        self.wanted[file] = value
        for shown in self.wanted:
            self.put(f"/proc/sys/kernel/{shown}", min(self.wanted.values()))

    def _note(self, name):
        self.before_write(name)
        if name in self.refused:
            raise OSError(self.refused[name], os.strerror(self.refused[name]))
        self.writes.append(name)

    def write(self, name, value):
        self._note(name)
        directory, _, file = name.rpartition("/")
        if file.endswith("watchdog"):
            return self._write_watchdog(file, value)
        before = self.read(name)
        if name.startswith(THP):
            choices = re.sub(r"[\[\]]", "", before).split()
            value = " ".join(f"[{choice}]" if choice == value else choice for choice in choices)
        elif file == "scaling_governor" and value == "performance":
            self.put(f"{directory}/energy_performance_preference", "performance")
        elif file == "energy_performance_preference":
            if self.read(f"{directory}/scaling_governor") == "performance":
                raise OSError(errno.EBUSY, "Device or resource busy")
        elif file == "nr_hugepages":
            value = min(int(value), 100)
        elif file in ("dirty_bytes", "dirty_ratio"):
            if (file, value) == ("dirty_bytes", "0"):
                raise OSError(errno.EINVAL, "Invalid argument")
            self.put(f"{directory}/{'dirty_ratio' if file == 'dirty_bytes' else 'dirty_bytes'}", 0)
        elif name == f"{CPU}/smt/control":
            self.put(f"{CPU}/online", "0-3" if value == "on" else "0-1")
            for irq in self.glob("/proc/irq/*/smp_affinity_list"):
                if value == "off" and self.read(irq) in ("2", "3"):
                    self.put(irq, "0-3")
            for cpu in (2, 3):
                self.put(f"{CPU}/cpufreq/policy{cpu}/affected_cpus", cpu if value == "on" else "")
        return super().write(name, str(value))

    def addresses(self, name):
        return [name]

    def has(self, program):
        return program in self.programs

    def _set(self, name, value):
        self._note(name)
        self.put(name, value)

    def run(self, *words):
        self.commands.append(" ".join(words))
        match words:
            case ("squeue", *_):
                return "".join(f"{job}\n" for job in self.jobs)
            case ("scontrol", "show", what) | ("scontrol", "--all", "show", what, _):
                return self.shown[what]
            case ("ip", "-json", "address"):
                return json.dumps([{"ifname": "eth0", "addr_info": [{"local": "10.0.0.11"}]}])
            case ("ip", "-json", "route", "get", address):
                return json.dumps([{"dev": ROUTES[address[:7]]}])
            case ("ip", "link", "set", "dev", name, "mtu", value):
                self._set(f"{NET}/{name}/mtu", value)
            case ("ethtool", "--show-coalesce", name):
                adaptive, usecs = self.read("/sys/kept/adaptive-rx"), self.read("/sys/kept/rx-usecs")
                head = f"Coalesce parameters for {name}:\nAdaptive RX: {adaptive}  TX: n/a\n"
                return f"{head}\nrx-usecs:\t{usecs}\nrx-frames:\tn/a\n"
            case ("ethtool", "--coalesce", _, parameter, value):
                self._set(f"/sys/kept/{parameter}", value)
            case ("systemctl", "show", *_):
                return self.read("/sys/kept/irqbalance")
            case ("systemctl", verb, "irqbalance"):
                self._set("/sys/kept/irqbalance", "active" if verb == "start" else "inactive")
            case ("tuned-adm", "active"):
                return f"Current active profile: {self.read('/sys/kept/tuned')}\n"
            case ("tuned-adm", "profile", name):
                self._set("/sys/kept/tuned", name)
                self.put("/etc/tuned/profile_mode", "manual")
                self.put("/proc/sys/vm/zone_reclaim_mode", int(name == "hpc-compute"))
            case ("tuned-adm", "auto_profile"):
                self.put("/etc/tuned/profile_mode", "auto")
            case _:
                assert words[0] in ("sync", "grubby", "update-grub", "/site/boot") or words[1] == "update"
        return ""
