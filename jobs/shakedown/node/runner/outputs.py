"""How much of a run's output is read, and how much is kept. Shakedown's own result lines always stay."""

from __future__ import annotations

import os
import re
from typing import IO

MOST_READ = 256 << 20  # Bytes. Past this, the middle is left out before the run is judged.
MOST_KEPT = 16 << 20  # Past this, it is left out of the campaign's log.
LEFT_OUT = re.compile(r"^\[\d+ bytes are left out\]$", re.MULTILINE)
_RESULT = re.compile(r"@shakedown \{.*\n")


def _gap(size: int) -> str:
    return f"\n[{size} bytes are left out]\n"


def read(file: IO[bytes]) -> str:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    if size <= MOST_READ:
        return file.read().decode(errors="replace")
    head = file.read(MOST_KEPT // 2) + file.readline(MOST_KEPT)
    results, kept = [], 0
    while file.tell() < size - MOST_KEPT // 2 and (line := file.readline(MOST_KEPT)):
        if b"@shakedown {" in line:
            results.append(line)
            kept += len(line)
    gap = _gap(file.tell() - len(head) - kept).encode()
    return b"".join([head, gap, *results, file.read()]).decode(errors="replace")


def abridged(output: str) -> str:
    if len(output) <= MOST_KEPT:
        return output
    half = MOST_KEPT // 2
    start = output.rfind("\n", half // 2, half) + 1 or half
    end = output.find("\n", len(output) - half, len(output) - half // 2) + 1 or len(output) - half
    results = "".join(_RESULT.findall(output, start, end))
    left_out = end - start - len(results)
    return output[:start] + _gap(left_out) + results + output[end:] if left_out else output
