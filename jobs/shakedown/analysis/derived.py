"""Measures derived from the table that `load` gives.

Each function returns a data frame. A *configuration* is the columns campaign, workload and the factors, so
nothing is pooled across campaigns. Only `ok` runs count, never `selected` ones, and profiled ones only in
`mpi_share`. Values are medians over runs and carry no interval: `compare` says whether a difference is real.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import polars as pl

from shakedown.analysis.groups import Per, per_share
from shakedown.analysis.table import PERFORMANCE, factor_columns, held_count, unselected
from shakedown.core import results
from shakedown.core.factors import SCALE
from shakedown.core.units import in_base, is_time

_METRIC = ["metric", "unit", "better", "at"]
_PACE = r"(?i)^((time)?steps?|iter(ation)?s?|cycles?|[fpnum]?s)/"
_VALUE = pl.col("value")
_HEADLINE = (pl.col("at") == "") & pl.col("better").is_not_null()


def _configuration(table: pl.DataFrame, without: Sequence[str] = ()) -> list[str]:
    return [name for name in ["campaign", "workload", *factor_columns(table)] if name not in without]


def _counted(table: pl.DataFrame, profiled: bool = False) -> pl.DataFrame:
    return unselected(table).filter(pl.col("status") == "ok", pl.col("profiled") == profiled)


def typical(table: pl.DataFrame, profiled: bool = False) -> pl.DataFrame:
    """A row for each configuration and metric: shape.*, at.*, the median `value`, `min`, `max` and `runs`."""
    kept = [name for name in table.columns if name.startswith(("shape.", "at.")) or name == "scaling"]
    return (
        _counted(table, profiled)
        .filter(pl.col("metric").is_not_null())
        .group_by([*_configuration(table), *_METRIC, *kept], maintain_order=True)
        .agg(_VALUE.median(), min=_VALUE.min(), max=_VALUE.max(), runs=pl.col("run").n_unique())
    )


def improvement(ratio: float) -> float:
    """A comparison's ratio in per cent. For a time it is old / new - 1."""
    return 100 * (ratio - 1)


def _performance(table: pl.DataFrame, per: Per) -> pl.DataFrame:
    frame = typical(table.filter("whole_job", _HEADLINE)).filter(_VALUE > 0)
    shared = [per_share(*metric, per) for metric in _kinds(frame)]
    units = [each and (f"1/({each[0]})" if each[1] > 0 else each[0]) for each in shared]
    return frame.with_columns(
        performance=PERFORMANCE / held_count(per),
        performance_unit=pl.Series(units, dtype=pl.String),
    ).drop_nulls(["performance", "performance_unit"])


def per_node(table: pl.DataFrame) -> pl.DataFrame:
    """`typical` headline times and rates, with `performance`: 1 / (time x nodes), or rate / nodes.

    A rate is taken to be the whole job's, so micro-benchmarks are left out. The unit is `performance_unit`.
    """
    return _performance(table, "node")


def per_core(table: pl.DataFrame) -> pl.DataFrame:
    """As `per_node`, over all the physical cores of the nodes, used or not."""
    return _performance(table, "core")


def _kinds(frame: pl.DataFrame) -> list[tuple[str, str, str]]:
    return frame.select("metric", "unit", "better").rows()


def leading(figures: pl.DataFrame) -> pl.DataFrame:
    """The rows of each workload's main metric: `grind_time`, `time`, `triad`, or else its first headline metric."""
    headlines = figures.filter(_HEADLINE)
    names = headlines.group_by("workload").agg(pl.col("metric").unique(maintain_order=True)).iter_rows()
    main = {workload: results.main_metric(metrics) for workload, metrics in names}
    wanted = pl.col("workload").replace_strict(main, default=None, return_dtype=pl.String)
    rows = headlines.filter(pl.col("metric") == wanted)
    return rows.filter(pl.col("unit") == pl.col("unit").first().over("workload"))


def ssp(table: pl.DataFrame, system_nodes: int, by: Sequence[str] | None = None) -> pl.DataFrame:
    """Sustained system performance: the geometric mean of per-node performance, times `system_nodes`.

    A row for each setting of the columns `by` (the campaign and every factor, by default), with `ssp`, the
    `workloads` in the mean and those `missing`. A mean over other workloads would not be comparable, so
    `ssp` is null where any is missing. A workload with several configurations in a setting counts with
    its best.
    """
    keys = list(by or _configuration(table, ["workload"]))
    rates = leading(per_node(table))
    wanted = sorted(
        set(unselected(table).filter("whole_job", pl.col("status") != "ok")["workload"])
        | set(rates["workload"])
    )
    means = (
        rates.group_by([*keys, "workload"], maintain_order=True)
        .agg(pl.col("performance").max())
        .group_by(keys, maintain_order=True)
        .agg(ssp=pl.col("performance").log().mean().exp() * system_nodes, workloads=pl.col("workload").sort())
    )
    missing = [[name for name in wanted if name not in present] for present in means["workloads"].to_list()]
    return means.with_columns(missing=pl.Series(missing, dtype=pl.List(pl.String))).with_columns(
        ssp=pl.when(pl.col("missing").list.len() == 0).then("ssp")
    )


