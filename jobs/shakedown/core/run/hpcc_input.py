"""The HPC Challenge suite's input file, hpccinf.txt, sized from the nodes' memory."""

from __future__ import annotations

import math
from collections.abc import Mapping

from shakedown.core.errors import InputError

BLOCK = 192
DEFAULT_FRACTION = "0.5"


def process_grid(ranks: int) -> tuple[int, int]:
    """The squarest P x Q with P <= Q, which suits HPL's panel broadcasts."""
    rows = max(p for p in range(1, math.isqrt(ranks) + 1) if ranks % p == 0)
    return rows, ranks // rows


def _order(total_bytes: int, parameters: Mapping[str, str]) -> int:
    asked = str(parameters.get("n", ""))
    if asked not in ("", "0", "auto"):
        if not asked.isdecimal():
            raise InputError(f"hpcc: n is '{asked}'; give a whole number, or 0 to size it from memory")
        if 8 * int(asked) ** 2 > total_bytes:
            most = math.isqrt(total_bytes // 8)
            raise InputError(f"hpcc: a matrix of n = {asked} won't fit in memory; keep n well below {most}")
        return int(asked)
    text = parameters.get("memory_fraction", DEFAULT_FRACTION)
    try:
        fraction = float(text)
    except ValueError:
        fraction = math.nan
    if not 0 < fraction <= 0.9:
        raise InputError(f"hpcc: memory_fraction is '{text}'; give a number above 0 and at most 0.9")
    order = math.isqrt(int(fraction * total_bytes) // 8) // BLOCK * BLOCK
    if not order:
        raise InputError(f"hpcc: memory_fraction {text} leaves no room for a matrix; raise it, or set n")
    return order


def generate(nodes: int, ranks: int, memory_mb: int, parameters: Mapping[str, str]) -> str:
    """HPL's matrix fills `memory_fraction` of all nodes' memory, unless `n` gives its order.

    `ranks` is the total and `memory_mb` a node's, in MiB as Slurm counts. HPCC sizes its other tests from
    the matrix. It reads the file by position: the words after each value are only for people.
    """
    order = _order(nodes * memory_mb * 2**20, parameters)
    rows, columns = process_grid(ranks)
    block = max(1, min(BLOCK, order // columns))
    settings = [
        ("HPL.out", "output file, unused"),
        (8, "write to a file"),
        (1, "matrix orders"),
        (order, "N"),
        (1, "block sizes"),
        (block, "NB"),
        (0, "ranks in row-major order"),
        (1, "process grids"),
        (rows, "P"),
        (columns, "Q"),
        (16.0, "largest scaled residual that passes"),
        (1, "panel factorizations"),
        (2, "right-looking"),
        (1, "recursion limits"),
        (4, "columns"),
        (1, "recursion widths"),
        (2, "panels"),
        (1, "recursive factorizations"),
        (1, "Crout"),
        (1, "broadcasts"),
        (1, "modified ring"),
        (1, "look-ahead depths"),
        (1, "panel"),
        (2, "mixed row swapping"),
        (64, "swapping threshold"),
        (0, "L1 transposed"),
        (0, "U transposed"),
        (1, "equilibrate"),
        (8, "alignment, in doubles"),
        ("#####", "PTRANS follows"),
        (0, "further matrix orders"),
        (order, "unused"),
        (0, "further block sizes"),
        (block, "unused"),
    ]
    heading = (
        f"HPC Challenge input, written by Shakedown\nranks: {ranks}, nodes: {nodes} of {memory_mb} MiB\n"
    )
    return heading + "".join(f"{value!s:<12} {meaning}\n" for value, meaning in settings)
