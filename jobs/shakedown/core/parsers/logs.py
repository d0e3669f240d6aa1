"""Split a job's log into one excerpt per execution of a known program, whatever else was printed in it."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate

from shakedown.core.parsers.reading import Program

# No benchmark prints a result on a longer line, and a bound keeps every pattern quick on any input.
LONGEST_LINE = 1000

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# srun --label; Open MPI's --tag-output; Hydra's -prepend-rank.
_LABEL = re.compile(
    r" {0,8}(\d{1,7}):(?: |$)|\[[^\s,]{1,80},(\d{1,7})\] ?<std(?:out|err)>:|\[(\d{1,7})\](?: |$)"
)


@dataclass(frozen=True)
class Excerpt:
    """One execution's output, and whatever follows it until the next."""

    program: str
    text: str
    first_line: int  # Counted from 0 in the whole log.
    last_line: int


def plain(text: str) -> str:
    """The text with Unix line ends, and without byte-order marks."""
    return re.sub(r"\r\r?\n?", "\n", text.replace("\ufeff", ""))


def _unlabel(line: str) -> tuple[int, str]:
    line = _COLOUR.sub("", line[:LONGEST_LINE]).replace("\t", " ").replace("\xa0", " ")
    label = _LABEL.match(line)
    if not label:
        return 0, line.strip()
    return int(label[1] or label[2] or label[3]), line[label.end() :].strip()


def _streams(text: str, programs: Mapping[str, Program]) -> list[list[tuple[int, str]]]:
    """The log's numbered lines, without rank labels or indentation.

    A rank that printed a program's opening line ran its own copy of it, so its lines form a separate stream.
    """
    lines = [_unlabel(line) for line in plain(text).split("\n")]
    banner = re.compile(" *(?:" + "|".join(mark for p in programs.values() for mark in p.opens) + ")")
    streams: dict[int, list[tuple[int, str]]] = {0: []}
    streams.update({rank: [] for rank, line in lines if rank and banner.match(line)})
    for number, (rank, line) in enumerate(lines):
        streams.get(rank, streams[0]).append((number, line))
    for stream in streams.values():
        if stream and stream[-1][0] < len(lines) - 1:
            stream.append((stream[-1][0], ""))  # Its last line was whole, since another followed.
    return list(streams.values())


def _starts(text: str, programs: Mapping[str, Program]) -> Iterator[tuple[int, str]]:
    """Where each execution begins, and its program."""
    marks = [
        (name, order, pattern)
        for name, program in programs.items()
        for order, pattern in enumerate((*program.opens, *program.inner, program.closes))
        if pattern
    ]
    finder = "|".join(f"(?P<m{index}>{pattern})" for index, (_, _, pattern) in enumerate(marks))
    current, reached, latest = "", 0, ""
    for match in re.finditer(f"^ *(?![ \n])(?:{finder})", text, re.MULTILINE):
        name, order, pattern = marks[int(str(match.lastgroup)[1:])]
        program = programs[name]
        if current and name != current and programs[current].embeds(name, latest):
            continue
        if pattern == program.closes:
            current = "" if name == current else current
            continue
        is_opening = order < len(program.opens)
        is_new = name != current or (is_opening and order <= reached)
        if is_new:
            yield match.start(), name
        current, latest, reached = name, match[0], order if is_new or is_opening else reached


def split(text: str, programs: Mapping[str, Program]) -> list[Excerpt]:
    excerpts = []
    for stream in _streams(text, programs):
        joined = "\n".join(line for _, line in stream)
        offsets = list(accumulate(len(line) + 1 for _, line in stream))
        starts = [*_starts(joined, programs), (len(joined), "")]
        for index, (start, name) in enumerate(starts[:-1]):
            end = starts[index + 1][0]
            first, last = (stream[bisect_right(offsets, place)][0] for place in (start, end - 1))
            excerpts.append(Excerpt(name, joined[start:end], first, last))
    return sorted(excerpts, key=lambda excerpt: excerpt.first_line)
