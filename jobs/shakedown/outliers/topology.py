"""Which switch or block each node is on, from Slurm's topology.conf or `scontrol show topology`."""

import re
from pathlib import Path

from shakedown.core import hostlist
from shakedown.core.errors import InputError
from shakedown.outliers.sitefile import statements

_KEYS = {"switchname", "nodes", "switches", "linkspeed", "level", "blockname", "blockindex", "blocksize"}
_WITHOUT_NODES = {"blocksizes", "aggregatedblock"}  # Lines of a block topology that say how blocks combine.
_EXAMPLE = "write it like SwitchName=leaf1 Nodes=n[001-032], or BlockName=rack1 Nodes=n[001-032]"


def read(path: Path) -> dict[str, str]:
    switches: dict[str, str] = {}
    for place, text in statements(path):
        words = [word.partition("=") for word in re.sub(r" ?= ?", "=", " ".join(text.split())).split()]
        fields = {key.lower(): value.strip('"') for key, _, value in words}
        if fields.keys() & _WITHOUT_NODES:
            continue
        if (
            not (name := fields.get("switchname") or fields.get("blockname"))
            or fields.keys() - _KEYS
            or len(fields) < len(words)
        ):
            raise InputError(f"{place}: '{text[:80]}' is neither a tree's switch nor a block; {_EXAMPLE}")
        if not fields.keys() & {"nodes", "switches", "blockname"}:  # A block may be empty.
            raise InputError(f"{place}: has neither Nodes nor Switches; {_EXAMPLE}")
        if fields.get("switches"):  # An upper switch, for which scontrol lists all the nodes below.
            continue
        try:
            nodes = hostlist.expand(fields.get("nodes", ""))
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        for node in nodes:
            if switches.setdefault(node, name) != name:
                raise InputError(
                    f"{place}: {node} is on {switches[node]} already; keep one switch for each node"
                )
    if not switches:
        raise InputError(f"{path}: puts no node on a switch; {_EXAMPLE}")
    return switches
