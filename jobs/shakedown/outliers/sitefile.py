"""The small text files that a site writes: one statement per line, with # comments."""

from collections.abc import Iterator
from pathlib import Path

from shakedown import textfile

_MOST_MIB = 16


def statements(path: Path) -> Iterator[tuple[str, str]]:
    """Each statement, after its file and line. A backslash at the end of a line continues it."""
    content = textfile.read(path, _MOST_MIB, "check that it is the file you meant")
    begun = ""
    for number, line in enumerate([*content.split("\n"), ""], 1):
        text = begun + line.partition("#")[0].strip()
        begun = text[:-1] if text.endswith("\\") else ""
        if text and not begun:
            yield f"{path}:{number}", text
