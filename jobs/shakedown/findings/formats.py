"""Findings as text and as JSON."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Sequence

from shakedown.analysis import formats
from shakedown.core import terminal
from shakedown.core.campaign import Campaign
from shakedown.findings import Findings, mix, winner


def script_command(campaigns: Collection[Campaign], found: Findings, options: Sequence[str] = ()) -> str:
    """The command that prints the chosen configuration's job script; empty if there can be none."""
    directories = [str(each.directory) for each in campaigns]
    if found.configuration and all("search" in each.header for each in campaigns):
        return shlex.join(["shakedown", "search", directories[0], "--format", "sbatch"])
    if not (found.configuration and winner.examples(campaigns, found.configuration)):
        return ""
    return shlex.join(["shakedown", "findings", *directories, *options, "--format", "sbatch"])


def tuning_advice(campaigns: Collection[Campaign], found: Findings) -> str:
    """A sentence to follow the job script's command; empty unless the configuration has a root tuning."""
    if not (found.configuration and winner.tunes_as_root(campaigns, found.configuration)):
        return ""
    return (
        "To keep its root tuning for good, `--format tuned` gives a tuned profile, "
        "and `--format ansible` the tasks that install it."
    )


def as_text(found: Findings, command: str, tuning: str = "") -> str:
    lines = [
        line for sentence in found.sentences for line in terminal.paragraph(f"- {sentence}", hanging="  ")
    ]
    if found.advice:
        lines += ["", *terminal.paragraph(found.advice + " For its job script:" * bool(command))]
        lines += [f"  {command}"] * bool(command)
        lines += terminal.paragraph(tuning)
    if found.caveats:
        lines += ["", *terminal.paragraph(" ".join(found.caveats))]
    return terminal.page(lines).lstrip("\n")


def as_json(found: Findings) -> str:
    effects = (
        formats.as_object(each.overall) | {"more_blocks": each.more_blocks, "text": text}
        for each, text in found.effects
    )
    figures = [*found.mix.figures, *found.mix.ratios] if found.mix else []
    return formats.json_lines([*effects, *map(mix.as_object, figures)])