def scaling(table: pl.DataFrame, over: str = "nodes") -> pl.DataFrame:
    """`typical` rows of each main metric, with `scale` (nodes or ranks), `speedup` and `efficiency`.

    Both are relative to the smallest scale of the same configuration. For a time, efficiency is the speedup
    under weak scaling, and the speedup over the growth in scale under strong scaling. So it is for a pace
    (steps/s, ns/day). A rate of work should grow with the scale under either, and a grind time, its
    inverse, should fall. Workloads that declare no `scaling` are left out.
    """
    frame = typical(table.filter(_HEADLINE, pl.col("scaling").is_in(["weak", "strong"])))
    frame = leading(frame).filter(_VALUE > 0)
    scalable = [bool(per_share(*metric, "node")) for metric in _kinds(frame)]
    frame = frame.filter(pl.Series(scalable, dtype=pl.Boolean))
    frame = frame.with_columns(scale=pl.col(f"shape.{over}")).drop_nulls("scale")
    series = [*_configuration(table, SCALE), *_METRIC]
    if frame.select(*series, "scale").is_duplicated().any():  # Ranks and nodes vary independently.
        series = [*_configuration(table, [over]), *_METRIC]
    scale, is_rate = pl.col("scale"), pl.col("better") == "higher"
    change = _VALUE / _VALUE.sort_by(scale).first().over(series)
    grows = (is_rate & ~pl.col("unit").str.contains(_PACE)) | (pl.col("scaling") == "strong")
    grows |= pl.col("metric") == results.GRIND_TIME
    ideal = pl.when(grows).then(scale / scale.min().over(series)).otherwise(1)
    return (
        frame.filter(scale.n_unique().over(series) > 1)
        .with_columns(speedup=pl.when(is_rate).then(change).otherwise(1 / change))
        .with_columns(efficiency=pl.col("speedup") / ideal)
        .sort([*series, "scale"], maintain_order=True)
    )


def mpi_share(table: pl.DataFrame) -> pl.DataFrame:
    """`typical` rows of profiled runs, whose `value` is the per cent of the run spent in MPI."""
    return typical(table.filter(pl.col("metric") == "mpi_share", pl.col("at") == ""), profiled=True)


def _in_base(frame: pl.DataFrame, base: str) -> pl.DataFrame:
    """The rows whose unit is a multiple of `base`, with `value` in `base`."""
    sizes = {
        unit: in_base(unit)[1] for unit in frame["unit"].drop_nulls().unique() if in_base(unit)[0] == base
    }
    return frame.filter(pl.col("unit").is_in(list(sizes))).with_columns(
        _VALUE * pl.col("unit").replace_strict(sizes, default=None, return_dtype=pl.Float64)
    )


def overlap(table: pl.DataFrame) -> pl.DataFrame:
    """A row for each configuration and point, with `overlap` = 1 - (both - comm) / work and `runs`.

    It is worked out within each run that has the times `comm`, `work` and `both`, and is never clamped.
    """
    keys = [*_configuration(table), "at", *(name for name in table.columns if name.startswith("at."))]
    parts = ["comm", "work", "both"]
    times = _in_base(_counted(table).filter(pl.col("metric").is_in(parts)), "s")
    comm, work, both = (_VALUE.filter(pl.col("metric") == part).median() for part in parts)
    return (
        times.group_by([*keys, "run"], maintain_order=True)
        .agg(overlap=1 - (both - comm) / work)
        .filter(pl.col("overlap").is_finite())
        .group_by(keys, maintain_order=True)
        .agg(pl.col("overlap").median(), runs=pl.len())
    )


def energy(table: pl.DataFrame) -> pl.DataFrame:
    """A row for each configuration whose nodes count energy: `joules` to solution, mean `watts`, `runs`.

    Both cover all its nodes and the whole launch, start-up included.
    """
    if "counter.energy_joules" not in table.columns:
        table = table.with_columns(pl.lit(None, pl.Float64).alias("counter.energy_joules"))
    joules = pl.col("counter.energy_joules")
    return (
        _counted(table)
        .filter(joules > 0)
        .unique(["campaign", "run"], maintain_order=True)
        .group_by(_configuration(table), maintain_order=True)
        .agg(joules=joules.median(), watts=(joules / pl.col("seconds")).median(), runs=pl.len())
    )


