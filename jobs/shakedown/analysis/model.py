"""The model of one metric of one workload: log performance = configuration + block + position + scatter.

It gives what comparisons start from: each run's value without the effect of its position in the block, the runs
that may be accidents, and the scatter that the configurations share. docs/statistics.md has the method.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shakedown.analysis import accidents, timer_step
from shakedown.analysis.distributions import normal_limit, sign_test, t_beyond
from shakedown.analysis.linear import Fit, Floats, Observations
from shakedown.core.results import BlockAttempt
from shakedown.core.schema import Better

# The position is fitted only while this many degrees of freedom remain for the scatter. With few, runs that fall into
# two modes often fit it by luck, so that is allowed only where the campaign shows that a first run differs.
_FREEDOM, _FREEDOM_IF_SHOWN = 10, 3
_SHOWN = 0.01


class Position(NamedTuple):
    """How many runs came before this one in its block."""

    of_workload: int
    of_any: int


class Measured(NamedTuple):
    """One configuration's runs. `values` are positive, and keyed by the run's place in the two lists."""

    values: Mapping[int, float]
    blocks: Sequence[BlockAttempt | None]
    positions: Sequence[Position] = ()


@dataclass(eq=False)
class FittedRuns:
    """One configuration's runs in the model, keyed as in `Measured`."""

    blocks: Sequence[BlockAttempt | None]
    logs: dict[int, float]  # Higher is better. The effect of the position is taken out.
    step: float  # Of the timer, as a share of the value.
    is_coarse: bool
    two_groups: accidents.TwoGroups | None
    far: set[int] = field(default_factory=set)  # They are left out of the shared scatter...
    accidents: set[int] = field(default_factory=set)  # ...and these may be left out of a comparison too.
    # The covariates, scaled so that an error in their slopes adds the scatter's variance x the sum of squares.
    covariates: dict[int, list[float]] = field(default_factory=dict)
    first: set[int] = field(default_factory=set)  # The workload's first in a block, if that was not fitted.


@dataclass(frozen=True)
class Scatter:
    """The residuals of the whole model."""

    squares: float
    freedom: int
    slopes: int  # How many terms for the position were fitted.
    has_blocks: bool
    unblocked_squares: float  # About each configuration's mean, with the blocks' effects left in.
    unblocked_freedom: int


@dataclass(frozen=True)
class Model:
    configurations: list[FittedRuns]  # In the order in which they were given.
    scatter: Scatter


def _observe(measured: Sequence[Measured], better: Better, with_positions: bool) -> Observations:
    """Runs that share their block with no other configuration's count as one block."""
    sharing = Counter(block for each in measured for block in {each.blocks[run] for run in each.values})
    numbers: dict[BlockAttempt | None, int] = {}
    blocks = [
        numbers.setdefault(block if sharing[block] > 1 else None, len(numbers))
        for each in measured
        for block in map(each.blocks.__getitem__, each.values)
    ]
    logs = np.log(np.array([value for each in measured for value in each.values.values()], dtype=float))
    covariates: Floats = np.empty((len(logs), 0))
    if with_positions and len(numbers) > 1:
        of_workload, of_any = np.array([each.positions[run] for each in measured for run in each.values]).T
        covariates = np.column_stack([of_workload == 0, of_any == 0, of_workload]).astype(float)
    return Observations(
        logs if better == "higher" else -logs,
        np.repeat(np.arange(len(measured)), [len(each.values) for each in measured]),
        np.array(blocks),
        covariates,
    )


def _fit_all(
    observed: Observations, first_differs: Callable[[], bool]
) -> tuple[Observations, Fit, list[int]]:
    """With those of the covariates that the design can afford, which are returned too."""
    everything = np.full(len(observed.values), True)
    whole, offered = Fit(observed, everything), observed.covariates.shape[1]
    columns, without = whole.separable(), whole.freedom + offered
    if columns and without - len(columns) < _FREEDOM:
        columns = columns[: max(without - (_FREEDOM_IF_SHOWN if first_differs() else _FREEDOM), 0)]
    if len(columns) == offered:
        return observed, whole, columns
    observed = replace(observed, covariates=observed.covariates[:, columns])
    return observed, Fit(observed, everything), columns


