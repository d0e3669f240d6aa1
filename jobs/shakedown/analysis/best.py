"""The best configuration for each workload and overall, and which others the runs can't tell from it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean, median
from typing import Literal

import polars as pl

from shakedown.analysis.derived import leading
from shakedown.analysis.estimate import Pair, estimate
from shakedown.analysis.failures import LOST, Losses
from shakedown.analysis.groups import Per, per_share
from shakedown.analysis.matching import line_up, sample_values
from shakedown.analysis.model import FittedRuns, Measured, Scatter, fit
from shakedown.analysis.table import PERFORMANCE, factor_column, factor_columns, held_count, unselected
from shakedown.analysis.verdicts import FALSE_ALARMS, MARGIN, as_ratio
from shakedown.analysis.workload_runs import NETWORK
from shakedown.core import results
from shakedown.core.errors import InputError, suggest
from shakedown.core.factors import SCALE, find

Standing = Literal["best", "tied", "undecided", "behind", "no result"]
_Choice = tuple[str | None, ...]


@dataclass(frozen=True)
class Entry:
    """`tied` is within the margin of the best, `behind` is shown to be slower, and `undecided` is neither."""

    factors: Mapping[str, str]
    relative: float | None  # Its performance over the best's.
    standing: Standing


@dataclass(frozen=True)
class Ranking:
    workload: str  # Empty for the overall ranking.
    metric: str
    held: Mapping[str, str]  # What all its entries share, such as the size and the node count.
    entries: tuple[Entry, ...]  # Best first.

    @property
    def clear(self) -> bool:
        """Whether the first entry is shown to beat every other that has a result."""
        return all(entry.standing in ("behind", "no result") for entry in self.entries[1:])


@dataclass
class _Runs:
    blocks: list[results.BlockAttempt | None] = field(default_factory=list)
    rates: dict[int, float] = field(default_factory=dict)  # Higher is better.
    losses: Losses = field(default_factory=Losses)


@dataclass
class _Contest:
    workload: str
    metric: str
    held: dict[str, str]
    runs: dict[_Choice, _Runs] = field(default_factory=dict)

    @cached_property
    def finishers(self) -> dict[_Choice, _Runs]:
        """Those that have a result, unless it may come of losing their slow runs where another lost fewer."""
        losses = {choice: runs.losses for choice, runs in self.runs.items() if runs.rates}
        soundest = min(losses.values(), key=lambda each: each.lost / each.tried, default=None)
        return {
            choice: self.runs[choice]
            for choice in losses
            if soundest and not losses[choice].flatter(soundest)
        }

    @cached_property
    def model(self) -> tuple[dict[_Choice, FittedRuns], Scatter]:
        made = fit([Measured(runs.rates, runs.blocks) for runs in self.finishers.values()], "higher")
        return dict(zip(self.finishers, made.configurations, strict=True)), made.scatter


def _named(names: Sequence[str], levels: Sequence[str | None]) -> dict[str, str]:
    return {name: level for name, level in zip(names, levels, strict=True) if level is not None}


def _choices(table: pl.DataFrame, among: Sequence[str] | None) -> list[str]:
    columns = ["campaign", *factor_columns(table)]
    if among is None:
        problem = [name for name in columns if name in SCALE or find(name).sets_problem]
        return [name for name in columns if name not in problem and table[name].n_unique() > 1]
    chosen = [name if name in columns else factor_column(name) for name in among]
    for name in chosen:
        if name not in columns:
            raise InputError(f"the results have no factor '{name}'; {suggest(name, columns)}")
    return chosen


def _contests(table: pl.DataFrame, among: Sequence[str], per: Per | None) -> list[_Contest]:
    held = [name for name in ["campaign", *factor_columns(table)] if name not in among]
    shown = {name for name in held if table[name].n_unique() > 1}
    plain = table.filter(~pl.col("profiled"), pl.col("whole_job") | (per is None))
    if NETWORK in among and "sends_nothing" in table.columns:
        plain = plain.filter(~pl.col("sends_nothing") | pl.col(NETWORK).is_null())
    main = leading(plain.filter(pl.col("status") == "ok"))
    metrics = {
        workload: metric
        for workload, metric, unit, better in main.select("workload", "metric", "unit", "better")
        .unique()
        .rows()
        if not per or per_share(metric, unit, better, per)
    }
    rate = PERFORMANCE / held_count(per)
    rates = main.filter(pl.col("value") > 0).group_by("campaign", "run").agg(rate.first().alias("shape.rate"))
    rows = plain.unique(["campaign", "run"], keep="first", maintain_order=True)
    rows = rows.join(rates, on=["campaign", "run"], how="left", maintain_order="left")
    contests: dict[object, _Contest] = {}
    for row in rows.filter(pl.col("workload").is_in(list(metrics))).iter_rows(named=True):
        workload, levels = row["workload"], tuple(row[name] for name in held)
        if (workload, levels) not in contests:
            setting = {name: level for name, level in _named(held, levels).items() if name in shown}
            contests[workload, levels] = _Contest(workload, metrics[workload], setting)
        runs = contests[workload, levels].runs.setdefault(tuple(row[name] for name in among), _Runs())
        tried, not_ok, lost = runs.losses
        runs.losses = Losses(tried + 1, not_ok + (row["status"] != "ok"), lost + (row["status"] in LOST))
        if row["shape.rate"] is not None:
            runs.rates[len(runs.blocks)] = row["shape.rate"]
            runs.blocks.append(results.block_attempt(row["campaign"], row["block"], row["attempt"]))
    return [contest for contest in contests.values() if len(contest.runs) > 1 and contest.finishers]


def _log_ratio(
    contest: _Contest, rival: _Choice, leader: _Choice, entries: int
) -> tuple[float, float, float]:
    """The rival over the leader, and an interval, given the number of entries that the leader came from.

    The leader was picked by these very runs, so the interval allows for every pair of entries.
    """
    if rival == leader:
        return 0.0, 0.0, 0.0
    ours, theirs = contest.runs[rival], contest.runs[leader]
    lineup = line_up(ours.blocks, ours.rates, theirs.blocks, theirs.rates)
    if min(len(lineup.ours), len(lineup.theirs)) < 2:
        top, bottom = sample_values(lineup.ours, ours.rates), sample_values(lineup.theirs, theirs.rates)
        return math.log(median(top) / median(bottom)), -math.inf, math.inf
    fitted, scatter = contest.model
    found = estimate([Pair(fitted[rival], fitted[leader], lineup)], scatter)
    return found.value, *found.interval(FALSE_ALARMS / math.comb(entries, 2))


def _mean(groups: Sequence[Sequence[float]]) -> float:
    """Each workload counts equally, however many settings it ran in."""
    return fmean(fmean(group) for group in groups)


def _rank(workloads: Sequence[Sequence[_Contest]], among: Sequence[str], margin: float) -> tuple[Entry, ...]:
    """The entries of a ranking, which is given as a list of contests for each of its workloads."""
    contests = [contest for group in workloads for contest in group]
    entered = list(dict.fromkeys(choice for contest in contests for choice in contest.runs))
    finishers = [choice for choice in entered if all(choice in each.finishers for each in contests)]

    def against(leader: _Choice) -> dict[_Choice, list[float]]:
        scores = {}
        for choice in finishers:
            logs = [
                [_log_ratio(each, choice, leader, len(finishers)) for each in group] for group in workloads
            ]
            # Averaging the intervals' ends holds even if all the workloads err together.
            scores[choice] = [_mean([[log[end] for log in group] for group in logs]) for end in range(3)]
        return scores

    entries = []
    if finishers:
        first = against(finishers[0])
        leader = max(first, key=lambda choice: first[choice][0])
        scores = against(leader)
        for choice in sorted(scores, key=lambda choice: (choice != leader, -scores[choice][0])):
            relative, low, high = map(as_ratio, scores[choice])
            close = low >= 1 - margin and high <= 1 + margin
            standing: Standing = "tied" if close else "behind" if high < 1 else "undecided"
            entries.append(Entry(_named(among, choice), relative, "best" if choice == leader else standing))
    return (*entries, *(Entry(_named(among, c), None, "no result") for c in entered if c not in finishers))


def best_by_workload(
    table: pl.DataFrame, among: Sequence[str] | None = None, per: Per | None = None, margin: float = MARGIN
) -> list[Ranking]:
    """A ranking by each workload's main metric, for each setting of the factors that are not `among`.

    By default every factor is a choice except those that change the problem or its cost: nodes, ranks, size
    and param.*. With `per`, configurations compete on performance per node or per core.
    """
    table = unselected(table)
    choices = _choices(table, among)
    contests = _contests(table, choices, per)
    return [
        Ranking(contest.workload, contest.metric, contest.held, _rank([[contest]], choices, margin))
        for contest in contests
    ]


def best_overall(
    table: pl.DataFrame, among: Sequence[str] | None = None, per: Per | None = None, margin: float = MARGIN
) -> Ranking | None:
    """The ranking by the geometric mean over workloads; None if no configuration has a result in all."""
    table = unselected(table)
    choices = _choices(table, among)
    workloads: dict[str, list[_Contest]] = {}
    for contest in _contests(table, choices, per):
        workloads.setdefault(contest.workload, []).append(contest)
    entries = _rank(list(workloads.values()), choices, margin)
    return Ranking("", "", {}, entries) if entries and entries[0].standing == "best" else None