def balance(table: pl.DataFrame) -> pl.DataFrame:
    """Bytes per flop: `memory_max`, `memory_min`, `interconnect_max` and `interconnect_min`.

    "max" has one core of a node in use and "min" all of them. The inputs are the metrics `triad` of stream
    and `peak` of peak-flops (a node's, as headlines and at cores=1) and `bandwidth_large` of pingpong. A row
    for each campaign and setting of the factors other than scale; a measure whose input is lacking is null.
    """
    keys = _configuration(table, ["workload", *SCALE])
    counted = _counted(table)

    def part(workload: str, metric: str, at: str, base: str, name: str) -> pl.DataFrame:
        rows = _in_base(counted.filter(workload=workload, metric=metric, at=at), base)
        if workload == "pingpong":  # Within one node it would measure shared memory.
            rows = rows.filter(pl.col("shape.nodes").fill_null(2) > 1)
        return rows.group_by(keys, maintain_order=True).agg(_VALUE.median().alias(name))

    parts = [
        part("peak-flops", "peak", "", "flop/s", "peak_node"),
        part("peak-flops", "peak", "cores=1", "flop/s", "peak_core"),
        part("stream", "triad", "", "B/s", "triad_node"),
        part("stream", "triad", "cores=1", "B/s", "triad_core"),
        part("pingpong", "bandwidth_large", "", "B/s", "link"),
    ]
    joined = parts[0]
    for more in parts[1:]:
        joined = _join_settings(joined, more, keys)
    measures = {
        "memory_max": pl.col("triad_core") / pl.col("peak_core"),
        "memory_min": pl.col("triad_node") / pl.col("peak_node"),
        "interconnect_max": pl.col("link") / pl.col("peak_core"),
        "interconnect_min": pl.col("link") / pl.col("peak_node"),
    }
    return joined.with_columns(**measures).filter(pl.any_horizontal(pl.col(list(measures)).is_not_null()))


def _join_settings(left: pl.DataFrame, right: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    """Join on the factors that both sides have: a network's level says nothing about STREAM."""
    unset = [name for name in keys if name != "campaign" and right[name].is_null().all()]
    new = [name for name in keys if name not in ["campaign", *unset] and left[name].is_null().all()]
    shared = [name for name in keys if name not in unset + new]
    return left.drop(new).join(
        right.drop(unset), on=shared, how="left", nulls_equal=True, maintain_order="left"
    )


def _largest_step(sizes: Sequence[float], times: Sequence[float]) -> tuple[float, float, float] | None:
    """The two sizes between which the time departs most from what the curve on either side predicts.

    On a smooth curve the time for each added byte changes slowly, so it lies between its neighbours'.
    """
    slopes = [max((times[i + 1] - times[i]) / (sizes[i + 1] - sizes[i]), 0) for i in range(len(sizes) - 1)]
    steps = []
    for i in range(1, len(slopes) - 1):
        around = slopes[i - 1], slopes[i + 1]
        for sign, slope in ((1, max(around)), (-1, min(around))):
            # A new protocol lasts and a stray point does not, so it must show with either point left out.
            step, *wider = (
                times[end] / (times[start] + slope * (sizes[end] - sizes[start]))
                for start, end in ((i, i + 1), (i - 1, i + 1), (i, i + 2))
            )
            if all(sign * math.log(each) > 0.05 for each in (step, *wider)):
                lasting = min(times[i + 2] / times[i + 1], 1) if sign > 0 else 1
                steps.append((sizes[i], sizes[i + 1], step * lasting))
    return max(steps, key=lambda step: abs(math.log(step[2])), default=None)


def protocol_switch(table: pl.DataFrame, least_step: float = 0.2) -> pl.DataFrame:
    """Where a sweep over `bytes` of a time or a bandwidth breaks, as at the switch from eager to rendezvous.

    A row for each curve that has such a step: it lies between `below` and `above` bytes, and a message of
    `above` bytes takes `step` times what the curve around it predicts. The curve shows only that there is a
    step: outgrowing a cache can make one too.
    """
    others = [name for name in table.columns if name.startswith("at.") and name != "at.bytes"]
    keys = [*_configuration(table), "metric", "unit", *others]
    schema = {**table.select(keys).schema, **dict.fromkeys(["below", "above", "step"], pl.Float64())}
    rows = []
    if "at.bytes" in table.columns:
        swept = table.with_columns(pl.col("at.bytes").cast(pl.Float64, strict=False))
        swept = typical(swept.filter(pl.col("at.bytes") > 0, _VALUE > 0, pl.col("better").is_not_null()))
        points = swept.group_by([*keys, "at.bytes"], maintain_order=True).agg(_VALUE.median())
        curves = points.sort("at.bytes", maintain_order=True).group_by(keys, maintain_order=True).all()
        for *key, sizes, values in curves.select(*keys, "at.bytes", "value").iter_rows():
            unit = key[keys.index("unit")]
            if in_base(unit)[0] == "B/s":
                values = [size / rate for size, rate in zip(sizes, values, strict=True)]
            elif not is_time(unit):
                continue
            found = _largest_step(sizes, values)
            if found and abs(math.log(found[2])) >= math.log1p(least_step):
                rows.append((*key, *found))
    return pl.DataFrame(rows, schema=schema, orient="row")
