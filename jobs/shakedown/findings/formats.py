"""Findings as text, as JSON and as a job script."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Sequence
from dataclasses import replace

from shakedown.analysis import formats
from shakedown.core import formatting, results, terminal
from shakedown.core.campaign import PLAN, Campaign
from shakedown.core.errors import InputError, suggest
from shakedown.core.schema import Run
from shakedown.findings import Findings


def _examples(campaigns: Collection[Campaign], found: Findings) -> dict[str, tuple[Campaign, Run]]:
    """For each workload, its largest run in the chosen configuration. Applications come first."""
    chosen: dict[str, tuple[Campaign, Run]] = {}
    for campaign in campaigns:
        if found.configuration and (campaign.directory / PLAN).exists() and "search" not in campaign.header:
            runs = (
                run
                for run in filter(results.is_ok, campaign.runs)
                if all(
                    run["factors"].get(name, level) == level for name, level in found.configuration.items()
                )
            )
            described = campaign.header.get("workloads", {})
            for run in sorted(
                runs,
                key=lambda run: (
                    described.get(run["workload"], {}).get("kind") == "micro",
                    -(results.shape_count(run, "nodes") or 0),
                ),
            ):
                chosen.setdefault(run["workload"], (campaign, run))
    return chosen


def script_command(campaigns: Collection[Campaign], found: Findings, options: Sequence[str] = ()) -> str:
    """The command that prints the chosen configuration's job script; empty if there can be none."""
    directories = [str(each.directory) for each in campaigns]
    if found.configuration and all("search" in each.header for each in campaigns):
        return shlex.join(["shakedown", "search", directories[0], "--format", "sbatch"])
    if not _examples(campaigns, found):
        return ""
    return shlex.join(["shakedown", "findings", *directories, *options, "--format", "sbatch"])


def as_text(found: Findings, command: str) -> str:
    lines = [
        line for sentence in found.sentences for line in terminal.paragraph(f"- {sentence}", hanging="  ")
    ]
    if found.advice:
        lines += ["", *terminal.paragraph(found.advice + " For its job script:" * bool(command))]
        lines += [f"  {command}"] * bool(command)
    if found.caveats:
        lines += ["", *terminal.paragraph(" ".join(found.caveats))]
    return terminal.page(lines).lstrip("\n")


def as_json(found: Findings) -> str:
    return formats.json_lines(
        formats.as_object(each.overall) | {"more_blocks": each.more_blocks, "text": text}
        for each, text in found.effects
    )


def as_script(campaigns: Collection[Campaign], found: Findings, workload: str | None) -> str:
    from shakedown.plan.recipe import recipe  # It is slow to import.

    where = ", ".join(str(each.directory) for each in campaigns)
    if not found.configuration:
        raise InputError(
            f"{where}: has no configuration to recommend; see `shakedown findings` without --format"
        )
    if not (examples := _examples(campaigns, found)):
        raise InputError(
            f"{where}: has no plan with a run of {formatting.levels(found.configuration)} to make a job script from; "
            "imported results have none, and a search's is from `shakedown search --format sbatch`"
        )
    if workload is not None and workload not in examples:
        raise InputError(
            f"--workload {workload}: has no run of that configuration; {suggest(workload, examples)}"
        )
    campaign, run = examples[workload or next(iter(examples))]
    made = recipe(campaign.plan(), run["workload"], run["factors"])
    remarks = [
        found.advice,
        f"This runs {formatting.labelled(run['workload'], run['factors'])}.",
        *made.remarks,
    ]
    return "\n".join(replace(made, remarks=remarks).lines())
