"""The report sections that a study may list in `sections`.

This list is their only registry. The report draws "per-node" with report/sections/optional/per_node.py, and so on.
"""

from typing import Literal, get_args

SectionName = Literal[
    "per-node",
    "overlap",
    "protocol-switch",
    "balance",
    "messaging",
    "scaling",
    "ratios",
    "improvements",
    "interconnects",
    "energy",
    "mix",
]
SECTION_NAMES: tuple[str, ...] = get_args(SectionName)
