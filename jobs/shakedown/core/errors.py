"""The one error that users are meant to see."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from shakedown.core.formatting import series

WHEN_UNWRITABLE = "make room there, or choose another place"


class InputError(Exception):
    """Bad input or set-up (exit status 2). The message names the place, the fault and the fix."""


def read_bounded(path: Path, most_mib: int, if_larger: str) -> bytes:
    """A file that a user named. `if_larger` is the fix for one that is over the limit."""
    try:
        with path.open("rb") as file:
            data = file.read((most_mib << 20) + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None
    if len(data) > most_mib << 20:
        raise InputError(f"{path}: is larger than {most_mib} MiB; {if_larger}")
    return data


def match_name(text: str, known: Collection[str]) -> str | None:
    """The known name that a user means, whatever its letter case."""
    return (
        text
        if text in known
        else next((name for name in known if name.lower() == text.strip().lower()), None)
    )


def suggest(name: str, known: Iterable[str], shown: int = 12) -> str:
    """A clause for an error about `name`: the nearest known name, or else the choices."""
    by_folded = {choice.casefold(): choice for choice in sorted(known)}
    near = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    if near:
        return f"did you mean '{by_folded[near[0]]}'?"
    choices = list(by_folded.values())
    if not choices:
        return "there are none to choose from"
    return "choose from " + series(choices, shown, last=", ")


def suggest_item(name: str, known: Collection[str]) -> str:
    """As `suggest`, for an item of a YAML list, which may be several whose brackets were left out."""
    parts = re.split(r"[,;\s]+", name.strip())
    if len(parts) > 1 and match_name(parts[0], known):
        return f"write a list as [{', '.join(parts)}]"
    return suggest(name, known)
