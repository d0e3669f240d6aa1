"""The tuner's settings in the words of tuned, which keeps them across reboots.

It uses only what tuned 2.20 has. A setting for which that has no equal is named, and never approximated.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from shakedown.core.model.site import DeviceDict
from shakedown.tuner import vocabulary
from shakedown.tuner.knobs import CPU, THP

# The knobs that are one option of a plugin, with the same value.
_OPTIONS = {
    "tuned": ("main", "include"),
    "smt": ("sysfs", f"{CPU}/smt/control"),
    "governor": ("cpu", "governor"),
    "energy_preference": ("cpu", "energy_performance_preference"),
    "cstate_limit_us": ("cpu", "force_latency"),
    "thp": ("vm", "transparent_hugepages"),
    "thp_defrag": ("vm", "transparent_hugepage.defrag"),
    "numa_balancing": ("sysctl", "kernel.numa_balancing"),
    "zone_reclaim": ("sysctl", "vm.zone_reclaim_mode"),
    "huge_pages": ("sysctl", "vm.nr_hugepages"),
}
_NO_EQUAL = {
    "irq_affinity": (
        "the runs had irqbalance stopped, and spared the interrupts of the interfaces that carry Slurm and storage; "
        "tuned can't tell those apart"
    ),
    "drop_caches": "it is done once before each run, and is no lasting setting; Slurm's prolog can do it",
}
_PLAIN = re.compile(r"[\w .,:=/+-]+", re.ASCII)  # tuned reads # as a comment, and runs what is in ${...}.
_NO_LIMIT_US = "2000000000"  # The kernel's own limit on wake-up latency, when nobody sets one.


@dataclass
class TunedProfile:
    sections: dict[str, dict[str, str]] = field(default_factory=dict)
    left: dict[str, str] = field(default_factory=dict)  # Each setting that it lacks, and why.

    def set(self, section: str, option: str, value: str) -> None:
        self.sections.setdefault(section, {})[option] = value

    def lines(self, summary: str) -> Iterator[str]:
        main = {"summary": summary, **self.sections.get("main", {})}
        for section, options in ({"main": main} | self.sections | {"main": main}).items():
            yield from [""] * (section != "main")
            yield f"[{section}]"
            for option, value in options.items():
                if option == "latency_low":
                    yield "# No limit on idle states. Without these two, tuned may set one that follows the load."
                yield f"{option}={value}"


def _turbo(profile: TunedProfile, is_on: bool) -> None:
    """A node has intel_pstate's switch or cpufreq's, and tuned passes over a file that is not there."""
    profile.set("sysfs", f"{CPU}/intel_pstate/no_turbo", str(int(not is_on)))
    for switch in ("boost", "policy*/boost"):
        profile.set("sysfs", f"{CPU}/cpufreq/{switch}", str(int(is_on)))


def _interface(profile: TunedProfile, family: str, subject: str, value: str, stacked: Sequence[str]) -> str:
    interface, _, parameter = subject.rpartition(".") if family == "coalesce" else (subject, "", "")
    if interface in stacked:
        return "tuned passes over bonds and VLANs; set it in the network's own configuration"
    # Dynamic tuning would lower the speed of an idle link.
    unit = {"type": "net", "devices": interface, "dynamic": "false"}
    options = profile.sections.setdefault(f"net_{interface}", unit)
    options[family] = " ".join(filter(None, [options.get(family), parameter, value]))
    return ""


def _add(profile: TunedProfile, knob: str, value: str, cmdline: str, stacked: Sequence[str]) -> str:
    """Why tuned can't have it, or nothing."""
    family, subject = vocabulary.split(knob)
    if family in _NO_EQUAL:
        return _NO_EQUAL[family]
    if not _PLAIN.fullmatch(value):
        return "tuned would not take the value as plain text"
    if family in ("mtu", "coalesce"):
        return _interface(profile, family, subject, value, stacked)
    if family == "sysctl":
        if "/" in subject and "." in subject:
            return "tuned's releases differ in how they read a dot within a name; put it in /etc/sysctl.d"
        profile.set("sysctl", subject.replace("/", "."), value)
    elif family == "turbo":
        _turbo(profile, value == "on")
    elif family == "thp" and "transparent_hugepage=" in cmdline:  # The plugin vm would leave it alone.
        profile.set("sysfs", f"{THP}/enabled", value)
    elif family in _OPTIONS:
        profile.set(*_OPTIONS[family], value)
    else:
        return "this release of Shakedown doesn't know the setting"
    return ""


def translate(
    knobs: Mapping[str, str], arguments: Sequence[str], cmdline: str, devices: Sequence[DeviceDict]
) -> TunedProfile:
    """`arguments` are for the kernel. `cmdline` and `devices` are those that the nodes had."""
    profile = TunedProfile()
    stacked = [each["name"] for each in devices if each["kind"] == "ethernet" and each["under"]]
    for knob, value in knobs.items():
        if why := _add(profile, knob, value, cmdline, stacked):
            profile.left[f"{knob}={value}"] = why
    if "cpu" in profile.sections and "force_latency" not in profile.sections["cpu"]:
        profile.sections["cpu"] |= {"latency_low": _NO_LIMIT_US, "latency_high": _NO_LIMIT_US}
    if plain := list(filter(_PLAIN.fullmatch, arguments)):
        profile.set("bootloader", "cmdline_shakedown", "+" + " ".join(plain))
    for word in arguments:
        if word not in plain:
            profile.left[word] = "tuned would not take the kernel argument as plain text"
    return profile
