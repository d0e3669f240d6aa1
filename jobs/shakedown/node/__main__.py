"""python3 shakedown-node.pyz COMMAND ...: Shakedown's commands on the cluster."""

from __future__ import annotations

import gc
import importlib
import sys

from shakedown.core import terminal
from shakedown.core.errors import InputError

QUEUE_COMMANDS = ("submit", "status", "cancel", "resume")
# Each command's module, whose main(argv) runs it. Job scripts, playbooks and service units hold these names.
COMMANDS = {
    "block": "runner.block",
    "try": "runner.single",
    "collector": "runner.collector",
    "probe": "probe.cluster",
    "facts": "probe.compute_node",
    "trial": "probe.trial",
    "selftest": "probe.selftest",
    "exporter": "exporter.server",
    **dict.fromkeys(QUEUE_COMMANDS, "queue"),
}


def main() -> None:
    name = sys.argv[1] if len(sys.argv) > 1 else ""
    if name not in COMMANDS:
        print(f"usage: python3 {sys.argv[0]} {'|'.join(QUEUE_COMMANDS)} CAMPAIGN", file=sys.stderr)
        sys.exit(2)
    gc.set_threshold(100_000)  # The evidence of thousands of nodes has no cycles to find.
    command = importlib.import_module(f"shakedown.node.{COMMANDS[name]}").main
    try:
        sys.exit(command(sys.argv[1:] if name in QUEUE_COMMANDS else sys.argv[2:]))
    except InputError as error:
        terminal.warn(str(error))
        sys.exit(2)
