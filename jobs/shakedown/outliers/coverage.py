"""Which of a fleet's pairs were measured."""

from __future__ import annotations

import re
from collections.abc import Mapping

from shakedown.core.levels import pairs
from shakedown.core.schema import Run
from shakedown.outliers.measurements import Subject


def rounds_of(run: Run) -> int | None:
    """all-pairs runs in rounds, in each of which a node meets one other."""
    given = re.search(r"\brounds=(\d+)", run.get("provenance", {}).get("parameters", ""))
    rounds = run["factors"].get("param.rounds", given[1] if given else "")
    return int(rounds) if rounds.isdecimal() and len(run.get("hosts", ())) > 1 else None


def describe(workload: str, groups: Mapping[Subject, int]) -> str:
    """`groups` has the rounds of each set of nodes that ran together."""
    count, met, most = len(set().union(*groups)), set[frozenset[str]](), 0
    every = count * (count - 1) // 2
    whole = f"{workload}: every pair was measured ({every:,} in all)"
    for hosts, asked in groups.items():
        rounds = pairs.round_count(len(hosts), {"rounds": str(asked)})
        if len(hosts) == count and rounds >= count - 1 + count % 2:
            return whole
        met.update(frozenset(pair) for each in pairs.rounds(hosts, rounds) for pair in each)
        most = max(most, min(rounds, len(hosts) - 1))
    if len(met) == every:
        return whole
    return (
        f"{workload}: a sample of {len(met):,} of the {every:,} pairs was measured, "
        f"{most} per node; a fault that affects only an unmeasured pair is not seen"
    )
