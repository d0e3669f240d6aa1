"""Single things that can be read and set: a kernel file, an interface's MTU, tuned's profile.

A control is plain data, so the journal can name it, and restoring works even if the tuning profile has
been uninstalled since. Failures are OSError.
"""

from __future__ import annotations

import contextlib
import re
from typing import NamedTuple

from shakedown.tuner.host import Host

_ADAPTIVE = re.compile(r"Adaptive RX: *(\S+) +TX: *(\S+)")
_TUNED_MODE = "/etc/tuned/profile_mode"
# The master switch is last. While it is off, merely reading one of the others clears it, as on Linux 6.1.
WATCHDOGS = tuple(f"/proc/sys/kernel/{name}" for name in ("nmi_watchdog", "soft_watchdog", "watchdog"))


class Control(NamedTuple):
    kind: str  # file, irq, trigger, mtu, coalesce, service, watchdogs, tuned or tuned-mode.
    place: str = ""  # A path, an interface or a service.
    detail: str = ""

    def __str__(self) -> str:
        named = () if self.place.startswith("/") else (self.kind,)
        return " ".join(filter(None, (*named, self.place, self.detail)))

    @property
    def outlives_reboot(self) -> bool:
        return self.kind in ("tuned", "tuned-mode")


def _coalescing(host: Host, interface: str) -> dict[str, str]:
    text = host.run("ethtool", "--show-coalesce", interface)
    found = dict(re.findall(r"^([a-z-]+):[ \t]*(\S+)", text, re.MULTILINE))
    if adaptive := _ADAPTIVE.search(text):
        found |= {"adaptive-rx": adaptive[1], "adaptive-tx": adaptive[2]}
    return {name: value for name, value in found.items() if value != "n/a"}


def _tuned_profile(host: Host) -> str:
    """tuned's active profile. It may be several merged profiles, or empty."""
    try:
        text = host.run("tuned-adm", "active")
    except OSError as error:
        text = str(error)  # It fails when there is none.
    if "No current active profile" in text and "not running" not in text and "Cannot talk" not in text:
        return ""
    if active := re.search(r"^Current active profile: (.+)$", text, re.MULTILINE):
        return active[1].strip()
    raise OSError(f"tuned is not running ({' '.join(text.split())})")


def _read_watchdogs(host: Host) -> str:
    if host.read(WATCHDOGS[-1]) == "0":
        return "off"
    return " ".join(host.read_or_empty(name) or "0" for name in WATCHDOGS)


def _write_watchdogs(host: Host, values: str) -> None:
    """Never reads between the writes (see WATCHDOGS). Without a PMU, any write to nmi_watchdog fails."""
    for name, value in zip(WATCHDOGS[:-1], values.split()[:-1]):
        with contextlib.suppress(OSError):
            host.write(name, value)
    host.write(WATCHDOGS[-1], "0" if values == "off" else "1")


def read(host: Host, control: Control) -> str:
    kind, place, detail = control
    if kind == "mtu":
        return host.read(f"/sys/class/net/{place}/mtu")
    if kind == "coalesce":
        if (value := _coalescing(host, place).get(detail)) is None:
            raise OSError(f"the driver of {place} has no {detail}")
        return value
    if kind == "service":
        return host.run("systemctl", "show", "--property=ActiveState", "--value", place).strip()
    if kind == "watchdogs":
        return _read_watchdogs(host)
    if kind == "tuned":
        return _tuned_profile(host)
    if kind == "tuned-mode":
        return "auto" if host.read_or_empty(_TUNED_MODE) == "auto" else "manual"
    text = " ".join(host.read(place).split())
    chosen = re.search(r"\[(\S+)\]", text)  # As in "always [madvise] never".
    return chosen[1] if chosen and place.startswith("/sys/") else text


def write(host: Host, control: Control, value: str) -> None:
    kind, place, detail = control
    if kind == "mtu":
        host.run("ip", "link", "set", "dev", place, "mtu", value)
    elif kind == "coalesce":
        host.run("ethtool", "--coalesce", place, detail, value)
    elif kind == "service":
        host.run("systemctl", "start" if value == "active" else "stop", place)
    elif kind == "watchdogs":
        _write_watchdogs(host, value)
    elif kind == "tuned":
        host.run("tuned-adm", *(["profile", *value.split()] if value else ["off"]))
    elif kind == "tuned-mode":
        host.run(
            "tuned-adm",
            *(["auto_profile"] if value == "auto" else ["profile", *_tuned_profile(host).split()]),
        )
    else:
        if kind == "trigger":
            host.run("sync")  # Dirty pages are not dropped.
        host.write(place, value)


def write_and_verify(host: Host, control: Control, value: str) -> None:
    """Set the control and read it back: the kernel can accept a write and do less, as with huge pages."""
    if read(host, control) != value:
        write(host, control, value)
        if (found := read(host, control)) != value:
            raise OSError(f"it reads {found!r}")


def explain(error: OSError) -> str:
    return error.strerror or str(error)
