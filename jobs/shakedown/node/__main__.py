"""python3 shakedown-node.pyz COMMAND ...: each module of this package with a main(argv) is a command."""

from __future__ import annotations

import importlib
import sys

from shakedown.core.errors import InputError


def main() -> None:
    name = sys.argv[1] if len(sys.argv) > 1 else ""
    if name in ("submit", "status", "cancel", "resume"):
        name, arguments = "queue", sys.argv[1:]
    else:
        arguments = sys.argv[2:]
    try:
        command = importlib.import_module(f"shakedown.node.{name}").main
    except (ImportError, AttributeError):
        print(f"usage: python3 {sys.argv[0]} submit|status|cancel|resume CAMPAIGN", file=sys.stderr)
        sys.exit(2)
    try:
        sys.exit(command(arguments))
    except InputError as error:
        print(f"shakedown: {error}", file=sys.stderr)
        sys.exit(2)
