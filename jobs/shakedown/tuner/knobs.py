"""Translate a tuning profile's setting into this node's controls and their values, without changing any."""

from __future__ import annotations

import math
import os
import posixpath
import re
from collections.abc import Callable
from typing import NamedTuple

from shakedown.core import hostlist
from shakedown.tuner import controls, vocabulary
from shakedown.tuner.controls import Control
from shakedown.tuner.host import Host, TunerRefusal, Unsupported
from shakedown.tuner.protected_interfaces import ProtectedInterfaces

CPU = "/sys/devices/system/cpu"
THP = "/sys/kernel/mm/transparent_hugepage"
_SYSCTLS = {
    "numa_balancing": "kernel.numa_balancing",
    "zone_reclaim": "vm.zone_reclaim_mode",
    "huge_pages": "vm.nr_hugepages",
}
# Setting one of a pair zeroes the other.
_PAIRS = (
    ("dirty_bytes", "dirty_ratio"),
    ("dirty_background_bytes", "dirty_background_ratio"),
    ("overcommit_kbytes", "overcommit_ratio"),
)
# Interrupt vectors per x86 CPU: the most that devices can have, and a safe number, since drivers reserve some.
_MOST_VECTORS, _SAFE_VECTORS = 200, 150


class ControlChange(NamedTuple):
    control: Control
    value: str | None  # None if it is only saved, since the kernel may change it along with another.


def _file(path: str, value: str | None) -> ControlChange:
    return ControlChange(Control("file", path), value)


