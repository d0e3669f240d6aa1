"""The configuration to use, as a job script and as the administrator's lasting settings."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

from shakedown.core import formatting, results
from shakedown.core.campaign import PLAN, Campaign
from shakedown.core.errors import InputError, suggest
from shakedown.core.factors import SCALE
from shakedown.core.schema import Run
from shakedown.findings.subject import is_choice


def _rank(campaign: Campaign, run: Run, chosen: Mapping[str, str]) -> tuple[int, bool, int, int]:
    """The lowest comes first: a run with the chosen factors, of an application, large, and otherwise the baseline."""
    baseline = campaign.header.get("baseline", {})
    free = {name: level for name, level in run["factors"].items() if name not in (*chosen, *SCALE)}
    return (
        len(chosen.keys() - run["factors"].keys()),
        campaign.header.get("workloads", {}).get(run["workload"], {}).get("kind") == "micro",
        -(results.shape_count(run, "nodes") or 0),
        sum(baseline.get(name, level) != level for name, level in free.items()),
    )


def examples(campaigns: Collection[Campaign], chosen: Mapping[str, str]) -> dict[str, tuple[Campaign, Run]]:
    """For each workload, the valid run in the chosen configuration that stands for it best. The best is first."""
    fitting = [
        (campaign, run)
        for campaign in campaigns
        if (campaign.directory / PLAN).exists() and "search" not in campaign.header
        for run in filter(results.is_ok, campaign.runs)
        if "imported" not in run
        and all(run["factors"].get(name, level) == level for name, level in chosen.items())
    ]
    found: dict[str, tuple[Campaign, Run]] = {}
    for campaign, run in sorted(fitting, key=lambda pair: _rank(pair[0], pair[1], chosen)):
        found.setdefault(run["workload"], (campaign, run))
    return found


def tunes_as_root(campaigns: Collection[Campaign], chosen: Mapping[str, str]) -> bool:
    first = next(iter(examples(campaigns, chosen).values()), None)
    if not first or "tuning" not in first[1]["factors"] or first[0].is_edited(PLAN):
        return False
    from shakedown.plan.root_tuning import needs_root  # It is slow to import.

    return needs_root(first[0].plan(), first[1]["factors"])


def _without_a_choice(campaigns: Collection[Campaign], where: str) -> tuple[dict[str, str], str]:
    """The baseline of one campaign whose findings choose nothing, and a remark that says so."""
    if len(campaigns) > 1:
        raise InputError(f"{where}: together they have no configuration to recommend; name one of them")
    (campaign,) = campaigns
    listed = campaign.header.get("factors", {})
    baseline = {
        name: level
        for name, level in campaign.header.get("baseline", {}).items()
        if len(listed.get(name, ())) > 1 and is_choice(name, campaigns)
    }
    if not baseline:
        return {}, "No winner: the study has no alternatives to choose between."
    return (
        baseline,
        f"No winner: no level is shown to be better, so this is the baseline, {formatting.levels(baseline)}.",
    )


def as_file(
    form: str,
    campaigns: Collection[Campaign],
    chosen: Mapping[str, str] | None,
    advice: str,
    workload: str | None,
) -> str:
    """`form` is sbatch, tuned or ansible. `chosen` and `advice` are the findings', if those have any."""
    from shakedown.plan.recipe import recipe  # These are slow to import.
    from shakedown.plan.root_tuning import root_tuning

    where = ", ".join(str(each.directory) for each in campaigns)
    if any("search" in each.header for each in campaigns):
        raise InputError(f"{where}: a search's winner is from `shakedown search --format {form}`")
    if not any((each.directory / PLAN).exists() for each in campaigns):
        raise InputError(f"{where}: has only imported results, which don't say how they were launched")
    if not chosen:
        chosen, advice = _without_a_choice(campaigns, where)
    if not (found := examples(campaigns, chosen)):
        of_what = f" of {formatting.levels(chosen)}" * bool(chosen)
        raise InputError(f"{where}: has no valid run{of_what} that it planned itself; see `shakedown status`")
    if workload is not None and workload not in found:
        raise InputError(
            f"--workload {workload}: has no run of that configuration; {suggest(workload, found)}"
        )
    campaign, run = found[workload or next(iter(found))]
    if form != "sbatch":
        untested = ["The findings did not choose this tuning over another."] * ("tuning" not in chosen)
        return root_tuning(campaign, run["factors"], [advice, *untested]).text(form)
    made = recipe(campaign, run["workload"], run["factors"])
    remarks = [advice, f"This runs {formatting.labelled(run['workload'], run['factors'])}.", *made.remarks]
    return "\n".join(replace(made, remarks=remarks).lines())
