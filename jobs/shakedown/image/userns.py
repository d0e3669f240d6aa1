"""python -m shakedown.image.userns COMMAND...: as root, run it in a user namespace with the same ids.

`unshare` can map more than one id only through /etc/subuid, which has no line for root on most machines.
"""

import subprocess
import sys
from pathlib import Path


def main(command: list[str]) -> int:
    wait_for_map = ["sh", "-c", 'echo; read -r _; exec "$@" >&2', "sh"]
    with subprocess.Popen(
        ["unshare", "--user", *wait_for_map, *command], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as child:
        assert child.stdout
        if child.stdout.readline():
            for ids in ("uid", "gid"):
                Path(f"/proc/{child.pid}/{ids}_map").write_text("0 0 65536")
        child.communicate(b"\n")
    return child.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
