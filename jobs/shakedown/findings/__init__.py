"""A campaign's answer in a few sentences. docs/findings.md describes it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from shakedown.analysis import Effect
from shakedown.analysis.mix import Mix
from shakedown.analysis.sources import CampaignSource
from shakedown.findings import caveats, choice, energy, mix, sentences, subject
from shakedown.findings.causes import Causes
from shakedown.findings.subject import Subject

__all__ = ["Findings", "findings"]


@dataclass(frozen=True)
class Findings:
    sentences: list[str]  # The largest established effect first.
    advice: str  # Which configuration to use. Empty if the factors are no choices, as node counts are not.
    configuration: dict[str, str] | None  # Its levels.
    caveats: list[str]
    effects: list[tuple[Effect, str]]  # Every effect behind the sentences, each with a sentence of its own.
    mix: Mix | None = None  # If the study gives its workloads shares.


def of(asked: Subject) -> Findings:
    wording = sentences.Wording(Causes(asked.analysis.campaigns))
    chosen = choice.choose(asked)
    savings, rest = energy.trade_offs(asked.effects)
    return Findings(
        [*(mix.summary(asked.mix) if asked.mix else ()), *savings, *wording.summary(rest)],
        chosen.sentence if chosen else "",
        chosen.levels if chosen else None,
        list(caveats.sentences(asked)),
        [(each, wording.sentence([each])) for each in sentences.by_importance(asked.effects)],
        asked.mix,
    )


def findings(
    campaigns: CampaignSource | Sequence[CampaignSource],
    by: str | None = None,
    baseline: str | None = None,
    margin: float | None = None,
) -> Findings:
    """The arguments are those of `shakedown.analysis.compare`, whose ratios and verdicts these rest on."""
    return of(subject.study(campaigns, by, baseline, margin))
