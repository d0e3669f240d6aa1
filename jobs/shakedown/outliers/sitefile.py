"""The small text files that a site writes: a statement a line, with # comments."""

from collections.abc import Iterator
from pathlib import Path

from shakedown.core.errors import InputError
from shakedown.core.parsers.logs import decode

_MOST_BYTES = 16 << 20


def statements(path: Path) -> Iterator[tuple[str, str]]:
    """Each with its place. A backslash at the end of a line continues it."""
    with path.open("rb") as file:
        data = file.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise InputError(
            f"{path}: is larger than {_MOST_BYTES >> 20} MiB; check that it is the file you meant"
        )
    begun = ""
    for number, line in enumerate([*decode(data).split("\n"), ""], 1):
        text = begun + line.partition("#")[0].strip()
        begun = text[:-1] if text.endswith("\\") else ""
        if text and not begun:
            yield f"{path}:{number}", text
