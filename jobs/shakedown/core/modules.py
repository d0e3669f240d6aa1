"""Environment modules (Lmod or Tcl), as the variables that they set."""

from __future__ import annotations

import itertools
import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from functools import cache

from shakedown.core.errors import InputError

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
_PURGE = """
for init in /etc/profile.d/{modules,lmod,z00_lmod}.sh; do
    type module > /dev/null 2>&1 || { [ -r "$init" ] && . "$init"; }
done >&2
loaded=$LOADEDMODULES
module --force purge > /dev/null 2>&1 || module purge > /dev/null 2>&1
"""
# Search paths are emptied too, so that all that a module adds to them shows.
_LOAD = f"""{_PURGE}
PATH={SYSTEM_PATH}; unset LD_LIBRARY_PATH
printf '\\0BEFORE\\0'; env -0; printf '\\0AFTER\\0'
[ "$0" = alone ] || for name in ${{loaded//:/ }}; do module load "$name" > /dev/null 2>&1; done
for name; do
    case $name in /*) module use "${{name%/*/*}}"; name=${{name#"${{name%/*/*}}/"}} ;; esac
    module load "$name" >&2 && module is-loaded "$name" || exit 3
done
env -0
"""
_OF_A_LOGIN = re.compile(r"(HOME|USER|LOGNAME|TMPDIR)$|SLURM")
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


def _bash(arguments: Sequence[str], env: Mapping[str, str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["/bin/bash", *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        env=env,
        check=False,
    )


@cache
def _unloaded(inherited: tuple[tuple[str, str], ...]) -> dict[str, str]:
    before = dict(inherited)
    done = _bash(["-c", _PURGE + "printf '\\0AFTER\\0'; env -0"], before)
    after = _variables(done.stdout.partition("\0AFTER\0")[2]) or before
    return after | {name: value for name, value in before.items() if name.startswith("SLURM")}


def unloaded_environment() -> dict[str, str]:
    """This process's variables, less what the modules set that the submitting shell had loaded.

    Slurm may come from a module too, so its variables stay, and the old PATH is kept as a last resort.
    """
    env = dict(_unloaded(tuple(os.environ.items())) if os.environ.get("LOADEDMODULES") else os.environ)
    directories = f"{env.get('PATH', '')}:{SYSTEM_PATH}:{os.environ.get('PATH', '')}".split(":")
    return env | {"PATH": ":".join(dict.fromkeys(filter(None, directories)))}


def environment_with(loaded: Mapping[str, str]) -> dict[str, str]:
    """For a program that is to have what `load` gave, and no other module."""
    env = unloaded_environment()
    return env | over(loaded, env)


def load(names: Sequence[str]) -> dict[str, str]:
    """What loading `names` changes, whatever is loaded now. Of a search path, that is only the directories that
    they add. A name may be the full path of a module file, /DIRECTORY/NAME/VERSION.

    They are loaded alone in a fresh login. Only if that fails do they get the site's default modules, as a hierarchy
    may need; and then this process's variables, whose MODULEPATH may be the only one that finds them.
    """
    if not names:
        return {}
    login = {name: value for name, value in os.environ.items() if _OF_A_LOGIN.match(name)} | {
        "PATH": SYSTEM_PATH
    }
    complaints = []
    for env, company in itertools.product((login, dict(os.environ)), ("alone", "after-defaults")):
        done = _bash(["-lc", _LOAD, company, *names], env)
        if not done.returncode:
            break
        complaints.append(" ".join(done.stderr.split()))
    else:
        raise InputError(
            f"can't load the modules {', '.join(names)} on {os.uname().nodename}: {complaints[0][-300:]}; "
            "see `module avail` there, or give the full path of the module's file"
        )
    before, after = map(_variables, done.stdout.partition("\0BEFORE\0")[2].split("\0AFTER\0"))
    changed = {}
    for name, value in sorted(after.items()):
        if value != before.get(name) and not _BOOKKEEPING.match(name) and not is_secret(name):
            old = before.get(name, "").split(":") if name.endswith("PATH") else []
            changed[name] = ":".join(part for part in value.split(":") if part not in old)
    return changed
