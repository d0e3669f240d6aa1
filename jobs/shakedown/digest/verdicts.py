"""A campaign's findings, and each level's ratio and verdict."""

import math
from collections.abc import Iterator
from itertools import islice

from shakedown import findings
from shakedown.analysis import Comparison
from shakedown.analysis.gaps import why_empty
from shakedown.analysis.groups import PROFILED
from shakedown.core import formatting
from shakedown.core.campaign import Campaign
from shakedown.digest import counters
from shakedown.findings import sentences, subject
from shakedown.findings.causes import Causes
from shakedown.findings.subject import Subject
from shakedown.node.exporter.analyst import Row

MOST = 1000  # Ratios of one campaign, those of primary metrics first; and as many counters.


def _question(each: Comparison) -> tuple[str, str, str]:
    return each.by, each.workload, each.metric


def _judged(asked: Subject) -> Iterator[tuple[Comparison, str]]:
    """With a note. Where `findings` is silent, they are those of `findings --by`, or else of `compare`."""
    wording = sentences.Wording(Causes(asked.analysis.campaigns))
    answered = {_question(each.overall) for each in asked.effects}
    others = [
        each
        for each in asked.analysis.effects
        if _question(each.overall) not in answered and PROFILED not in each.settings[0].factors
    ]
    for effect in (*asked.effects, *others):
        is_plain = sentences.kind(effect) in ("established", "same") and not effect.level_fails
        notes = ["Per node." * subject.is_per_node(effect.overall)]
        notes.append(effect.overall.note if is_plain else wording.sentence([effect]))
        yield effect.overall, " ".join(notes).strip()
    answered |= {_question(each.overall) for each in others}
    for each in asked.analysis.comparisons:
        if _question(each) not in answered and PROFILED not in each.factors:
            yield each, each.note


def rows(campaign: Campaign) -> Iterator[Row]:
    asked = subject.study(campaign)
    said = [("advice", why_empty([campaign], None, None))]
    if asked.analysis.comparisons:
        found = findings.of(asked)
        said = [("result", text) for text in found.sentences]
        said += [("advice", text) for text in (found.advice, *found.caveats)]
    for place, (kind, text) in enumerate(said, 1):
        if text:
            yield "shakedown_finding", {"place": f"{place:02}", "kind": kind, "text": text}, 1
    for place, (each, note) in enumerate(islice(_judged(asked), MOST)):
        labels = {
            **counters.naming(each),
            "metric": each.metric,
            "place": f"{place:04}",
            "interval": formatting.interval(each.low, each.high),
            "verdict": each.verdict,
            "note": note,
        }
        yield "shakedown_effect", labels, math.nan if each.ratio is None else each.ratio
    yield from islice(counters.rows(asked.analysis), MOST)
