"""Least squares for one model: value = configuration + block + slopes x covariates + scatter.

A workload can have thousands of configurations, or thousands of blocks. The larger of the two sets of effects is
taken out as group means, so only the smaller is solved for (the Frisch-Waugh-Lovell theorem).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

_ZERO = 1e-8  # A sum of squares of counts or indicators that is below this is rounding.


@dataclass(frozen=True)
class Observations:
    """An entry for each run. Configurations and blocks are numbered from 0, without gaps."""

    values: Floats
    configurations: Indices
    blocks: Indices
    covariates: Floats  # A column for each.


def _sums(groups: Indices, count: int, columns: Floats) -> Floats:
    return np.array([np.bincount(groups, column, count) for column in columns.T], float).T


class Fit:
    """The model fitted to the `kept` runs. The residual of any other run is the error of its prediction."""

    def __init__(self, observed: Observations, kept: Mask) -> None:
        self.kept = kept
        many_configurations = observed.configurations.max() >= observed.blocks.max()
        sets = observed.configurations, observed.blocks
        self._many, self._few = many, few = sets if many_configurations else sets[::-1]
        rows, columns = int(many.max()) + 1, int(few.max()) + 1
        counts = np.bincount(many * columns + few, kept, rows * columns).reshape(rows, columns)
        self._sizes = np.maximum(counts.sum(axis=1), _ZERO)
        self._shares = counts / self._sizes[:, None]
        strengths, self._axes = np.linalg.eigh(np.diag(counts.sum(axis=0)) - counts.T @ self._shares)
        self._strengths, known = np.maximum(strengths, _ZERO), strengths > _ZERO

        table = np.column_stack([observed.values, observed.covariates])
        means = _sums(many, rows, table * kept[:, None]) / self._sizes[:, None]
        table = table - means[many]
        totals = self._axes.T @ _sums(few, columns, table * kept[:, None])
        few_effects = self._axes @ (totals * (known / self._strengths)[:, None])
        through_few = self._shares @ few_effects
        table -= few_effects[few] - through_few[many]

        self._covariates = table[:, 1:]
        weighted = self._covariates.T * kept
        self.information: Floats = weighted @ self._covariates
        self.slope_variances: Floats = np.linalg.inv(self.information + _ZERO * np.eye(len(weighted)))
        self.slopes: Floats = self.slope_variances @ (weighted @ table[:, 0])
        self.residuals: Floats = table[:, 0] - self._covariates @ self.slopes
        self.squares = float(self.residuals**2 @ kept)
        self.freedom = int(kept.sum() - (self._sizes > 0.5).sum() - known.sum()) - len(self.slopes)
        effects = means - through_few if many_configurations else few_effects
        self.configuration_effects: Floats = effects[:, 0] - effects[:, 1:] @ self.slopes

    def leverages(self, runs: Indices) -> Floats:
        """The variance of the prediction for each run, over the scatter's. It is huge if there is none."""
        many = self._many[runs]
        along = self._axes[self._few[runs]] - self._shares[many] @ self._axes
        covariates = self._covariates[runs]
        by_slopes = ((covariates @ self.slope_variances) * covariates).sum(axis=1)
        return np.asarray(1 / self._sizes[many] + along**2 @ (1 / self._strengths) + by_slopes)

    def separable(self) -> list[int]:
        """The covariates that the blocks, the configurations and the covariates before them don't determine."""
        left, found = self.information.copy(), []
        for column in range(len(left)):
            if left[column, column] > 1e-6:
                found.append(column)
                left -= np.outer(left[column], left[column]) / left[column, column]
        return found
