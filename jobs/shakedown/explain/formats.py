"""Explanations as text and as JSON."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from shakedown.analysis import Comparison
from shakedown.analysis.formats import remarks
from shakedown.analysis.groups import PROFILED
from shakedown.core import formatting, terminal
from shakedown.explain import sentences
from shakedown.explain.result import Change, Explanation
from shakedown.profiles.split import PARTS


def _subject(each: Comparison) -> str:
    return formatting.labelled(
        each.workload, {name: level for name, level in each.factors.items() if name != PROFILED}
    )


def _changes(each: Explanation) -> list[list[str]]:
    def row(label: str, change: Change) -> list[str]:
        seconds = (formatting.duration(value) for value in (change.faster, change.slower, change.extra))
        return [label, *seconds, sentences.share(each, change)]

    rows, shown = [], sentences.shown(each)
    for part in each.parts:
        assert part.part
        rows.append(row(PARTS[part.part], part))
        inside = [c for c in shown if c.part == part.part and (c.phase or c.function)]
        rows += [row(f"  {sentences.place(change)}", change) for change in inside]
    return rows or [row(sentences.place(change), change) for change in shown]


def _lines(each: Explanation) -> Iterator[str]:
    yield from terminal.paragraph(sentences.headline(each, _subject(each.comparison)))
    yield from terminal.paragraph(f"{sentences.where(each)} {sentences.why(each)}".strip(), "  ")
    if rows := _changes(each):
        first = "time of the mean rank" if each.parts else "time as the workload gives it"
        yield ""
        yield from terminal.columns(
            [[first, each.faster, each.slower, "extra", "share"], *rows], range(1, 5), "  "
        )
    rows = [[*sentences.cells(found), "moved" * found.moved] for found in each.evidence]
    if rows:
        yield ""
        yield from terminal.columns(
            [["evidence", each.faster, each.slower, "runs", ""], *rows], range(1, 4), "  "
        )
    yield ""
    for note in [
        *([f"Not looked at: {'; '.join(each.gaps)}."] if each.gaps else []),
        *remarks(each.comparison),
    ]:
        yield from terminal.paragraph(note, "  ", "  ")
    yield ""


def as_table(explanations: Sequence[Explanation], comparisons: Sequence[Comparison]) -> str:
    lines = [line for each in explanations for line in _lines(each)]
    explained = sum(bool(each.causes) for each in explanations)
    tally = {
        "explained": explained,
        "unexplained": len(explanations) - explained,
        "the same": sum(each.verdict == "same" for each in comparisons),
        "undecided, which more repeats may settle": sum(each.verdict == "undecided" for each in comparisons),
    }
    counts = formatting.tally(tally.items())
    opening = "" if explanations else "No difference is established, so there is none to explain. "
    if any(
        each.verdict == "undecided" and each.pooled and each.pooled.verdict in ("better", "worse")
        for each in comparisons
    ):
        opening = "Some differences show only when their settings are pooled: see `shakedown findings`. "
    return terminal.page(
        [
            *lines,
            *terminal.paragraph(f"{opening}{formatting.count(len(comparisons), 'comparison')}: {counts}."),
        ]
    )


def as_json(explanations: Sequence[Explanation]) -> str:
    names = ("workload", "metric", "by", "level", "baseline", "factors", "ratio", "low", "high", "verdict")
    objects = []
    for each in explanations:
        own = {
            name: getattr(each, name) for name in ("faster", "slower", "slowdown", "extra_seconds", "gaps")
        }
        lists = {
            name: list(map(asdict, getattr(each, name)))
            for name in ("causes", "parts", "changes", "evidence")
        }
        answer = {"explanation": each.causes[0].name if each.causes else "unexplained"}
        compared = {name: getattr(each.comparison, name) for name in names}
        objects.append(compared | answer | own | lists | {"remarks": remarks(each.comparison)})
    return json.dumps(objects, indent=1, allow_nan=False)
