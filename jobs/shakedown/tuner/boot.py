"""Levels that need a reboot, as the helper of Slurm's node_features/helpers plugin.

Slurm asks which features are active, names the one that a job wants, and then reboots the node itself.
"""

from __future__ import annotations

import re

from shakedown.core.errors import suggest
from shakedown.tuner.host import BootLevelDict, Host, TunerRefusal
from shakedown.tuner.journal import replace

GRUB_FILE = "/etc/default/grub.d/zz-shakedown.cfg"
CHOSEN = "/var/lib/shakedown-tune/boot-level"


def is_stock(level: BootLevelDict) -> bool:
    return not (level["kernel_arguments"] or level["os_release"])


def _added_arguments(host: Host) -> list[str]:
    """The kernel arguments that any boot level adds."""
    return sorted({word for level in host.config.boot_levels.values() for word in level["kernel_arguments"]})


def active(host: Host) -> list[str]:
    """The level that matches how the node really booted, whatever was asked for. Empty if none matches."""
    booted = set(host.read("/proc/cmdline").split()) & set(_added_arguments(host))
    named = re.search(r'^PRETTY_NAME="?([^"\n]*)', host.read_or_empty("/etc/os-release"), re.MULTILINE)
    system = f"{named[1] if named else ''} {host.read_or_empty('/proc/sys/kernel/osrelease')}"
    matches = {
        name: len(level["os_release"])
        for name, level in host.config.boot_levels.items()
        if set(level["kernel_arguments"]) == booted and level["os_release"] in system
    }
    return sorted(matches, key=lambda name: -matches[name])[:1]


def activate(host: Host, name: str) -> None:
    """Make the next boot use this level."""
    if name not in host.config.boot_levels:
        raise TunerRefusal(f"there is no such boot level; {suggest(name, host.config.boot_levels)}")
    level = host.config.boot_levels[name]
    wanted = " ".join(level["kernel_arguments"])
    replace(host.path(CHOSEN), name, 0o644)
    if level["command"]:
        host.run(*level["command"])
    elif host.has("grubby"):
        host.run("grubby", "--update-kernel=DEFAULT", f"--remove-args={' '.join(_added_arguments(host))}")
        if wanted:
            host.run("grubby", "--update-kernel=DEFAULT", f"--args={wanted}")
    elif host.has("update-grub"):
        if wanted:
            replace(host.path(GRUB_FILE), f'GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX {wanted}"\n', 0o644)
        else:
            host.path(GRUB_FILE).unlink(missing_ok=True)
        host.run("update-grub")
    else:
        host.path(CHOSEN).unlink()
        raise TunerRefusal("the node has neither grubby nor update-grub; give each boot level a `command`")


def reset(host: Host) -> None:
    """Make the next boot use the stock level, if another level was ever activated."""
    if host.path(CHOSEN).exists():
        for name, level in host.config.boot_levels.items():
            if is_stock(level):
                activate(host, name)
        host.path(CHOSEN).unlink()
