"""Stands in for systemctl, over the units in the directory that its first argument names.

Like systemd, it starts a unit as that was at the last daemon-reload. It runs the real program, with none of the
unit's restrictions. While the directory holds a file named `broken`, it does nothing but answer questions.
"""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

UNITS, *WORDS = sys.argv[1:]
VERB, *NAMES = [word for word in WORDS if not word.startswith("-")]


def state(kind):
    return Path(UNITS, f"{NAMES[0]}.{kind}")


def main_pid():
    pid = int(state("pid").read_text()) if state("pid").exists() else 0
    return pid if Path(f"/proc/{pid}/exe").exists() else 0


def start():
    settings = dict(re.findall(r"^(\w+)=(.*)", state("loaded").read_text(), re.M))
    words = re.findall(r'"(?:[^"\\]|\\.)*"', settings["ExecStart"].replace("%%", "%").replace("$$", "$"))
    with state("log").open("w") as log:
        process = subprocess.Popen(
            [json.loads(word) for word in words],
            env=dict([settings["Environment"].split("=")]),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    state("pid").write_text(str(process.pid))


def stop():
    if pid := main_pid():
        os.kill(pid, signal.SIGTERM)
    while main_pid():
        time.sleep(0.05)
    state("pid").unlink(missing_ok=True)


if VERB == "show" and "--value" in WORDS:
    print(main_pid())
elif VERB == "show":
    print("LoadState=" + ("loaded" if Path(UNITS, NAMES[0]).exists() else "not-found"))
    print("ActiveState=" + ("active" if main_pid() else "inactive"))
elif VERB == "is-enabled":
    print("enabled" if state("enabled").exists() else "disabled")
    sys.exit(not state("enabled").exists())
elif Path(UNITS, "broken").exists():
    sys.exit("Failed to connect to bus")
elif VERB == "daemon-reload":
    for unit in Path(UNITS).glob("*.service"):
        Path(f"{unit}.loaded").write_text(unit.read_text())
else:
    steps = {"start": [start], "stop": [stop], "restart": [stop, start]}
    for step in (steps | {"enable": [state("enabled").touch], "disable": [state("enabled").unlink]})[VERB]:
        step()
