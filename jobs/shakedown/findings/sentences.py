"""Effects in words: one sentence for each, and a summary of a few sentences for all."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence

from shakedown.analysis import Comparison, Effect
from shakedown.core import formatting
from shakedown.findings import names
from shakedown.findings.causes import Causes

MOST = 8  # Sentences, besides the advice and the caveats.
_NAMED = 3  # Workloads or settings in one sentence.

Group = list[Effect]


def _grouped(effects: Iterable[Effect], key: Callable[[Comparison], Hashable]) -> list[Group]:
    groups: dict[Hashable, Group] = {}
    for each in effects:
        groups.setdefault(key(each.overall), []).append(each)
    return list(groups.values())


def _level_key(each: Comparison) -> Hashable:
    return each.by, each.level


def _measure_key(each: Comparison) -> Hashable:
    return each.by, each.level, each.workload, each.metric


def _size(each: Effect) -> float:
    return abs(math.log(each.overall.ratio or 1))


def kind(each: Effect) -> str:
    """What there is to say of it."""
    overall = each.overall
    if overall.verdict in ("better", "worse"):
        return "established"
    if each.level_fails or each.baseline_fails or overall.often_slower:
        return "troubled"
    if overall.ratio is None:
        return "missing"
    return "single" if overall.low is None else overall.verdict


def by_importance(effects: Iterable[Effect]) -> list[Effect]:
    order = ("established", "troubled", "single", "undecided", "same", "missing")
    return sorted(effects, key=lambda each: (order.index(kind(each)), -_size(each)))


def _measures(group: Group) -> str:
    """Such as "cg, stream's triad and 3 more"."""
    parts = _grouped(group, _measure_key)
    said = [
        names.measure(own[0].overall) + (names.where(own[0].overall.factors) if len(own) == 1 else "")
        for own in parts
    ]
    in_part = any(len(own) > 1 for own in parts) or (
        len(said) > _NAMED + 1 and any(e.overall.factors for e in group)
    )
    return (
        formatting.series(said, _NAMED + 1 if len(said) == _NAMED + 1 else _NAMED)
        + " in some settings" * in_part
    )


def _statement(each: Comparison, change: str) -> str:
    verb = "takes" if names.is_run_time(each) else "is"
    than = "as" if " as " in change else "than"
    return f"{names.measure(each)} {verb} {change} with {names.level(each)} {than} with {each.baseline}"


def _figures(effect: Effect) -> str:
    typical = [each.baseline_side.typical or 1 for each in effect.settings]
    return f" ({'on average ' * (max(typical) > 1.25 * min(typical))}{names.values(effect.overall)})"


def _gain(ratio: float) -> str:
    """Of performance, whichever way the metric points."""
    if ratio >= 1.995:
        return f"{formatting.number(ratio, 2)} times as good"
    return f"{formatting.share(abs(ratio - 1))} {'better' if ratio > 1 else 'worse'}"


def _trouble(effect: Effect) -> str:
    each = effect.overall
    subject = names.measure(each) if each.often_slower or "zeros" in each.remarks else each.workload
    subject += names.where(each.factors)
    if each.often_slower:
        return f"{subject} is often far slower with {names.level(each)}: {each.remarks['far slower']}"
    if "zeros" in each.remarks:
        return f"{subject} falls to zero with {names.level(each)}: {each.remarks['zeros']}"
    counts = []
    for name, side in ((names.level(each), each.level_side), (each.baseline, each.baseline_side)):
        bad = Counter({why: n for why, n in side.left_out.items() if why in _NOT_OK})
        counts.append((name, bad, side.used + sum(side.left_out.values()) - side.left_out.get("profiled", 0)))
    (name, bad, tried), (other, other_bad, other_tried) = counts[:: 1 if effect.level_fails else -1]
    how = _NOT_OK[bad.most_common(1)[0][0]] if bad else "fails"
    return (
        f"{subject} {how} in {bad.total():,} of {formatting.count(tried, 'run')} with {name}, "
        f"against {other_bad.total():,} of {other_tried:,} with {other}"
    )


_NOT_OK = {"failed": "fails", "timeout": "times out", "invalid": "is invalid", "truncated": "is cut short"}


def _open_question(group: Group) -> str:
    first = group[0].overall
    low = min(each.overall.low or 1 for each in group)
    high = max(each.overall.high or 1 for each in group)
    blocks = [each.more_blocks for each in group]
    known = [count for count in blocks if count]
    if known:
        which = "it" if len(group) == 1 else "them" if len(known) == len(blocks) else "some"
        unit = "block" if first.paired else "repeat"
        cure = f"about {formatting.count(max(known), f'more {unit}')} would settle {which}"
    else:
        notes = (each.overall.note for each in group if each.overall.note)
        cure = next(notes, "no practical number of blocks would settle it")
    return (
        f"Undecided: {names.level(first)} is between {_gain(low)} and {_gain(high)} than {first.baseline} "
        f"for {_measures(group)}; {cure}"
    ).replace("as good than", "as good as")


class Wording:
    def __init__(self, causes: Causes) -> None:
        self._causes = causes

    def _one(self, effect: Effect, with_cause: bool) -> str:
        each = effect.overall
        assert each.ratio
        text = _statement(each, names.change(each, each.ratio)) + names.where(each.factors) + _figures(effect)
        return text + (self._causes.clause(effect) if with_cause and names.is_run_time(each) else "")

    def _reversal(self, group: Group) -> str:
        """The largest gain and the largest loss."""
        first = group[0]
        other = next(each for each in group if each.overall.verdict != first.overall.verdict)
        assert other.overall.ratio
        change = names.change(other.overall, other.overall.ratio)
        return f"{self._one(first, False)}, but {change}{names.where(other.overall.factors)}{_figures(other)}"

    def _established(self, group: Group, with_cause: bool) -> str:
        first, measures = group[0].overall, _grouped(group, _measure_key)
        if len({each.overall.verdict for each in measures[0]}) > 1:
            return self._reversal(measures[0])
        text, (_, *rest) = self._one(group[0], with_cause and len(measures) == 1), group
        if not rest:
            return text
        least = rest[-1].overall
        assert least.ratio
        if len(measures) == 1:
            lead = "and" if len(rest) == 1 else "down to"
            return f"{text}, {lead} {names.change(least, least.ratio)}{names.where(least.factors)}"
        others = [each for own in measures[1:] for each in own]
        gains = dict.fromkeys(_gain(each.overall.ratio or 1) for each in (others[-1], others[0]))
        span = " to ".join(gains).replace(f" {first.verdict} to", " to")
        return f"{text}, and {_measures(others)} {formatting.plural(len(measures) - 1, 'is', 'are')} {span}"

    def _single(self, group: Group) -> str:
        if len(group) == 1:
            return f"On single runs, {self._one(group[0], False)}"
        first = group[0].overall
        ahead = sum((each.overall.ratio or 1) > 1 for each in group)
        return (
            f"On single runs, {names.level(first)} is ahead of {first.baseline} in {ahead:,} of "
            f"{formatting.count(len(group), 'comparison')}; at the extreme, {self._one(group[0], False)}"
        )

    def sentence(self, group: Group, with_cause: bool = False) -> str:
        """For effects of one kind and one level, the largest first."""
        first, what = group[0].overall, kind(group[0])
        if what == "established":
            text = self._established(group, with_cause)
        elif what == "troubled":
            text = _trouble(group[0]) + (f"; so too for {_measures(group[1:])}" if group[1:] else "")
        elif what == "single":
            text = self._single(group)
        elif what == "undecided":
            text = _open_question(group)
        elif what == "same":
            margin = formatting.share(first.margin, 6)
            text = f"{names.level(first)} changes {_measures(group)} by less than {margin}"
            text += f", compared with {first.baseline}"
        else:
            text = f"{names.level(first)} can't be compared with {first.baseline} for {_measures(group)}: {first.note}"
        return f"{text}."

    def summary(self, effects: Iterable[Effect]) -> list[str]:
        """A sentence for each workload's metric and level while they fit, and otherwise one for each level."""
        kinds: dict[str, Group] = {}
        for each in by_importance(effects):
            kinds.setdefault(kind(each), []).append(each)
        established = _grouped(kinds.pop("established", []), _measure_key)
        # A level that fails is said even where its runs that ended have a verdict.
        failing = [each for own in established for each in own if each.level_fails or each.baseline_fails]
        rest = [group for own in kinds.values() for group in _grouped(own, _level_key)]
        if len(established) + min(len(rest), 2) > MOST:
            reversals = [own for own in established if len({each.overall.verdict for each in own}) > 1]
            plain = [each for own in established if own not in reversals[:2] for each in own]
            merged = _grouped(by_importance(plain), lambda each: (_level_key(each), each.verdict))
            established = sorted([*reversals[:2], *merged], key=lambda own: -_size(own[0]))
        groups = [*established, *rest]
        warnings = [f"{_trouble(each)}." for each in failing[:1]]
        if len(groups) + len(warnings) <= MOST:
            said = [self.sentence(group, with_cause=True) for group in groups]
            return [*said[: len(established)], *warnings, *said[len(established) :]]
        troubled = [group for group in rest if kind(group[0]) == "troubled"][:2]
        shown = [*established[: MOST - 1 - len(troubled) - len(warnings)], *troubled]
        shown += [group for group in rest if group not in troubled][: MOST - 1 - len(warnings) - len(shown)]
        left = [each for group in groups if not any(group is own for own in shown) for each in group]
        return [*(self.sentence(group, with_cause=True) for group in shown), *warnings, _remainder(left)]


def _remainder(effects: Sequence[Effect]) -> str:
    words = {"troubled": "with failures", "single": "of single runs", "missing": "without a ratio"}
    counts = Counter(
        each.overall.verdict if kind(each) == "established" else words.get(kind(each), kind(each))
        for each in effects
    )
    factors = formatting.series(dict.fromkeys(each.overall.by for each in effects))
    return f"The other effects of {factors} are in `--format json`: {formatting.tally(counts.most_common())}."
