"""The best configuration for each workload and overall, and which others the runs can't tell from it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean, median
from typing import Literal

import polars as pl

from shakedown.analysis.derived import leading
from shakedown.analysis.estimate import FALSE_ALARMS, Sample, estimate
from shakedown.analysis.groups import Per, per_share
from shakedown.analysis.matching import line_up, sample_values
from shakedown.analysis.table import PERFORMANCE, factor_column, factor_columns, held_count, unselected
from shakedown.analysis.verdicts import MARGIN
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


@dataclass
class _Contest:
    workload: str
    metric: str
    held: dict[str, str]
    runs: dict[_Choice, _Runs] = field(default_factory=dict)

    @property
    def finishers(self) -> list[_Choice]:
        return [choice for choice, runs in self.runs.items() if runs.rates]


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
        if row["shape.rate"] is not None:
            runs.rates[len(runs.blocks)] = row["shape.rate"]
            runs.blocks.append(results.block_attempt(row["campaign"], row["block"], row["attempt"]))
    return [contest for contest in contests.values() if len(contest.runs) > 1 and contest.finishers]


def _log_ratios(duels: Sequence[tuple[_Runs, _Runs, int]]) -> list[tuple[float, float, float]]:
    """Each rival over its leader, and an interval, given the number of entries that the leader came from.

    The leader was picked by these very runs, so the intervals allow for every pair of entries.
    """
    found = [(0.0, 0.0, 0.0)] * len(duels)
    samples: dict[int, dict[int, Sample]] = {}
    for index, (rival, leader, entries) in enumerate(duels):
        if rival is not leader:
            lineup = line_up(rival.blocks, rival.rates, leader.blocks, leader.rates)
            top, bottom = sample_values(lineup.ours, rival.rates), sample_values(lineup.theirs, leader.rates)
            found[index] = math.log(median(top) / median(bottom)), -math.inf, math.inf
            if min(len(top), len(bottom)) > 1:
                samples.setdefault(entries, {})[index] = Sample(top, bottom, lineup.paired)
    for entries, alike in samples.items():
        estimates = estimate(list(alike.values()), FALSE_ALARMS / math.comb(entries, 2))
        for index, each in zip(alike, estimates, strict=True):
            found[index] = math.log(each.ratio), math.log(each.low), math.log(each.high)
    return found


def _mean(groups: Sequence[Sequence[float]]) -> float:
    """Each workload counts equally, however many settings it ran in."""
    return fmean(fmean(group) for group in groups)


def _rank(
    rankings: Sequence[Sequence[Sequence[_Contest]]], among: Sequence[str], margin: float
) -> list[tuple[Entry, ...]]:
    """The entries of several rankings. Each is given as a list of contests for each of its workloads."""
    entered, finishers = [], []
    for workloads in rankings:
        contests = [contest for group in workloads for contest in group]
        choices = list(dict.fromkeys(choice for contest in contests for choice in contest.runs))
        entered.append(choices)
        finishers.append(
            [c for c in choices if all(c in each.runs and each.runs[c].rates for each in contests)]
        )

    def against(leaders: Sequence[_Choice | None]) -> list[dict[_Choice, list[float]]]:
        duels = [
            (contest.runs[choice], contest.runs[leader], len(choices))
            for workloads, choices, leader in zip(rankings, finishers, leaders, strict=True)
            if leader is not None
            for choice in choices
            for group in workloads
            for contest in group
        ]
        logs = iter(_log_ratios(duels))
        scores: list[dict[_Choice, list[float]]] = [{} for _ in rankings]
        for workloads, choices, score in zip(rankings, finishers, scores, strict=True):
            for choice in choices:
                each = [[next(logs) for _ in group] for group in workloads]
                # Averaging the intervals' ends holds even if all the workloads err together.
                score[choice] = [_mean([[log[end] for log in group] for group in each]) for end in range(3)]
        return scores

    first = against([choices[0] if choices else None for choices in finishers])
    leaders = [max(score, key=lambda choice: score[choice][0], default=None) for score in first]
    ranked = []
    for choices, leader, score in zip(entered, leaders, against(leaders), strict=True):
        entries = []
        for choice in sorted(score, key=lambda choice: (choice != leader, -score[choice][0])):
            relative, low, high = map(math.exp, score[choice])
            close = low >= 1 - margin and high <= 1 + margin
            standing: Standing = "tied" if close else "behind" if high < 1 else "undecided"
            entries.append(Entry(_named(among, choice), relative, "best" if choice == leader else standing))
        entries += [
            Entry(_named(among, choice), None, "no result") for choice in choices if choice not in score
        ]
        ranked.append(tuple(entries))
    return ranked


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
    ranked = _rank([[[contest]] for contest in contests], choices, margin)
    return [
        Ranking(contest.workload, contest.metric, contest.held, entries)
        for contest, entries in zip(contests, ranked, strict=True)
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
    entries = _rank([list(workloads.values())], choices, margin)[0]
    return Ranking("", "", {}, entries) if entries and entries[0].standing == "best" else None
