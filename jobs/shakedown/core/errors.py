"""The one error that users are meant to see."""

from __future__ import annotations

import difflib
from collections.abc import Iterable


class InputError(Exception):
    """Bad input or set-up (exit status 2). The message names the place, the fault and the cure."""


def suggest(name: str, known: Iterable[str], shown: int = 12) -> str:
    """A clause for an error about `name`: the nearest known name, or else the choices."""
    by_folded = {choice.casefold(): choice for choice in sorted(known)}
    near = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    if near:
        return f"did you mean '{by_folded[near[0]]}'?"
    choices = list(by_folded.values())
    if not choices:
        return "there are none to choose from"
    return "choose from " + ", ".join(choices[:shown]) + (", ..." if len(choices) > shown else "")