def fit(
    measured: Sequence[Measured],
    better: Better,
    with_positions: bool = False,
    first_differs: Callable[[], bool] = lambda: False,
) -> Model:
    """`first_differs` gives what `first_runs_differ` finds for the campaign."""
    steps = timer_step.relative_steps([each.values.values() for each in measured])
    least_variance = max(steps) ** 2 / 12
    offered = _observe(measured, better, with_positions)
    observed, whole, columns = _fit_all(offered, first_differs)
    fitted = accidents.without_far_runs(observed, whole, least_variance)

    centred = observed.covariates - observed.covariates.mean(axis=0)
    corrected = observed.values - centred @ fitted.slopes
    logs = iter(corrected.tolist())
    scaled = iter((centred @ np.linalg.cholesky(fitted.slope_variances)).tolist())
    configurations = []
    for each, step in zip(measured, steps, strict=True):
        own = dict(zip(each.values, logs, strict=False))
        groups = accidents.two_groups(list(own.values()), step**2)
        made = FittedRuns(each.blocks, own, step, timer_step.is_coarse(each.values.values()), groups)
        if columns:
            made.covariates = dict(zip(each.values, scaled, strict=False))
        if offered.covariates.size and 0 not in columns:
            made.first = {run for run in each.values if not each.positions[run].of_workload}
        configurations.append(made)
    if not fitted.kept.all():
        runs = [(made, run) for made in configurations for run in made.logs]
        for made, run in map(runs.__getitem__, np.flatnonzero(~fitted.kept).tolist()):
            made.far.add(run)
        for made, run in map(runs.__getitem__, accidents.accidents(observed, fitted, least_variance)):
            made.accidents.add(run)
    groups_of, values = observed.configurations[fitted.kept], corrected[fitted.kept]
    deviations = values - (np.bincount(groups_of, values) / np.bincount(groups_of))[groups_of]
    scatter = Scatter(
        fitted.squares,
        fitted.freedom,
        len(columns),
        bool(observed.blocks.any()),
        float(deviations @ deviations),
        len(values) - len(measured),
    )
    return Model(configurations, scatter)


def first_runs_differ(metrics: Iterable[tuple[Sequence[Measured], Better]]) -> bool:
    """The sign test, over the workloads' blocks, of the first run's residual in a model without positions."""
    slow = fast = 0
    for measured, better in metrics:
        observed = _observe(measured, better, with_positions=True)
        if observed.covariates.size:
            plain = Fit(
                replace(observed, covariates=observed.covariates[:, :0]), np.isfinite(observed.values)
            )
            residuals = plain.residuals[observed.covariates[:, 0] == 1].round(9)
            slow, fast = slow + int((residuals < 0).sum()), fast + int((residuals > 0).sum())
    return sign_test(slow, fast) < _SHOWN


def _order_varies(measured: Sequence[Measured]) -> bool:
    places = [{each.blocks[run]: each.positions[run] for run in each.values} for each in measured]
    return any(
        len({ours[block] < theirs[block] for block in ours if block and block in theirs}) > 1
        for ours, theirs in pairwise(places)
    )


def order_matters(metrics: Iterable[Sequence[Measured]]) -> bool:
    """Whether the order of imported rows is plainly that of the runs, and changes their values.

    An import has no start times, and its rows may have been sorted. Their order is used only if it varies from
    block to block, and if a block's first row differs from the others, by Stouffer's test over the metrics.
    """
    scores = []
    for measured in filter(_order_varies, metrics):
        observed = _observe(measured, "higher", with_positions=True)
        observed = replace(observed, covariates=observed.covariates[:, :1])
        whole = Fit(observed, np.full(len(observed.values), True))
        if whole.separable() and whole.freedom > 0 and whole.squares > 0:
            t = whole.slopes[0] / math.sqrt(whole.squares / whole.freedom * whole.slope_variances[0, 0])
            # A time is longer in a slow run, and a rate lower, so only the size of each score counts.
            scores.append(normal_limit(min(max(t_beyond(whole.freedom, t), 1e-12), 0.999)))
    return bool(scores) and sum(scores) / math.sqrt(len(scores)) > normal_limit(0.05)
