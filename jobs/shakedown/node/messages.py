"""Messages from every node through one srun's standard output, so that they need no port and no file.

srun keeps a line whole only up to about a kilobyte, so a message goes in pieces that name their sender.
"""

from __future__ import annotations

import base64
import json
import os
import sys
import zlib
from collections import defaultdict
from typing import Any

_MARK = "@wire"
_PIECE = 800
_FEW = 64


def node_name() -> str:
    return os.environ.get("SLURMD_NODENAME") or os.uname().nodename.partition(".")[0]


def send(message: object) -> None:
    text = base64.b64encode(zlib.compress(json.dumps(message).encode())).decode() + "."
    for start in range(0, len(text), _PIECE):
        sys.stdout.write(f"{_MARK} {node_name()} {text[start : start + _PIECE]}\n")
        sys.stdout.flush()


def _sharing(new: Any, usual: Any) -> Any:
    """`new`, made of `usual`'s keys and equal parts where it can be."""
    if new == usual:
        return usual
    if not (isinstance(new, dict) and isinstance(usual, dict) and list(new) == list(usual)):
        return new
    if {dict, list}.isdisjoint(map(type, new.values())):
        return dict(zip(usual, new.values()))
    return dict(zip(usual, map(_sharing, new.values(), usual.values())))


class Receiver:
    """Thousands of nodes say much the same, so their messages share keys and equal parts. Treat them as read-only."""

    def __init__(self) -> None:
        self._usual: Any = None
        self._pieces: dict[str, list[str]] = defaultdict(list)
        self.messages: dict[str, Any] = {}  # The latest from each node.
        self.noise: list[str] = []

    def take(self, line: str) -> None:
        words = line.split()
        if len(words) != 3 or words[0] != _MARK:
            self.noise = [*self.noise[-20:], line.strip()]
            return
        self._pieces[words[1]].append(words[2])
        if words[2].endswith("."):
            text = "".join(self._pieces.pop(words[1]))[:-1]
            message = json.loads(zlib.decompress(base64.b64decode(text)))
            if len(self.messages) >= _FEW:
                message = self._usual = _sharing(message, self._usual)
            self.messages[words[1]] = message
