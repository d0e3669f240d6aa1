"""Runs on a guest, as root, and prints one kind of its state as JSON: `settings`, `files` or `tree`."""

import contextlib
import glob
import hashlib
import json
import os
import re
import subprocess
import sys

# Those that count or change by themselves, and those whose reading has an effect.
RESTLESS = re.compile(
    r"/(random|pty)/|ns_last_pid|/fs/(dentry-state|file-nr|inode-nr|inode-state|aio-nr|quota/)|stat_refresh"
    r"|stable_secret|khugepaged/(full_scans|pages_collapsed)|perf_event_max_sample_rate|/sunrpc/transports"
    # Shares of the memory that was free as the kernel booted, which no profile here sets.
    r"|user_reserve_kbytes|threads-max|max_user_(marks|watches)|/sys/user/max_|/(tcp|udp)_mem$"
)
OF_THE_BOOT = ("/etc/mtab", "/run/machine-id")  # The order of the mounts, and what only a first boot has.
SETTINGS = (
    "/proc/sys/**",
    "/proc/cmdline",
    "/proc/irq/default_smp_affinity",
    "/proc/irq/*/smp_affinity_list",
    "/sys/kernel/mm/transparent_hugepage/**",
    "/sys/devices/system/node/node*/hugepages/*/nr_hugepages",
    "/sys/devices/system/cpu/[oi]*",
    "/sys/devices/system/cpu/smt/*",
    "/sys/class/net/*/mtu",
    "/sys/fs/cgroup/system.slice/slurmstepd.scope/cpuset.cpus.effective",
    "/etc/tuned/*_profile",
    "/etc/tuned/profile_mode",
    "/var/lib/shakedown-tune/saved.json",
    "/run/shakedown-tune/active.prom",
)
# All that the probe, the sampler and the tuner read.
TREE = (
    *SETTINGS,
    *(f"/proc/{name}" for name in ("cpuinfo", "meminfo", "stat", "vmstat", "mounts", "pressure/*")),
    *(f"/proc/net/{name}" for name in ("dev", "snmp", "netstat")),
    *(
        f"/sys/class/net/*/{name}"
        for name in ("type", "speed", "operstate", "dev_port", "device/../msi_irqs/*")
    ),
    *(f"/sys/class/infiniband/*/{name}" for name in ("*", "ports/*/*", "ports/*/*counters/*")),
    *(f"/sys/class/infiniband/*/ports/*/{name}/[0-3]" for name in ("gids", "gid_attrs/*")),
    "/sys/devices/system/cpu/cpu*/topology/*",
    "/sys/devices/system/node/node*/[cm][pe][um][li]*",
    "/sys/class/dmi/id/bios_version",
    "/etc/os-release",
    "/etc/shakedown/*",
    "/etc/slurm/slurm.conf",
    "/opt/shakedown-tune/epilog",
)


def output(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout


def contents(patterns):
    found = {}
    for name in sorted({name for pattern in patterns for name in glob.glob(pattern, recursive=True)}):
        with contextlib.suppress(OSError, ValueError):
            if not RESTLESS.search(name) and not re.match(r"/proc/sys/net/ipv6", name):
                with open(name) as file:
                    found[name] = file.read()
    return found


def services():
    listing = output("systemctl", "list-units", "--type=service", "--state=running", "--plain", "--no-legend")
    return {line.split()[0]: "running" for line in listing.splitlines()}


def files():
    found = {}
    for top in ("/etc", "/boot/grub/grub.cfg", "/usr/local", "/opt", "/var/lib", "/run", "/tmp"):
        whole = top in ("/etc", "/usr/local", "/boot/grub/grub.cfg")
        for name in output("find", top, "-xdev", *([] if whole else ["-maxdepth", "1"])).splitlines():
            found[name] = "there"
            if whole and os.path.isfile(name):
                with open(name, "rb") as file:
                    found[name] = hashlib.sha256(file.read()).hexdigest()
    return {name: mark for name, mark in found.items() if name not in OF_THE_BOOT}


def tree():
    return {name: [text, os.stat(name).st_mode & 0o777] for name, text in contents(TREE).items()}


KINDS = {
    "settings": lambda: contents(SETTINGS) | services(),
    "files": lambda: files() | services(),
    "tree": tree,
}
json.dump(KINDS[sys.argv[1]](), sys.stdout)
