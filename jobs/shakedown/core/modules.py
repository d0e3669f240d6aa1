"""Environment modules (Lmod or Tcl), as the variables that they set."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Mapping, Sequence

from shakedown.core.errors import InputError

_SCRIPT = """
for init in /etc/profile.d/{modules,lmod,z00_lmod}.sh; do
    type module > /dev/null 2>&1 || { [ -r "$init" ] && . "$init"; }
done >&2
printf '\\0BEFORE\\0'; env -0; printf '\\0AFTER\\0'
for name; do
    case $name in /*) module use "${name%/*/*}"; name=${name#"${name%/*/*}/"} ;; esac
    module load "$name" >&2 && module is-loaded "$name" || exit 3
done
env -0
"""
_BOOKKEEPING = re.compile(r"_|LMOD_|MODULE|LOADEDMODULES|BASH_FUNC_|MANPATH|SHLVL|OLDPWD|\w+_modshare$")
_SECRET = re.compile(r"TOKEN|SECRET|PASSW|CREDENTIAL|AUTH|_KEY$|_KEY_", re.IGNORECASE)


def is_secret(variable: str) -> bool:
    return bool(_SECRET.search(variable))


def over(loaded: Mapping[str, str], inherited: Mapping[str, str]) -> dict[str, str]:
    """What `load` gave, ready to set: a search path's directories go before those that it already has."""
    return {
        name: ":".join(filter(None, [value, inherited.get(name)])) if name.endswith("PATH") else value
        for name, value in loaded.items()
    }


def _variables(listing: str) -> dict[str, str]:
    return dict(entry.split("=", 1) for entry in listing.split("\0") if "=" in entry)


def load(names: Sequence[str]) -> dict[str, str]:
    """What loading `names` changes. Of a search path, that is only the directories that they add.

    A name may be the full path of a module file, /DIRECTORY/NAME/VERSION.
    """
    if not names:
        return {}
    done = subprocess.run(
        ["bash", "-lc", _SCRIPT, "bash", *names],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if done.returncode:
        raise InputError(
            f"can't load the modules {', '.join(names)} on {os.uname().nodename}: "
            f"{' '.join(done.stderr.split())[-300:]}; see `module avail` there"
        )
    before, after = map(_variables, done.stdout.partition("\0BEFORE\0")[2].split("\0AFTER\0"))
    changed = {}
    for name, value in after.items():
        if value != before.get(name) and not _BOOKKEEPING.match(name) and not is_secret(name):
            old = before.get(name, "").split(":") if name.endswith("PATH") else []
            changed[name] = ":".join(part for part in value.split(":") if part not in old)
    return changed
