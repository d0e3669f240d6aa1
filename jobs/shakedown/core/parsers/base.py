"""What every output parser returns."""

from __future__ import annotations

from dataclasses import dataclass, field

from shakedown.core.schema import Check, Measurement, Status


@dataclass
class Parsed:
    """One execution of one benchmark, as its output describes it."""

    workload: str
    status: Status  # ok, failed or truncated
    reason: str = ""
    measurements: list[Measurement] = field(default_factory=list)
    check: Check | None = None  # None if the output holds no check.
    phases: dict[str, float] = field(default_factory=dict)
    ranks: int | None = None
    threads: int | None = None
    parameters: dict[str, str] = field(default_factory=dict)  # Runs that differ in these are not repeats.
    version: str = ""
    flags: dict[str, str] = field(default_factory=dict)  # Cautions about a run that still counts.
    profiled: bool = False  # Whether a profiler was attached, which makes its timings unfit to compare.
