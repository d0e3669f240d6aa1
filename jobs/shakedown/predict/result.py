"""A prediction, or the reason why there is none."""

from collections.abc import Mapping
from dataclasses import dataclass


class Refusal(Exception):
    """The data can't support a prediction. The message says what to run instead."""


@dataclass(frozen=True)
class Estimate:
    """`low` and `high` span what the assumptions leave open. They are no confidence interval."""

    measured: float  # What it starts from.
    value: float
    low: float
    high: float
    assumptions: tuple[str, ...]


@dataclass(frozen=True)
class Prediction:
    campaign: str
    workload: str
    factors: Mapping[str, str]  # Of the runs that it starts from.
    target: str
    metric: str
    unit: str
    estimate: Estimate | None
    refusal: str = ""
