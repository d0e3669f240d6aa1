"""Turn the bytes of a user's file into text. Results, limits and topology files come through here.

A YAML file does not, since its parser decodes it by YAML's own rules.
"""

import math
import re
from pathlib import Path
from typing import NamedTuple

import charset_normalizer

from shakedown.core import terminal
from shakedown.core.errors import InputError, read_bounded
from shakedown.core.parsers.logs import plain

# A few accents can't tell one single-byte code page from another: with more of them on this list, short
# Windows-1252 files are misread. Latin-1 is for logs with stray bytes that Windows-1252 leaves undefined.
_CANDIDATES = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
_CANDIDATES += ["cp1252", "latin_1"]


class Decoded(NamedTuple):
    text: str  # With plain line ends, and no byte-order mark.
    encoding: str

    def notice(self, fix: str) -> str:
        """Name the encoding unless it is UTF-8, and quote some text, so that a wrong guess can be seen."""
        if self.encoding.lower() in ("ascii", "utf8", "utf-8", "utf-8-sig"):
            return ""
        sample = re.search(r"\w{0,20}[^\x00-\x7f][^\s,;|]{0,20}", self.text)
        if not sample:
            return f"read as {self.encoding}"
        return f"read as {self.encoding}, which gives {sample[0]!r}; if that is garbled, {fix}"


def detect(data: bytes, name: str, fix: str) -> Decoded:
    """No threshold is set on how odd the text may look: a job's log may hold colours, holes and binary junk."""
    match = charset_normalizer.from_bytes(
        data, threshold=math.inf, cp_isolation=_CANDIDATES, preemptive_behaviour=False
    ).best()
    if match is None:
        raise InputError(f"{name}: does not look like text in UTF-8, UTF-16, UTF-32 or Windows-1252; {fix}")
    return Decoded(plain(str(match)), match.encoding.replace("_", "-").replace("cp", "windows-"))


def decode(data: bytes, name: str, encoding: str) -> Decoded:
    """Decode with the encoding that the user gave as --encoding."""
    try:
        return Decoded(plain(data.decode(encoding)), encoding)
    except LookupError:
        raise InputError(
            f"--encoding {encoding}: is not a known text encoding; give one such as utf-8 or windows-1251"
        ) from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name}:{line}: is not {encoding} text; correct --encoding, or leave it out"
        ) from None


def read(path: Path, most_mib: int, if_larger: str) -> str:
    """Read a small file that a user wrote. An encoding other than UTF-8 is named on standard error."""
    data = read_bounded(path, most_mib, if_larger)
    fix = "save the file as UTF-8"
    decoded = detect(data, str(path), fix)
    if notice := decoded.notice(fix):
        terminal.warn(f"{path}: {notice}")
    return decoded.text
