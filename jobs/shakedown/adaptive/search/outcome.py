"""What a search has found. The gain comes from the confirmation alone, since the rounds overstate their winner."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Literal

from shakedown.adaptive.search.state import WorkloadSearch
from shakedown.analysis import Comparison, compare
from shakedown.analysis.selected import changed_levels, without_selected
from shakedown.analysis.verdicts import ComparisonVerdict
from shakedown.core import formatting, results, terminal
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError, suggest
from shakedown.core.factors import find
from shakedown.core.schema import SearchRound
from shakedown.plan import batches
from shakedown.plan.recipe import Recipe, recipe
from shakedown.plan.root_tuning import needs_root, root_tuning

SearchStatus = Literal["confirmed", "baseline", "unconfirmed", "unfinished", "nothing ran"]
_VERDICTS = {
    "same": "on fresh runs it is the same as the baseline, within the margin",
    "worse": "on fresh runs it is worse than the baseline",
    "undecided": "the fresh runs can't tell it from the baseline",
}


@dataclass(frozen=True)
class Gain:
    """The winner over the baseline, on the fresh runs."""

    ratio: float | None
    low: float | None
    high: float | None
    verdict: ComparisonVerdict
    paired: bool
    unit: str
    winner: float | None  # The two typical values.
    baseline: float | None
    runs_a_side: int


@dataclass(frozen=True)
class SearchOutcome:
    workload: str
    metric: str
    status: SearchStatus
    why: str
    winner: dict[str, str] | None
    baseline: dict[str, str]
    combinations: int
    tried: int
    runs: int
    not_ok: int
    contenders: int  # Those that the search could not rule out, the winner among them.
    rounds: list[SearchRound]
    node_hours: float  # Of the whole campaign.
    budget: float | None
    gain: Gain | None = None
    cautions: list[str] = field(default_factory=list)
    recipe: Recipe | None = None
    root_tuning: bool = False  # The winner has one.


def _gain(each: Comparison) -> Gain:
    typical = each.level_side.typical, each.baseline_side.typical
    return Gain(
        each.ratio, each.low, each.high, each.verdict, each.paired, each.unit, *typical, each.level_side.used
    )


def _judge(campaign: Campaign, search: WorkloadSearch, found: Comparison | None) -> tuple[SearchStatus, str]:
    state = search.state
    planned = {r["run"] for r in campaign.planned() if r["workload"] == search.workload}
    if "winner" not in state or planned - {run["run"] for run in campaign.runs}:
        return "unfinished", "`shakedown submit --follow` goes on with it"
    if state["winner"] is None:
        return "nothing ran", f"no combination gave a positive {state['metric']}; see `shakedown status`"
    if state["winner"] == state["baseline"]:
        return "baseline", "nothing that was tried looks better than the baseline"
    if not state["blocks"]:
        return "unconfirmed", "the budget ran out before the fresh runs"
    fresh = [
        run
        for run in (*campaign.runs, *campaign.superseded)
        if results.is_confirmation(campaign.header, run["block"])
        and (run["workload"], run["factors"]) == (search.workload, state["winner"])
    ]
    if bad := [run for run in fresh if not results.is_ok(run)]:
        return "unconfirmed", f"{len(bad)} of its {len(fresh)} fresh runs were not ok: {bad[0].get('reason')}"
    if not found or found.low is None:
        return "unconfirmed", found.note if found else "the fresh runs have no metric to compare"
    if found.verdict != "better":
        return "unconfirmed", _VERDICTS[found.verdict]
    return "confirmed", "it beat the baseline on fresh runs"


def _cautions(search: WorkloadSearch, winner: dict[str, str], found: Comparison | None) -> Iterator[str]:
    flags = {
        name: text
        for run in search.runs
        if run["factors"] == winner
        for name, text in run.get("flags", {}).items()
    }
    yield from (flags | dict(found.flags if found else {})).values()
    if found and found.low is not None and not found.paired:
        yield "Winner and baseline ran in jobs of their own, so nodes and time of day may differ too."
    if found and found.unknown_proofs:
        yield f"{found.unknown_proofs} of the fresh runs have a claim that could be neither proved nor refuted."
    for name, level in winner.items():
        if find(name).sets_problem and level != search.state["baseline"][name]:
            yield f"If {name} changes the problem itself, the gain says nothing of speed."
    if search.state.get("stopped") == "budget":
        yield "The budget cut the rounds short."


def _outcome(campaign: Campaign, search: WorkloadSearch, comparisons: Sequence[Comparison]) -> SearchOutcome:
    state = search.state
    found = next(
        (c for c in comparisons if (c.workload, c.metric) == (search.workload, state["metric"])), None
    )
    status, why = _judge(campaign, search, found)
    if "winner" in state:
        winner, contenders = state["winner"], state["contenders"]
    else:
        leader, contenders = search.leaderboard.leader, len(search.leaderboard.contenders)
        winner = None if leader is None else search.factors(leader)
    runs = [run for run in campaign.runs if run["workload"] == search.workload]
    made = SearchOutcome(
        workload=search.workload,
        metric=state["metric"],
        status=status,
        why=why,
        winner=winner,
        baseline=state["baseline"],
        combinations=state["combinations"],
        tried=len({search.place(run["factors"]) for run in runs}),
        runs=len(runs),
        not_ok=sum(not results.is_ok(run) for run in runs),
        contenders=contenders,
        rounds=state["rounds"],
        node_hours=batches.spent(campaign),
        budget=campaign.header["search"]["budget"] or None,
        gain=_gain(found) if found and found.low is not None and status != "unfinished" else None,
    )
    if winner is None:
        return made
    return replace(
        made,
        cautions=list(_cautions(search, winner, found)),
        recipe=recipe(campaign, search.workload, winner),
        root_tuning=needs_root(campaign.plan(), winner),
    )


def outcomes(campaign: Campaign, workload: str | None = None) -> list[SearchOutcome]:
    if "search" not in campaign.header:
        raise InputError(f"{campaign.directory}: is no search; plan a study that has `search: true`")
    names = list(campaign.header["search"]["workloads"])
    if workload not in (None, *names):
        raise InputError(f"--workload {workload}: is not in this search; {suggest(str(workload), names)}")
    comparisons = compare(campaign) if without_selected(campaign).runs else []
    return [
        _outcome(campaign, WorkloadSearch(campaign, name), comparisons)
        for name in names
        if workload in (None, name)
    ]


def _lines(each: SearchOutcome) -> Iterator[str]:
    yield f"{each.workload}: {each.status.upper()}: {each.why}"
    if each.winner:
        word = "leading" if each.status == "unfinished" else "winner"
        yield f"  {word:9} {changed_levels(each.winner, each.baseline) or 'the baseline'}"
    yield f"  baseline  {formatting.levels(each.baseline)}"
    if gain := each.gain:
        yield (
            f"  gain      {formatting.ratio(gain.ratio)}x (95% interval {formatting.interval(gain.low, gain.high)}): "
            f"{each.metric} {formatting.number(gain.winner)} against {formatting.number(gain.baseline)} "
            f"{gain.unit}, {gain.runs_a_side} fresh runs per side"
        )
    yield (
        f"  searched  {each.tried:,} of {each.combinations:,} combinations by {each.metric}, in "
        f"{formatting.count(len(each.rounds), 'round')} and {formatting.count(each.runs, 'run')}"
        + (f" ({each.not_ok:,} not ok)" if each.not_ok else "")
    )
    if each.winner and each.contenders > 1:
        yield f"  rivals    {formatting.count(each.contenders - 1, 'other combination')} can't be ruled out as the best"
    yield from (f"  note      {caution}" for caution in each.cautions)
    if each.root_tuning and each.status in ("confirmed", "baseline"):
        yield "  to keep   its root tuning for good: --format tuned, or --format ansible"
    if each.recipe:
        yield ""
        yield from each.recipe.lines()
    yield ""


def as_text(found: Sequence[SearchOutcome]) -> str:
    spent, budget = found[0].node_hours, found[0].budget
    total = f"{formatting.number(spent, 3)} node-hours spent" + (
        f" of {formatting.number(budget, 6)}." if budget else "."
    )
    return terminal.page([*(line for each in found for line in _lines(each)), total])


def as_json(found: Sequence[SearchOutcome]) -> str:
    return json.dumps([asdict(each) for each in found], indent=2, allow_nan=False)


def _only_winner(found: Sequence[SearchOutcome], form: str) -> tuple[dict[str, str], Recipe, str]:
    """Its levels, its recipe, and a remark that says whether it is confirmed."""
    if len(found) > 1:
        raise InputError(f"--format {form}: choose {' or '.join(e.workload for e in found)} with --workload")
    (each,) = found
    if each.winner is None or not each.recipe:
        raise InputError(f"{each.workload} has no winner: {each.why}")
    return each.winner, each.recipe, f"{each.status.upper()}: {each.why}"


def as_script(found: Sequence[SearchOutcome]) -> str:
    _, made, status = _only_winner(found, "sbatch")
    return "\n".join(replace(made, remarks=[status, *made.remarks]).lines())


def as_root_tuning(campaign: Campaign, found: Sequence[SearchOutcome], form: str) -> str:
    """`form` is tuned or ansible."""
    winner, _, status = _only_winner(found, form)
    named = formatting.labelled(found[0].workload, winner)
    remark = f"The winner is {named}. Any gain is that of all its levels together."
    return root_tuning(campaign, winner, [f"{status}.", remark]).text(form)


FORMATS = {"table": as_text, "json": as_json, "sbatch": as_script}
