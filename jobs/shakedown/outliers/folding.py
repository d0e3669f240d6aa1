"""Names as a Slurm host list. n01 and n1 are different nodes."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable

_NUMBERED = re.compile(r"(.*?)([0-9]{1,18})")


def fold(names: Iterable[str]) -> str:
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
