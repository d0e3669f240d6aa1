"""Runs that lie far from their model: a few accidents, or a second group of runs.

Candidates are left out together, so that one can't hide another, and each is taken back unless the model of the
remaining runs predicts it badly: the Bonferroni test of the studentized residual.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shakedown.analysis.distributions import normal_limit, t_limit
from shakedown.analysis.linear import Fit, Floats, Mask, Observations

FAR = math.log(1.1)  # A run, or a group of runs, that is nearer than this is never singled out.
_MISTAKES = 0.01  # The share of models with normal scatter in which the test finds a run.
_FEW_RUNS = 20


def most_accidents(runs: int) -> int:
    """One run in ten, or a single run."""
    return max(1, runs // 10)


def _without_furthest(observed: Observations, distances: Floats, count: int) -> Mask:
    """Every configuration keeps most of its runs, and every block half."""
    spare_runs = ((np.bincount(observed.configurations) - 1) // 2).tolist()
    spare_in_block = (np.bincount(observed.blocks) // 2).tolist()
    kept = np.full(len(distances), True)
    order = np.argsort(-distances)
    for run, configuration, block in zip(
        order.tolist(), observed.configurations[order].tolist(), observed.blocks[order].tolist(), strict=True
    ):
        if not count:
            break
        if spare_runs[configuration] and spare_in_block[block]:
            spare_runs[configuration] -= 1
            spare_in_block[block] -= 1
            kept[run], count = False, count - 1
    return kept


def _prediction_errors(observed: Observations, fit: Fit, least_variance: float) -> Floats:
    """The standard error for each run that is left out, which is larger in a noisy configuration."""
    runs, groups = np.flatnonzero(~fit.kept), observed.configurations
    own = np.bincount(groups, fit.residuals**2 * fit.kept) / np.maximum(np.bincount(groups, fit.kept) - 1, 1)
    variance = np.maximum(own[groups[runs]], max(fit.squares / fit.freedom, least_variance))
    return np.asarray(np.sqrt(variance * (1 + fit.leverages(runs))))


def without_far_runs(observed: Observations, whole: Fit, least_variance: float) -> Fit:
    """`whole` is the fit to all the runs."""
    runs = len(observed.values)
    candidates = min(2 * most_accidents(runs), whole.freedom - 2)
    # Leaving a run out of the smallest design makes its residual 4 times as large.
    if candidates < 1 or np.abs(whole.residuals).max() < FAR / 4:
        return whole
    # The two runs of a block have equal residuals. The one that is further from its repeats is the suspect.
    means = np.bincount(observed.configurations, observed.values) / np.bincount(observed.configurations)
    tie_break = 1e-6 * np.abs(observed.values - means[observed.configurations])
    fit = whole
    for _ in range(2):  # A wild run drags its neighbours' residuals along, until it is left out.
        fit = Fit(observed, _without_furthest(observed, np.abs(fit.residuals) + tie_break, candidates))
    while not fit.kept.all():
        limits = t_limit(fit.freedom, _MISTAKES / runs) * _prediction_errors(observed, fit, least_variance)
        near = np.abs(fit.residuals[~fit.kept]) <= np.maximum(limits, FAR)
        if not near.any():
            return fit
        kept = fit.kept.copy()
        kept[~fit.kept] = near
        fit = whole if kept.all() else Fit(observed, kept)
    return fit


def accidents(observed: Observations, fit: Fit, least_variance: float) -> list[int]:
    """Those of the far runs that may be set aside. Values are higher if they are better.

    Where runs fall into two modes, one level can have all its runs in one mode, and another all but one in the
    other. Setting that one aside would make a difference out of luck. So a fast run is no accident if it is just
    like those of another configuration. In a small model, or a block of two runs, such luck is common. There, any
    run stays that lies as far off as another configuration, or twice as far, as when two runs have swapped modes.
    """
    far = np.flatnonzero(~fit.kept)
    if not 0 < len(far) <= most_accidents(len(fit.kept)):
        return []
    # Its configuration may be twice as noisy as the rest, which a few runs can't show.
    doubled = 2 * np.sqrt(fit.squares / fit.freedom * (1 + fit.leverages(far)))
    is_gross = np.abs(fit.residuals[far]) > normal_limit(_MISTAKES / len(fit.kept) / 2) * doubled
    reaches = t_limit(fit.freedom, _MISTAKES) * _prediction_errors(observed, fit, least_variance)
    found, block_sizes = [], np.bincount(observed.blocks)
    for run, reach in zip(far[is_gross].tolist(), reaches[is_gross].tolist(), strict=True):
        own, residual = observed.configurations[run], fit.residuals[run]
        others = np.delete(fit.configuration_effects, own) - fit.configuration_effects[own]
        if len(fit.kept) < _FEW_RUNS or block_sizes[observed.blocks[run]] == 2:
            is_alike = (others / residual > 1 / 2.5) & (others / residual < 1 / 0.5)  # It rounds to 1 or 2.
        else:
            is_alike = (np.abs(residual - others) < reach) & (residual > 0)
        if not is_alike.any():
            found.append(run)
    return found


@dataclass(frozen=True)
class TwoGroups:
    """One configuration's values, in order."""

    slow: Sequence[float]
    fast: Sequence[float]


def two_groups(values: Sequence[float], least_variance: float) -> TwoGroups | None:
    """The widest gap with more than accidents on each side, if it is far wider than the scatter on either."""
    least = most_accidents(len(values)) + 1
    if len(values) < 2 * least + 1 or max(values) - min(values) < FAR:
        return None
    ordered = sorted(values)
    cut = max(range(least, len(ordered) - least + 1), key=lambda at: ordered[at] - ordered[at - 1])
    squares, freedom = 0.0, len(ordered) - 2
    for group in (ordered[:cut], ordered[cut:]):
        mean = sum(group) / len(group)
        squares += sum((value - mean) ** 2 for value in group)
    limit = t_limit(freedom, _MISTAKES / len(ordered)) * math.sqrt(max(squares / freedom, least_variance))
    is_wide = ordered[cut] - ordered[cut - 1] > max(limit, FAR)
    return TwoGroups(ordered[:cut], ordered[cut:]) if is_wide else None
