"""Benchmark output, as results. A parser takes text, and returns each execution that it finds there."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from shakedown.core.parsers import (
    espresso,
    hpcc,
    hpccg,
    hpcg,
    hpl,
    imb,
    lammps,
    logs,
    milc,
    minife,
    mpip,
    native,
    nwchem,
    osu,
    snap,
    stream,
)
from shakedown.core.parsers.base import Parsed
from shakedown.core.parsers.reading import Program, Result


def _read_native(text: str) -> list[Result]:
    return [Result(**vars(parsed)) for parsed in native.parse(text)]


PROGRAMS: dict[str, Program] = {
    "shakedown": Program(_read_native, opens=(r'@shakedown \{"kind": ?"begin"',)),
    "osu": osu.PROGRAM,
    "imb": imb.PROGRAM,
    "hpl": hpl.PROGRAM,
    "hpcc": hpcc.PROGRAM,
    "hpcg": hpcg.PROGRAM,
    "stream": stream.PROGRAM,
    "hpccg": hpccg.PROGRAM,
    "minife": minife.PROGRAM,
    "lammps": lammps.PROGRAM,
    "snap": snap.PROGRAM,
    "milc": milc.PROGRAM,
    "espresso": espresso.PROGRAM,
    "nwchem": nwchem.PROGRAM,
    "mpip": mpip.PROGRAM,
}


def recognise(text: str) -> list[tuple[logs.Piece, list[Result]]]:
    """Each execution of any known program in a log, with its results."""
    return [(piece, PROGRAMS[piece.program].read(piece.text)) for piece in logs.split(text, PROGRAMS)]


def _parse(name: str, text: str) -> list[Parsed]:
    pieces = [piece for piece in logs.split(text, PROGRAMS) if piece.program == name]
    return [result for piece in pieces for result in PROGRAMS[name].read(piece.text)]


PARSERS: dict[str, Callable[[str], list[Parsed]]] = {
    **{name: partial(_parse, name) for name in PROGRAMS},
    "shakedown": native.parse,
}
