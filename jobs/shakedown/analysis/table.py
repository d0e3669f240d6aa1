"""Campaigns as one data frame."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import get_args

import polars as pl

from shakedown.analysis.groups import Per, is_whole_job
from shakedown.analysis.sources import CampaignSource, factor_levels, open_all
from shakedown.analysis.workload_runs import describe, sends_nothing
from shakedown.core import formatting, results
from shakedown.core.campaign import Campaign
from shakedown.core.schema import Run
from shakedown.core.units import CommonUnits

_RUN = {
    **dict.fromkeys(["campaign", "run", "block", "attempt", "workload", "status", "reason"], pl.String),
    "profiled": pl.Boolean,
    "selected": pl.Boolean,
    "unknown_proofs": pl.Int64,
    "scaling": pl.String,
    "whole_job": pl.Boolean,
    "sends_nothing": pl.Boolean,
    "seconds": pl.Float64,
}
_MEASUREMENT = {
    "metric": pl.String,
    "value": pl.Float64,
    "unit": pl.String,
    "better": pl.String,
    "at": pl.String,
}
_GROUPS = ("shape.", "counter.", "phase.", "at.")

# The value, or its inverse where lower is better.
PERFORMANCE = pl.when(pl.col("better") == "higher").then(pl.col("value")).otherwise(1 / pl.col("value"))

# Columns that derived measures add.
_DERIVED = {
    *("min", "max", "runs", "performance", "ssp", "workloads", "missing", "scale", "speedup", "efficiency"),
    *("overlap", "link", "below", "above", "step"),
}


def factor_column(factor: str) -> str:
    """A factor's column has its name, unless that is taken."""
    taken = factor in _RUN or factor in _MEASUREMENT or factor in _DERIVED
    taken |= factor.startswith((*_GROUPS, "factor.", "^", "*"))  # polars takes the last two for patterns.
    return f"factor.{factor}" if taken else factor


def factor_columns(table: pl.DataFrame) -> list[str]:
    fixed = _RUN.keys() | _MEASUREMENT.keys()
    return [name for name in table.columns if name not in fixed and not name.startswith(_GROUPS)]


def unselected(table: pl.DataFrame) -> pl.DataFrame:
    """Without the runs that are a biased sample. A frame that has no column `selected` has none."""
    return table.filter(~pl.col("selected")) if "selected" in table.columns else table


def held_count(per: Per | None) -> pl.Expr:
    """How many nodes each run filled, or how many cores those have."""
    nodes = pl.coalesce(r"^shape\.nodes_filled$", "shape.nodes")  # A pattern, since a frame may lack it.
    return nodes * (pl.col("shape.cores_per_node") if per == "core" else 1) if per else pl.lit(1)


def _scaling(campaign: Campaign, run: Run) -> str | None:
    """A workload that can scale either way has the parameter `scaling`, which a study may vary."""
    declared = campaign.header.get("workloads", {}).get(run["workload"], {}).get("scaling")
    return run["factors"].get("param.scaling", declared)


def _runs(campaigns: Mapping[str, Campaign]) -> pl.DataFrame:
    runs = [run for campaign in campaigns.values() for run in campaign.runs]
    described = describe(campaigns.values())
    rows = [
        (
            *(name, run["run"], run["block"], run["attempt"], run["workload"], run["status"]),
            run.get("reason"),
            run.get("profiled", False),
            results.is_selected(campaign.header, run["block"]),
            len(results.unknown_claims(run)),
            _scaling(campaign, run),
            is_whole_job(campaign.header.get("workloads", {}).get(run["workload"], {})),
            sends_nothing(run, described.get(run["workload"], {})),
            run.get("seconds"),
        )
        for name, campaign in campaigns.items()
        for run in campaign.runs
    ]
    columns = [
        pl.Series(factor_column(factor), [run["factors"].get(factor) for run in runs], pl.String)
        for factor in factor_levels(campaigns)
    ]
    columns += [
        pl.Series(f"shape.{name}", [results.shape_count(run, name) for run in runs], pl.Int64)
        for name in get_args(results.ShapeKey)
    ]
    columns.append(pl.Series("shape.nodes_filled", list(map(results.nodes_filled, runs)), pl.Float64))
    groups = {
        "counter": [run.get("counters", {}) for run in runs],
        "phase": [run.get("phases", {}) for run in runs],
    }
    for group, found in groups.items():
        for name in dict.fromkeys(name for each in found for name in each):
            columns.append(pl.Series(f"{group}.{name}", [each.get(name) for each in found], pl.Float64))
    return pl.DataFrame(rows, schema=_RUN, orient="row").hstack(columns)


def _points(points: Sequence[Mapping[str, float | str]]) -> list[pl.Series]:
    texts = [formatting.levels({name: results.coordinate(at[name]) for name in sorted(at)}) for at in points]
    columns = [pl.Series("at", texts, pl.String)]
    for name in dict.fromkeys(name for at in points for name in at):
        values = [at.get(name) for at in points]
        if any(isinstance(value, str) for value in values):
            texts_or_none = [None if value is None else results.coordinate(value) for value in values]
            columns.append(pl.Series(f"at.{name}", texts_or_none, pl.String))
        else:
            columns.append(pl.Series(f"at.{name}", values, pl.Float64))
    return columns


def load(campaigns: CampaignSource | Sequence[CampaignSource]) -> pl.DataFrame:
    named = open_all(campaigns)
    units = CommonUnits()
    # Few metrics recur in many runs, so a row holds just a value and two places, which polars then expands.
    places: dict[object, tuple[int, float]] = {}
    metrics: list[tuple[str | None, str | None, str | None]] = [(None, None, None)]
    points: list[Mapping[str, float | str]] = [{}]
    rows: list[int] = []
    kinds: list[int] = []
    values: list[float | None] = []
    for row, run in enumerate(run for campaign in named.values() for run in campaign.runs):
        workload, measurements = run["workload"], results.one_each(run["measurements"])
        rows += [row] * max(len(measurements), 1)
        if not measurements:
            kinds.append(0)
            values.append(None)
        for each in measurements:
            at = each.get("at") or {}
            key = workload, each["metric"], each["unit"], each.get("better"), *at.items()
            if key not in places:
                unit, multiple = units.of(workload, each["metric"], each["unit"])
                places[key] = len(metrics), multiple
                metrics.append((each["metric"], unit, each.get("better")))
                points.append(at)
            kind, multiple = places[key]
            kinds.append(kind)
            values.append(each["value"] * multiple)
    schema = dict.fromkeys(["metric", "unit", "better"], pl.String)
    measured = pl.DataFrame(metrics, schema=schema, orient="row").hstack(_points(points))
    measured = measured[pl.Series(kinds, dtype=pl.UInt32)].insert_column(
        1, pl.Series("value", values, pl.Float64)
    )
    return _runs(named)[pl.Series(rows, dtype=pl.UInt32)].hstack(measured)
