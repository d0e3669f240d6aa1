"""Comparing each level of a factor with its baseline."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import median

from shakedown.analysis.cells import CAMPAIGN, PROFILED, Cell, Figure, Per, gather
from shakedown.analysis.differences import Difference, differences
from shakedown.analysis.estimate import Sample, estimate
from shakedown.analysis.matching import Lineup, Match, line_up, matches, sample_values
from shakedown.analysis.question import ask
from shakedown.analysis.selected import fair
from shakedown.analysis.sources import Source, open_all
from shakedown.analysis.verdicts import Verdict, decide, interval_miss
from shakedown.core.schema import Better


@dataclass(frozen=True)
class Side:
    """Every run of the side is either `used` or counted in `left_out`."""

    typical: float | None  # The median of the runs used.
    used: int
    left_out: Mapping[str, int]  # By status; also `unpartnered`, `unmeasured` and `profiled`.
    unknown_proofs: int  # Runs used that have a claim neither proved nor refuted.
    factors: Mapping[str, str]  # The side's whole configuration; empty if it has no runs.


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
    at: Mapping[str, str]  # The coordinates alone; empty for a headline figure.
    level_side: Side
    baseline_side: Side
    paired: bool
    margin: float
    ratio: float | None = None  # Above 1 is better. If it is None, `note` says why.
    low: float | None = None
    high: float | None = None
    p: float | None = None  # After allowing for the number of comparisons and looks.
    verdict: Verdict = "undecided"
    note: str = ""  # Why there is no ratio, or no interval.
    newly_failing: bool = (
        False  # The level has runs that are not ok where the baseline has none, or only such.
    )
    flags: Mapping[str, str] = field(default_factory=dict)  # Name to a sentence for the reader.
    differences: tuple[Difference, ...] = ()

    @property
    def unknown_proofs(self) -> int:
        return self.level_side.unknown_proofs + self.baseline_side.unknown_proofs

    @property
    def regressed(self) -> bool:
        return self.verdict == "worse" or self.newly_failing


@dataclass(frozen=True)
class _Context:
    """What the comparisons of two cells share, as long as the same runs measured the figure."""

    lineup: Lineup
    counts: tuple[tuple[int, dict[str, int], int], ...]  # For the level and the baseline, as in `Side`.
    flags: dict[str, str]
    differences: tuple[Difference, ...]


def _context(cell: Cell, base: Cell, figure: Figure | None, tied: Sequence[str], by: str) -> _Context:
    measured = [side.values.get(figure, {}) if figure else {} for side in (cell, base)]
    lineup = line_up(cell.blocks, measured[0], base.blocks, measured[1])
    counts, known = [], []
    flags: dict[str, str] = {}
    for side, values, samples in zip((cell, base), measured, (lineup.ours, lineup.theirs), strict=True):
        used = [place for sample in samples for place in sample]
        spare = {"unpartnered": len(values) - len(used), "unmeasured": len(side.runs) - len(values)}
        left_out = {
            why: count for why, count in {**side.not_ok, **spare, PROFILED: side.profiled}.items() if count
        }
        counts.append((len(used), left_out, len(side.unproved.intersection(used))))
        known.append(side.facts(used))
        for place in used:
            flags.update(side.runs[place].get("flags", ()))
    found = [
        Difference(name, base.factors.get(name, "none"), cell.factors.get(name, "none")) for name in tied
    ]
    if lineup.ours and lineup.theirs:
        found += [each for each in differences(known[1], known[0]) if each.what not in tied]
        if tied:
            flags["tied"] = f"{', '.join(tied)} changed along with {by}, so the ratio is their joint effect."
        if by != "nodes" and any(each.what == "nodes" for each in found):
            flags["node-counts"] = "The two sides ran on different numbers of nodes."
    return _Context(lineup, tuple(counts), flags, tuple(found))


def _lack(cell: Cell, figure: Figure | None, name: str) -> str:
    """Why a side has no value for a figure."""
    if not cell.runs:
        failures = ", ".join(f"{count} {status}" for status, count in cell.not_ok.items())
        return f"no run of {name} is ok ({failures})" if failures else f"{name} has no such runs"
    for other in cell.values:
        if figure and other[:2] == figure[:2]:
            if other.unit != figure.unit:
                return f"{name} measured it in {other.unit}, which does not convert to {figure.unit}"
            return f"{name} says that {other.better} is better"
    return f"{name} did not measure it"


def _draft(match: Match, by: str, baseline: str, margin: float) -> Iterator[tuple[Comparison, Sample | None]]:
    """The comparisons of two cells, each with the sample that will give its interval."""
    present = match.cell or match.base
    assert present is not None
    cell, base = (side or Cell(present.workload, {}) for side in (match.cell, match.base))
    others = {name: level for name, level in present.factors.items() if name != by}
    failing = bool(cell.not_ok and base.runs and not (base.not_ok and cell.runs))
    figures: list[Figure | None] = list(base.values | cell.values)
    if not figures and (cell.not_ok or base.not_ok):
        figures = [None]
    contexts: dict[object, _Context] = {}
    for figure in figures:
        measured = [side.values.get(figure, {}) if figure else {} for side in (cell, base)]
        key = tuple(measured[0]), tuple(measured[1])
        context = contexts.get(key) or contexts.setdefault(key, _context(cell, base, figure, match.tied, by))
        ours = sample_values(context.lineup.ours, measured[0])
        theirs = sample_values(context.lineup.theirs, measured[1])
        ratio, sample, note = None, None, ""
        if figure is None or not (ours and theirs):
            sides = (cell, match.level, ours), (base, baseline, theirs)
            note = "; ".join(_lack(side, figure, name) for side, name, values in sides if not values)
        elif min(ours) <= 0 or min(theirs) <= 0:
            note = "zero and negative values have no ratio"
        else:
            top, bottom = (ours, theirs) if figure.better == "higher" else (theirs, ours)
            if min(len(top), len(bottom)) > 1:
                sample = Sample(top, bottom, context.lineup.paired)
            else:
                ratio, note = median(top) / median(bottom), "one run on a side gives no interval"
        at = dict(figure.at) if figure else {}
        point = {f"at.{name}" if name in present.factors else name: value for name, value in at.items()}
        comparison = Comparison(
            workload=present.workload,
            metric=figure.metric if figure else "",
            unit=figure.unit if figure else "",
            better=figure.better if figure else None,
            by=by,
            level=match.level,
            baseline=baseline,
            factors=others | point,
            at=at,
            level_side=Side(median(ours) if ours else None, *context.counts[0], cell.factors),
            baseline_side=Side(median(theirs) if theirs else None, *context.counts[1], base.factors),
            paired=context.lineup.paired,
            margin=margin,
            ratio=ratio,
            note=note,
            newly_failing=failing,
            flags=context.flags,
            differences=context.differences,
        )
        yield comparison, sample


def compare(
    campaigns: Source | Sequence[Source],
    by: str | None = None,
    baseline: str | None = None,
    margin: float | None = None,
    *,
    curves: bool = False,
    per: Per | None = None,
) -> list[Comparison]:
    """Each level of the factor `by` against `baseline`, for every workload, metric and other setting.

    Without `by`, two campaigns are compared with each other (the first is the baseline), and otherwise
    every factor that varies is. `margin` is a fraction. `curves` adds every point of every curve. `per`
    compares times as node-seconds and rates as rates a node (or a core), and leaves out other metrics and
    micro-benchmarks. The verdicts allow for all the comparisons that one call returns.
    """
    named = {name: fair(campaign) for name, campaign in open_all(campaigns).items()}
    question = ask(named, by, baseline, margin)
    workloads = gather(named, question.apart, curves, per)
    drafts: list[tuple[Comparison, Sample | None]] = []
    seen: set[frozenset[Cell | None]] = set()
    for factor, base_level in question.baselines.items():
        for cells in workloads.values():
            met = {cell.factors.get(factor) for cell in cells} - {None}
            # A factor that only tells workloads apart is no question about any of them.
            if len(met) < 2 and by is None and factor != CAMPAIGN and factor not in question.crossed:
                continue
            for match in matches(cells, factor, question.levels[factor], base_level, question.crossed):
                pair = frozenset([match.cell, match.base])
                if (match.cell or question.apart) and not (match.tied and pair in seen):
                    seen.add(pair)
                    drafts += _draft(match, factor, base_level, question.margin)
    estimates = estimate([sample for _, sample in drafts if sample], interval_miss(question.looks))
    judged = iter(decide(estimates, question.margin, question.looks))
    return [replace(draft, **next(judged)._asdict()) if sample else draft for draft, sample in drafts]
