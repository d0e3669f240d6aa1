"""From a study with `search` to its first round, and to the state that later rounds go on from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from shakedown.analysis.search import strategy
from shakedown.analysis.search.surrogate import Space
from shakedown.core import formatting, results
from shakedown.core.errors import suggest
from shakedown.core.factors import configure
from shakedown.core.model.plan import Plan
from shakedown.core.schema import SearchState
from shakedown.core.units import is_time
from shakedown.plan import energy
from shakedown.plan.resolve import Resolved, Row
from shakedown.plan.schedule import PlannedConfig
from shakedown.spec.study import Search, Study
from shakedown.spec.yamlfile import Document

MOST_BY_DEFAULT = 300


def _grows_with_ranks(plan: Plan, configs: Sequence[PlannedConfig]) -> bool:
    """Under weak scaling, more ranks are given more work."""
    found = [configure(plan, config.workload, config.factors) for config in configs]
    weak = any(each.parameters.get("scaling", each.workload["scaling"]) == "weak" for each in found)
    return weak and len({each.placement.ranks for each in found}) > 1


def _metric(document: Document, asked: str, plan: Plan, configs: Sequence[PlannedConfig]) -> str:
    name = configs[0].workload
    joules = energy.metrics(plan, plan["workloads"][name])
    listed = {key: rule["unit"] for key, rule in plan["workloads"][name]["metrics"].items() if rule["better"]}
    listed |= dict.fromkeys(joules, "J")
    if asked not in listed:
        asked = next((key for key in listed if key.lower() == asked.strip().lower()), asked)
    if asked and asked not in listed:
        message = f"{name} lists no metric '{asked}' with a `better`; {suggest(asked, listed)}"
        raise document.error(("search", "metric"), message)
    if not listed:
        raise document.error(
            ("search",), f"{name} has nothing to search by; give one of its metrics a `better`"
        )
    fair = [asked] if asked else list(listed)
    if _grows_with_ranks(plan, configs):
        fair = [
            key for key in fair if not (is_time(listed[key]) or key in joules) or key == results.GRIND_TIME
        ]
    if not fair:
        raise document.error(
            ("search",),
            f"{name} gives more ranks more work, so the fewest would have the best time; search by a rate, "
            "make its scaling strong, or fix the number of ranks",
        )
    return results.main_metric(fair) or fair[0]


def _check_alike(document: Document, row: Row, configs: Sequence[PlannedConfig]) -> None:
    if len(counts := sorted({config.shape.nodes for config in configs})) > 1:
        raise document.error(
            ("factors",),
            f"{row.workload} would run on {counts[0]} to {counts[-1]} nodes, and more nodes are no better "
            "configuration; give a search one level of `nodes`",
        )
    for factor in ("size", "param.scaling"):
        if len(row.factors.get(factor, ())) > 1:
            raise document.error(
                ("factors", factor), f"{factor} changes the problem; give a search one level"
            )
    if len(configs) < 2:
        raise document.error(
            ("search",), f"{row.workload} has only one combination that can run; add factors"
        )


def first_round(
    document: Document,
    study: Study,
    resolved: Resolved,
    configs: Sequence[PlannedConfig],
    baseline: dict[str, str],
) -> tuple[list[PlannedConfig], SearchState]:
    """`configs` are all that can run. Each workload is searched on its own, with an equal share of the budget."""
    asked = study.search or Search()
    if study.repeats == "auto" or study.profile != "never" or study.retest:
        raise document.error(("search",), "it can't go with `repeats: auto`, `profile` or `retest`; keep one")
    first: list[PlannedConfig] = []
    state: SearchState = {"budget": study.budget or 0, "rounds": 1, "workloads": {}}
    rows = [row for row in resolved.rows if any(config.workload == row.workload for config in configs)]
    for row in rows:
        own = [config for config in configs if config.workload == row.workload]
        if resolved.plan["workloads"][row.workload]["alone"]:
            raise document.error(("workloads",), f"{row.workload} is for comparing nodes; search another")
        _check_alike(document, row, own)
        base = {f: baseline[f] if baseline[f] in levels else levels[0] for f, levels in row.factors.items()}
        start = next((place for place, config in enumerate(own) if config.factors == base), None)
        if start is None:
            raise document.error(
                ("baseline",),
                f"{row.workload} can't run at {formatting.levels(base)}; choose another baseline",
            )
        blocks = row.repeats or study.repeats
        if blocks < 2:
            raise document.error(
                ("repeats",), "a search confirms its winner in that many blocks; give 2 or more"
            )
        space = Space.of(list(row.factors.values()), [list(config.factors.values()) for config in own])
        effects = strategy.least_screening(space)
        least = effects + strategy.FEWEST + 2 * blocks
        runs = asked.runs or max(min((len(own) - 1) // 5, MOST_BY_DEFAULT), 4 * effects + 2 * blocks)
        if runs < least:
            raise document.error(("search", "runs"), f"{row.workload}'s levels take {least} runs; give more")
        each = fmean(config.node_hours for config in own) * len(rows)
        if study.budget and (runs := min(runs, int(study.budget / each))) < least:
            raise document.error(
                ("budget",),
                f"the smallest search of {row.workload} needs a budget of about "
                f"{formatting.number(least * each, 3)} node-hours; "
                "raise it, or use a smaller size",
            )
        chosen = strategy.screening(space, start, runs - 2 * blocks, study.seed or study.name)
        first += (replace(own[place], repeats=1) for place in chosen)
        state["workloads"][row.workload] = {
            "metric": _metric(document, asked.metric, resolved.plan, own),
            "factors": row.factors,
            "baseline": base,
            "combinations": len(own),
            "runs": runs,
            "blocks": blocks,
            "node_hours": round(runs * each / len(rows), 4),
            "rounds": [{"runs": len(chosen), "contenders": len(own)}],
        }
    return first, state
