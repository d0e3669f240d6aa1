"""The answer in plain sentences."""

from collections import Counter
from collections.abc import Iterator

from shakedown.analysis import Comparison
from shakedown.report import comparisons, words
from shakedown.report.material import Material, grouped

_MOST = 6


def _case(material: Material, each: Comparison) -> str:
    interval = (
        "" if each.low is None else f" (95% interval {words.ratio(each.low)} to {words.ratio(each.high)})"
    )
    return f"{words.ratio(each.ratio)}{words.TIMES}{interval} for {comparisons.subject(material, each)}"


def _span(material: Material, group: list[Comparison]) -> str:
    least, most = (pick(group, key=lambda each: each.ratio or 0) for pick in (min, max))
    if least is most:
        return f"is {_case(material, least)}"
    return f"runs from {_case(material, least)} to {_case(material, most)}"


def _level(material: Material, group: list[Comparison]) -> tuple[str, str]:
    """One level against its baseline."""
    first, counts = group[0], Counter(each.verdict for each in group)
    level, baseline = f"{first.by}={first.level}", first.baseline
    total = words.count(len(group), "comparison")
    decided = [each for each in group if each.verdict in ("better", "worse")]
    relative = f"Its performance relative to {baseline}"
    if all(each.low is None for each in group):
        ahead = sum((each.ratio or 0) > 1 for each in group)
        opening = f"{level} is ahead of {baseline} in {ahead:,} of {total}, on single runs."
        return opening, f"{relative} {_span(material, group)}."
    margin = f"the same within {words.number(100 * first.margin)}%"
    rest = [(counts["same"], margin), (counts["undecided"], "undecided")]
    others = words.series(
        f"{count:,} {'is' if count == 1 else 'are'} {what}" for count, what in rest if count
    )
    if counts["same"] == len(group):
        return f"{level} and {baseline} are {margin} in {total}.", ""
    if not decided:
        opening = f"No difference is established between {level} and {baseline}."
        return opening, f"Of {total}, {others}. {relative} {_span(material, group)}."
    if counts["better"] and counts["worse"]:
        opening = f"{level} is better than {baseline} in {counts['better']:,} of {total}, and worse in {counts['worse']:,}."
    else:
        share = (
            f"{len(decided):,} of {total}"
            if others
            else f"all {total}"
            if len(group) > 2
            else "both comparisons"
        )
        opening = f"{level} is {decided[0].verdict} than {baseline}" + (
            f" in {share}." if len(group) > 1 else "."
        )
    there = f"There its performance relative to {baseline}" if others else relative
    return opening, f"{there} {_span(material, decided)}." + (f" Of the rest, {others}." if others else "")


def sentences(material: Material, made: list[Comparison]) -> Iterator[tuple[str, str]]:
    timed = comparisons.timed(made)
    if not any(run["status"] == "ok" for _, run in material.runs()):
        yield "There are no results yet.", "No run has finished with the status ok."
        return
    if not timed:
        why = (
            "No level has results beside its baseline's."
            if made
            else "No factor but the scale has two levels within a workload."
        )
        yield "There is nothing to compare.", f"{why} What was measured is below."
        return
    groups = list(grouped(timed, lambda each: (each.by, each.level, each.baseline)).values())
    groups.sort(key=lambda group: not any(each.verdict in ("better", "worse") for each in group))
    shown = groups if len(groups) <= _MOST else groups[: _MOST - 1]
    yield from (_level(material, group) for group in shown)
    if rest := groups[len(shown) :]:
        counts = Counter(each.verdict for group in rest for each in group)
        yield (
            f"{words.count(len(rest), 'more level')} of {words.series(dict.fromkeys(group[0].by for group in rest))} were compared.",
            f"Their verdicts: {words.series(f'{count:,} {verdict}' for verdict, count in counts.most_common())}.",
        )
