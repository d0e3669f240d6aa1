"""Slurm's host lists, such as n[001-003,7],r[0-1]b[0-3], and the kernel's CPU lists, such as 0-3,8."""

from __future__ import annotations

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterable

from shakedown.core.errors import InputError

MOST_HOSTS = 1_000_000
_ITEM = re.compile(r"(?:[^,\[\]]|\[[^\[\]]*\])+")
_RANGE = re.compile(r"(\d{1,18})(?:-(\d{1,18}))?", re.ASCII)
_NUMBERED = re.compile(r"(.*?)([0-9]{1,18})")


def _numbers(ranges: str, text: str) -> list[str]:
    numbers: list[str] = []
    for part in ranges.split(","):
        match = _RANGE.fullmatch(part)
        low, high = (int(match[1]), int(match[2] or match[1])) if match else (1, 0)
        if not match or not 0 <= high - low < MOST_HOSTS - len(numbers):
            raise InputError(f"host list '{text}': '{part}' is no range of up to {MOST_HOSTS:,}; write 1-4")
        numbers += (str(number).zfill(len(match[1])) for number in range(low, high + 1))
    return numbers


def expand(text: str) -> list[str]:
    if _ITEM.sub("", text).strip(","):
        raise InputError(f"host list '{text}': its brackets don't match; write it like n[01-04,07],gpu1")
    hosts: list[str] = []
    for item in _ITEM.findall(text):
        pieces = re.split(r"\[(.*?)\]", item)
        choices = [_numbers(piece, text) if index % 2 else [piece] for index, piece in enumerate(pieces)]
        if len(hosts) + math.prod(map(len, choices)) > MOST_HOSTS:
            raise InputError(f"host list '{text}': names more than {MOST_HOSTS:,} hosts; narrow it")
        hosts += map("".join, itertools.product(*choices))
    return hosts


def fold(names: Iterable[str]) -> str:
    """Names as a host list. n01 and n1 are different nodes."""
    items: list[str] = []
    numbers: dict[tuple[str, int], list[int]] = defaultdict(list)
    for name in set(names):
        if match := _NUMBERED.fullmatch(name):
            numbers[match[1], len(match[2])].append(int(match[2]))
        else:
            items.append(name)
    ranges: dict[str, list[str]] = defaultdict(list)
    for (prefix, width), found in sorted(numbers.items()):
        for _, run in itertools.groupby(enumerate(sorted(found)), key=lambda pair: pair[1] - pair[0]):
            span = [str(number).zfill(width) for _, number in run]
            ranges[prefix].append(f"{span[0]}-{span[-1]}" if span[1:] else span[0])
    for prefix, parts in ranges.items():
        joined = ",".join(parts)
        items.append(prefix + (joined if joined.isdigit() else f"[{joined}]"))
    return ",".join(sorted(items))


def expand_cpus(text: str) -> list[int]:
    return [int(number) for number in _numbers(text.strip(), text)] if text.strip() else []


def fold_cpus(cpus: Iterable[int]) -> str:
    runs = itertools.groupby(enumerate(sorted(cpus)), key=lambda pair: pair[1] - pair[0])
    spans = [[cpu for _, cpu in run] for _, run in runs]
    return ",".join(f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans)
