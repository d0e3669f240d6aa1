"""A level against its baseline: in one setting of the other factors, and as an effect over several."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from shakedown.analysis.differences import Difference
from shakedown.analysis.estimate import Estimate
from shakedown.analysis.verdicts import ComparisonVerdict, Standard
from shakedown.core.schema import Better

Topic = Literal["sends nothing", "two groups", "far slower", "zeros"]


@dataclass(frozen=True)
class Side:
    """Every run of the side is either `used` or counted in `left_out`."""

    # The geometric mean of the runs used, without the effect of their positions; the median if there is no interval.
    typical: float | None
    used: int
    left_out: Mapping[str, int]  # By status; also `accident`, `unpartnered`, `unmeasured` and `profiled`.
    unknown_proofs: int  # Runs that have a claim neither proved nor refuted.
    factors: Mapping[str, str]  # The side's whole configuration; empty if it has no runs.


@dataclass(frozen=True)
class Pooled:
    """The effect that a comparison shares with those in other settings."""

    over: tuple[str, ...]  # The factors whose levels are pooled.
    ratio: float
    low: float
    high: float
    verdict: ComparisonVerdict


@dataclass(frozen=True)
class Comparison:
    workload: str
    metric: str  # Empty if neither side measured anything.
    unit: str
    better: Better | None
    by: str
    level: str
    baseline: str
    factors: Mapping[str, str]  # The other factors' levels, a curve's coordinates, and `profiled`.
    at: Mapping[str, str]  # The coordinates alone; empty for a headline metric.
    level_side: Side
    baseline_side: Side
    paired: bool
    margin: float
    ratio: float | None = None  # Above 1 is better. If it is None, `note` says why.
    low: float | None = None
    high: float | None = None
    p: float | None = None  # After allowing for the number of comparisons and looks.
    verdict: ComparisonVerdict = "undecided"
    note: str = ""  # Why there is no ratio, interval or verdict; and any two groups of runs.
    # Runs fail or measure zero where none of the baseline's do, or clearly more of them fail.
    newly_failing: bool = False
    flags: Mapping[str, str] = field(default_factory=dict)  # Name to a sentence for the reader.
    differences: tuple[Difference, ...] = ()
    primary: bool = False  # It is of a primary metric, and the factor can matter to these runs.
    often_slower: bool = False  # Clearly more of its runs are far slower than the rest.
    pooled: Pooled | None = None
    remarks: Mapping[Topic, str] = field(default_factory=dict)  # Those parts of `note` that findings quote.

    def but(self, **changes: Any) -> Comparison:
        """As `dataclasses.replace`, which is several times slower."""
        return Comparison(**vars(self) | changes)

    @property
    def unknown_proofs(self) -> int:
        return self.level_side.unknown_proofs + self.baseline_side.unknown_proofs

    @property
    def is_worse(self) -> bool:
        """On its own, or together with the other settings."""
        return self.verdict == "worse" or (self.pooled is not None and self.pooled.verdict == "worse")

    @property
    def regressed(self) -> bool:
        return self.is_worse or self.newly_failing or self.often_slower


@dataclass(frozen=True)
class Effect:
    """What a level does to a primary metric, in all the settings where it does the same."""

    overall: Comparison  # Its `factors` are those on which the effect depends.
    settings: tuple[Comparison, ...]
    level_fails: bool = False  # More often than accidents explain, and more often than the baseline.
    baseline_fails: bool = False
    estimate: Estimate | None = None
    standard: Standard | None = None

    @cached_property
    def more_blocks(self) -> int | None:
        """About how many would settle it. None if it is settled, or blocks alone would not."""
        is_open = self.overall.verdict == "undecided" and not (self.level_fails or self.baseline_fails)
        return (
            self.standard.more_blocks(self.estimate) if is_open and self.standard and self.estimate else None
        )