class Resolver:
    def __init__(self, host: Host, protected: ProtectedInterfaces) -> None:
        self._host, self._protected = host, protected

    def changes(self, name: str, value: str) -> list[ControlChange]:
        family, subject = vocabulary.split(name)
        if family in _SYSCTLS:
            family, subject = "sysctl", _SYSCTLS[family]
        resolve: Callable[..., list[ControlChange]] = getattr(self, f"_{family}")
        found = resolve(subject, value) if subject else resolve(value)
        for control, wanted in found:
            if wanted is not None:
                self._require(control)
        return found

    def _require(self, control: Control) -> None:
        if control.place.startswith("/"):
            if not self._host.path(control.place).is_file():
                raise Unsupported(f"there is no {control}")
            if not self._host.is_writable(control.place):
                raise Unsupported(f"{control} is read-only")
        if control.kind != "trigger":
            try:
                controls.read(self._host, control)
            except OSError as error:
                raise Unsupported(f"{control} can't be read: {controls.explain(error)}") from None

    def _online(self) -> list[int]:
        return hostlist.expand_cpus(self._host.read_or_empty(f"{CPU}/online"))

    def _policies(self, holding: str) -> list[str]:
        """The directories of the online CPUs' frequency policies that have this file."""
        found = map(posixpath.dirname, self._host.glob(f"{CPU}/cpufreq/policy*/{holding}"))
        return [policy for policy in found if self._host.read_or_empty(f"{policy}/affected_cpus")]

    def _choose(self, file: str, choices: str, value: str) -> list[ControlChange]:
        policies = self._policies(file)
        if not policies:
            raise Unsupported(f"the CPUs have no {file}")
        for policy in policies:
            if value not in (offered := self._host.read_or_empty(f"{policy}/{choices}").split()):
                raise Unsupported(f"the frequency driver offers only {', '.join(offered)}")
        return [_file(f"{policy}/{file}", value) for policy in policies]

    def _governor(self, value: str) -> list[ControlChange]:
        file = "energy_performance_preference"
        kept = [_file(f"{policy}/{file}", None) for policy in self._policies(file)]
        return self._choose("scaling_governor", "scaling_available_governors", value) + kept

    def _energy_preference(self, value: str) -> list[ControlChange]:
        return self._choose(
            "energy_performance_preference", "energy_performance_available_preferences", value
        )

    def _turbo(self, value: str) -> list[ControlChange]:
        if self._host.path(f"{CPU}/intel_pstate/no_turbo").exists():
            # The firmware's switch takes the flag away, and the driver then refuses to turn turbo on.
            flags = re.search(r"^flags\s*:(.*)", self._host.read_or_empty("/proc/cpuinfo"), re.MULTILINE)
            is_off = self._host.read_or_empty(f"{CPU}/intel_pstate/no_turbo") == "1"
            if value == "on" and is_off and flags and "ida" not in flags[1].split():
                raise Unsupported("the firmware has disabled turbo")
            return [_file(f"{CPU}/intel_pstate/no_turbo", "0" if value == "on" else "1")]
        # The global switch comes first: while it is off, a policy's own refuses to go on.
        switches = self._host.glob(f"{CPU}/cpufreq/boost") + [f"{p}/boost" for p in self._policies("boost")]
        if not switches:
            raise Unsupported("the frequency driver has no switch for turbo")
        return [_file(switch, "1" if value == "on" else "0") for switch in switches]

    def _smt(self, value: str) -> list[ControlChange]:
        state = self._host.read_or_empty(f"{CPU}/smt/control")
        if state not in ("on", "off"):
            raise Unsupported(f"SMT control is {state or 'missing'}")
        for mount in self._host.read_or_empty("/proc/mounts").splitlines():
            options = mount.split()[3].split(",")
            if mount.split()[2] == "cgroup" and "cpuset" in options and "cpuset_v2_mode" not in options:
                raise TunerRefusal(
                    "cgroup v1 doesn't give Slurm's cpusets their CPUs back; switch SMT only with v2"
                )
        # An interrupt whose CPUs all go offline is given to every CPU, and stays so. irqbalance would fix that.
        kept = (
            []
            if self._has_irqbalance()
            else [ControlChange(Control("irq", name), None) for name in self._interrupts()]
        )
        return [*kept, _file(f"{CPU}/smt/control", value)]

    def _cstate_limit_us(self, value: str) -> list[ControlChange]:
        """Disable each slow idle state, since /dev/cpu_dma_latency holds only while a process keeps it open."""
        found = [name for cpu in self._online() for name in self._host.glob(f"{CPU}/cpu{cpu}/cpuidle/state*")]
        if not found:
            raise Unsupported("the CPUs have no idle states")
        slow = [state for state in found if int(self._host.read(f"{state}/latency")) > int(value)]
        if not slow:
            raise Unsupported(f"no idle state takes over {value} us to leave")
        return [_file(f"{state}/disable", "1") for state in slow]

    def _thp(self, value: str) -> list[ControlChange]:
        """A size's own setting overrides the general one, so sizes in use are made to inherit."""
        usual = f"-{int(self._host.read_or_empty(f'{THP}/hpage_pmd_size') or 0) // 1024}kB/"
        sizes = [
            _file(name, "inherit")
            for name in self._host.glob(f"{THP}/hugepages-*kB/enabled")
            if usual in name or "[never]" not in self._host.read_or_empty(name)
        ]
        return [_file(f"{THP}/enabled", value), *sizes]

    def _thp_defrag(self, value: str) -> list[ControlChange]:
        return [_file(f"{THP}/defrag", value)]

    def _sysctl(self, name: str, value: str) -> list[ControlChange]:
        path = name if "/" in name else name.replace(".", "/")
        if scoped := re.match(r"net/\w+/(?:conf|neigh)/([^/]+)/", path):
            if scoped[1] in ("all", "default"):
                raise TunerRefusal("it would reach the interface that carries Slurm; name one interface")
            self._protected.refuse_if_protected(scoped[1])
        others = [other for pair in _PAIRS if path.removeprefix("vm/") in pair for other in pair]
        kept = [_file(f"/proc/sys/vm/{other}", None) for other in others]
        if f"/proc/sys/{path}" in controls.WATCHDOGS:  # Last, so that it is restored first.
            kept.append(ControlChange(Control("watchdogs"), None))
        return [_file(f"/proc/sys/{path}", value), *kept]

    def _interface(self, name: str, program: str) -> None:
        if not self._host.path(f"/sys/class/net/{name}").exists():
            raise Unsupported(f"there is no interface {name}")
        self._protected.refuse_if_protected(name)
        if not self._host.has(program):
            raise Unsupported(f"{program} is not installed")

    def _mtu(self, interface: str, value: str) -> list[ControlChange]:
        self._interface(interface, "ip")
        # A VLAN shrinks with the interface under it, and doesn't grow back.
        uppers = [
            name.rpartition("/upper_")[2] for name in self._host.glob(f"/sys/class/net/{interface}/upper_*")
        ]
        return [
            ControlChange(Control("mtu", interface), value),
            *(ControlChange(Control("mtu", u), None) for u in uppers),
        ]

    def _coalesce(self, subject: str, value: str) -> list[ControlChange]:
        interface, _, parameter = subject.rpartition(".")
        self._interface(interface, "ethtool")
        return [ControlChange(Control("coalesce", interface, parameter), value)]

    def _interrupts(self) -> list[str]:
        return list(filter(self._host.is_writable, self._host.glob("/proc/irq/*/smp_affinity_list")))

    def _has_irqbalance(self) -> bool:
        return any(
            self._host.read_or_empty(name) == "irqbalance" for name in self._host.glob("/proc/[0-9]*/comm")
        )

    def _interrupt_cpus(self, value: str, movable: list[str]) -> str:
        """NVMe's queues are left out of the count, since the kernel keeps each on its own CPU."""
        count = sum(not self._host.glob(f"{posixpath.dirname(name)}/nvme*q[1-9]*") for name in movable)
        count *= os.uname().machine == "x86_64"
        online = self._online()
        if value == "fewest":
            return hostlist.fold_cpus(online[: max(math.ceil(count / _SAFE_VECTORS), 1)])
        cpus = hostlist.expand_cpus(value)
        if missing := set(cpus) - set(online):
            raise Unsupported(f"CPU {hostlist.fold_cpus(missing)} is not online")
        if count > _MOST_VECTORS * len(cpus):
            raise Unsupported(
                f"{count} interrupts don't fit on CPU {value}, since each takes about {_MOST_VECTORS}; "
                "name more CPUs, or say `fewest`"
            )
        return value

    def _irq_affinity(self, value: str) -> list[ControlChange]:
        movable = self._interrupts()
        spared = self._protected.interrupts() if movable else set()
        movable = [name for name in movable if name.split("/")[3] not in spared]
        cpus = self._interrupt_cpus(value, movable)
        moves = [ControlChange(Control("irq", name), cpus) for name in movable]
        if not moves:
            raise Unsupported("no interrupt can be moved")
        if not self._has_irqbalance():
            return moves
        balancer = Control("service", "irqbalance")
        if not self._host.has("systemctl") or controls.read(self._host, balancer) != "active":
            raise TunerRefusal(
                "irqbalance would move the interrupts back, and is no systemd service; stop it"
            )
        return [ControlChange(balancer, "inactive"), *moves]

    def _tuned(self, value: str) -> list[ControlChange]:
        places = [f"{base}/tuned{sub}" for base in ("/etc", "/usr/lib") for sub in ("", "/profiles")]
        if not any(self._host.path(f"{place}/{value}/tuned.conf").exists() for place in places):
            raise Unsupported(f"tuned has no profile {value}")
        return [ControlChange(Control("tuned-mode"), None), ControlChange(Control("tuned"), value)]

    def _drop_caches(self, value: str) -> list[ControlChange]:
        return [ControlChange(Control("trigger", "/proc/sys/vm/drop_caches"), "3")]
