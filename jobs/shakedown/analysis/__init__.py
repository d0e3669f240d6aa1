"""Statistics over campaigns. docs/statistics.md gives the method, and docs/analysis.md the calls.

`load` gives a data frame, which the functions of `shakedown.analysis.derived` take; `compare` gives verdicts.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from shakedown.analysis.comparison import Comparison, Effect, Pooled, Side
from shakedown.analysis.differences import Difference
from shakedown.analysis.experiment import compare
from shakedown.analysis.sources import CampaignSource

if TYPE_CHECKING:
    import polars as pl

__all__ = ["Comparison", "Difference", "Effect", "Pooled", "Side", "compare", "load"]


def load(campaigns: CampaignSource | Sequence[CampaignSource]) -> pl.DataFrame:
    """One or more campaigns as a polars data frame, with a row for each measurement of each run.

    Runs of every status are there, so filter on `status`, `profiled` and `selected` before averaging. A run
    without measurements has one row, whose `metric` is null. docs/analysis.md lists the columns.
    """
    from shakedown.analysis import table  # Polars is slow to import, and `compare` does without it.

    return table.load(campaigns)
