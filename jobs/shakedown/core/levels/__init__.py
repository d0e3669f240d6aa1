"""What a level of each factor comes to on a given site.

Sites, workloads and levels arrive as plain data, which the planner has validated and filled with defaults.
"""

from __future__ import annotations

from typing import Any

Spec = dict[str, Any]


class Unavailable(Exception):
    """The site lacks what a configuration needs. It is skipped, with this reason."""


def version_tuple(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split(".") if part.isdigit())
