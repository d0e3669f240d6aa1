"""The answer in plain sentences."""

from collections import Counter
from collections.abc import Iterator

from shakedown.analysis import Comparison
from shakedown.analysis.best import Entry
from shakedown.core import formatting
from shakedown.core.factors import find as find_factor
from shakedown.report import comparisons
from shakedown.report.comparisons import Comparisons
from shakedown.report.dataset import Dataset, grouped

_MOST = 5


def _case(dataset: Dataset, each: Comparison) -> str:
    interval = "" if each.low is None else f" (95% interval {formatting.interval(each.low, each.high)})"
    return (
        f"{formatting.ratio(each.ratio)}{formatting.TIMES}{interval} for {comparisons.subject(dataset, each)}"
    )


def _span(dataset: Dataset, group: list[Comparison]) -> str:
    least, most = (pick(group, key=lambda each: each.ratio or 0) for pick in (min, max))
    if formatting.ratio(least.ratio) == formatting.ratio(most.ratio):
        return f"is {_case(dataset, least)}" + (", and alike for the rest" if len(group) > 1 else "")
    return f"runs from {_case(dataset, least)} to {_case(dataset, most)}"


def _level(dataset: Dataset, group: list[Comparison]) -> tuple[str, str]:
    """One level against its baseline."""
    first, counts = group[0], Counter(str(each.verdict) for each in group)
    level, baseline, total = (
        formatting.level(first.by, first.level),
        first.baseline,
        formatting.count(len(group), "comparison"),
    )
    relative = f"Its performance relative to {baseline}"
    if all(each.low is None for each in group):
        ahead = sum((each.ratio or 0) > 1 for each in group)
        behind = sum((each.ratio or 0) < 1 for each in group)
        side, count = ("ahead of", ahead) if ahead >= behind else ("behind", behind)
        opening = f"On single runs, {level} is {side} {baseline} in {count:,} of {total}."
        opening = opening if count else f"On single runs, {level} equals {baseline}."
        return opening, f"{relative} {_span(dataset, group)}."
    margin = f"the same within {formatting.share(first.margin, 4)}"
    if counts["same"] == len(group):
        return f"{level} and {baseline} are {margin} in {total}.", ""
    rest = [(counts["same"], margin), (counts["undecided"], "undecided")]
    others = formatting.series(
        f"{count:,} {formatting.plural(count, 'is', 'are')} {what}" for count, what in rest if count
    )
    decided = [each for each in group if each.verdict in ("better", "worse")]
    if not decided:
        opening = f"No difference is established between {level} and {baseline}."
        tally = f"Of {total}, {others}. " if counts["same"] else ""
        return opening, f"{tally}{relative} {_span(dataset, group)}."
    verdict = "better" if counts["better"] else "worse"
    opening = f"{level} is {verdict} than {baseline}"
    opening += f" in {counts[verdict]:,} of {total}" if len(group) > 1 else ""
    opening += f", and worse in {counts['worse']:,}." if counts["better"] and counts["worse"] else "."
    if others:
        return (
            opening,
            f"In those, {relative.replace('I', 'i', 1)} {_span(dataset, decided)}. Otherwise, {others}.",
        )
    return opening, f"{relative} {_span(dataset, decided)}."


def _lead(over: Entry) -> str:
    return formatting.ratio(1 / (over.relative or 1)) + formatting.TIMES


def _best(compared: Comparisons) -> Iterator[tuple[str, str]]:
    if compared.overall is None:
        return
    first, *rest = (entry for entry in compared.overall.entries if entry.relative is not None)
    if not rest:
        return
    leader = formatting.levels(first.factors)
    workloads = list(dict.fromkeys(ranking.workload for ranking in compared.rankings))
    measure = "performance per node" if compared.uneven else "performance"
    named = formatting.series(workloads) if len(workloads) <= 4 else f"{len(workloads):,} workloads"
    basis = f"On {workloads[0]}" if len(workloads) == 1 else f"By the geometric mean over {named}"
    text = f"{basis}, it has {_lead(rest[0])} the {measure} of the next best ({formatting.levels(rest[0].factors)})"
    if len(rest) > 1:
        last = rest[-1]
        text += f", and {_lead(last)} that of the last ({formatting.levels(last.factors)})"
    text += "."
    close = [entry for entry in rest if entry.standing != "behind"]
    rivals = formatting.levels(close[0].factors) if len(close) == 1 else f"{len(close):,} others"
    if not close:
        opening = f"The best configuration is {leader}."
        text += " It is ahead with 95% confidence."
    elif all(entry.standing == "tied" for entry in close):
        opening = f"Overall, {leader} ties with {rivals}."
    else:
        opening = f"{leader} leads, but that is not established."
        text += f" These runs can't tell it from {rivals}."
    if unranked := len(compared.overall.entries) - len(rest) - 1:
        text += f" Not ranked, for lack of a result: {formatting.count(unranked, 'configuration')}."
    yield opening, text


def sentences(dataset: Dataset, compared: Comparisons) -> Iterator[tuple[str, str]]:
    if not any(run["status"] == "ok" for _, run in dataset.runs()):
        yield "There are no results yet.", "No run has finished with the status ok."
        return
    if not compared.timed:
        why = "No two configurations of a workload have timed results for the same problem and scale."
        hint = "To compare the levels of a parameter, name one of them with --baseline."
        yield (
            "There is nothing to compare.",
            f"{why} {hint}" if any(find_factor(name).sets_problem for name in dataset.levels) else why,
        )
        return
    yield from _best(compared)
    groups = list(grouped(compared.timed, lambda each: (each.by, each.level, each.baseline)).values())
    by_decided = grouped(groups, lambda group: any(each.verdict in ("better", "worse") for each in group))
    groups = by_decided.get(True, []) + by_decided.get(False, [])
    shown = groups if len(groups) <= _MOST else by_decided.get(True, groups)[: _MOST - 1]
    yield from (_level(dataset, group) for group in shown)
    if rest := groups[len(shown) :]:
        factors = formatting.series(dict.fromkeys(group[0].by for group in rest))
        counts = Counter(each.verdict for group in rest for each in group)
        verdicts = formatting.series(f"{count:,} {verdict}" for verdict, count in counts.most_common())
        yield f"{len(rest):,} more levels of {factors} were compared.", f"Their verdicts: {verdicts}."
