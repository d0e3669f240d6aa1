"""What a reader must know before trusting the findings. Each is said once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from shakedown.analysis import Comparison
from shakedown.core import formatting, results
from shakedown.core.factors import find
from shakedown.core.schema import Run
from shakedown.findings import names
from shakedown.findings.subject import Subject, is_per_node


def is_expected(what: str, each: Comparison) -> bool:
    """Whether a difference is expected: a level changes its own factor, and a layout changes ranks and threads."""
    if what == each.by or (each.by == "layout" and what in ("ranks", "threads")):
        return True
    if each.by in ("nodes", "ranks") and what in ("nodes", "ranks", "hosts"):
        return True
    return what in ("nodes", "hosts") and is_per_node(each) and each.paired


def _of_runs(runs: Sequence[Run], accidents: int, excluded: int) -> Iterator[str]:
    ok = list(filter(results.is_ok, runs))
    not_ok = Counter(run["status"] for run in runs if not results.is_ok(run))
    counts = formatting.tally(
        [
            *not_ok.most_common(),
            (formatting.plural(accidents, "accident"), accidents),
            ("excluded by hand", excluded),
        ]
    )
    flags = Counter(name for run in ok for name in run.get("flags", ()) if name != "lab")
    unproved = sum(bool(results.unknown_claims(run)) for run in ok if "proof" in run)
    doubts = formatting.tally(
        [("not fully proved", unproved), *((f"flagged {name}", n) for name, n in flags.most_common(3))]
    )
    if parts := [f"{what}: {tally}" for what, tally in (("left out", counts), ("counted", doubts)) if tally]:
        yield f"Of {formatting.count(len(runs) + excluded, 'run')}, {'; '.join(parts)}."


def _subjects(comparisons: Sequence[Comparison]) -> str:
    return formatting.series(dict.fromkeys(map(names.measure, comparisons)), 3)


def _rows(subject: Subject) -> list[Comparison]:
    factors = {each.overall.by for each in subject.effects} or set(subject.analysis.question.baselines)
    return [each for each in subject.analysis.comparisons if each.by in factors]


def of_results(subject: Subject) -> Iterator[str]:
    """What the effects themselves leave unsaid."""
    rows = _rows(subject)
    if split := [each for each in rows if each.primary and "two groups" in each.remarks]:
        said = split[0].remarks["two groups"]
        more = f", as in {formatting.count(len(split) - 1, 'more comparison')}" if split[1:] else ""
        yield f"For {names.measure(split[0])}{names.where(split[0].factors)}, {said}{more}."
    regressed = {(each.workload, each.by, each.level) for each in rows if each.primary and each.regressed}
    if hidden := [
        each
        for each in rows
        if each.regressed and not each.primary and (each.workload, each.by, each.level) not in regressed
    ]:
        levels = formatting.series(dict.fromkeys(map(names.level, hidden)), 3)
        yield f"`shakedown compare` shows other metrics that are worse with {levels}: {_subjects(hidden)}."
    compared = (each.by for each in rows if each.ratio)
    if parameters := dict.fromkeys(name for name in compared if find(name).sets_problem):
        yield f"{formatting.series(parameters)} may change the problem itself: a ratio then says nothing of speed."
    if not subject.effects and any("sends nothing" in each.remarks for each in rows):
        yield "No network is ranked: these runs send nothing between nodes."


def sentences(subject: Subject) -> Iterator[str]:
    campaigns = subject.analysis.campaigns.values()
    overall = [each.overall for each in subject.effects if each.overall.ratio]
    runs = [run for each in campaigns for run in each.runs]

    if any(each.header.get("system", {}).get("lab") for each in campaigns) or any(
        "lab" in run.get("flags", ()) for run in runs
    ):
        yield results.LAB_CAUTION
    yield from of_results(subject)
    if differing := dict.fromkeys(
        found.what for each in overall for found in each.differences if not is_expected(found.what, each)
    ):
        yield f"The sides also differ in {formatting.series(differing, 5)}, which may be the real cause."
    elif any(not each.paired and each.low is not None for each in overall):
        yield "Some levels shared no blocks, so their nodes and time of day may differ too."
    accidents = {
        (each.workload, frozenset(side.factors.items())): side.left_out["accident"]
        for each in _rows(subject)
        for side in (each.level_side, each.baseline_side)
        if each.primary and "accident" in side.left_out
    }
    yield from _of_runs(runs, sum(accidents.values()), sum(len(each.excluded) for each in campaigns))
