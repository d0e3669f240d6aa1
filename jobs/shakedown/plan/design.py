"""Expand a study's factors into the configurations that a site can run, and those that it must skip."""

import itertools
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from shakedown.core import formatting, hostlist
from shakedown.core.factors import configure
from shakedown.core.levels import Unavailable, filesystem
from shakedown.core.model.plan import Plan
from shakedown.core.schema import FleetState, SearchState, Skip
from shakedown.plan import energy, every_node
from shakedown.plan.resolve import Resolved, resolve
from shakedown.plan.schedule import JobShape, PlannedConfig
from shakedown.spec import yamlfile
from shakedown.spec.site import Site
from shakedown.spec.study import Study
from shakedown.spec.yamlfile import Document

MOST_RUNS = 1_000_000
MOST_CONFIGURATIONS = 200_000
FIRST_REPEATS, MORE_REPEATS, MOST_REPEATS = (
    5,
    5,
    30,
)  # Of `repeats: auto`: at first, in each wave, and in all.


@dataclass(frozen=True)
class Design:
    document: Document
    study: Study
    plan: Plan
    configs: list[PlannedConfig]
    skipped: list[Skip]
    factors: dict[str, list[str]]
    baseline: dict[str, str]
    notes: list[str]
    sources: dict[str, Path]  # The files of the user's own workloads.
    search: SearchState | None = None  # Its state, and then `configs` are only its first round.
    fleet: FleetState | None = None  # With it, `configs` has each configuration once for each group.
    contract: bytes = b""
    shares: Mapping[str, float] = field(default_factory=dict)


def plan_config(
    plan: Plan, config_id: str, workload: str, factors: dict[str, str], repeats: int
) -> PlannedConfig:
    found = configure(plan, workload, factors)
    shape = JobShape(found.placement.nodes, found.job_options, found.features)
    contends = bool(found.filesystem and filesystem.is_shared(found.filesystem))
    return PlannedConfig(
        config_id, workload, factors, shape, found.seconds, found.timeout, repeats, contends=contends
    )


def _cross(document: Document, study: Study, resolved: Resolved) -> tuple[list[PlannedConfig], list[Skip]]:
    usual = FIRST_REPEATS if study.repeats == "auto" else study.repeats
    sizes = [math.prod(map(len, row.factors.values())) for row in resolved.rows]
    runs = sum(size * (row.repeats or usual) for size, row in zip(sizes, resolved.rows, strict=True))
    if runs > MOST_RUNS or sum(sizes) > MOST_CONFIGURATIONS:
        raise document.error(
            ("factors",),
            f"it comes to {runs:,} runs of {sum(sizes):,} configurations, and the limits are {MOST_RUNS:,} and "
            f"{MOST_CONFIGURATIONS:,}; drop levels or repeats, or split the study",
        )
    pinned = len(hostlist.expand(study.nodelist))
    configs: list[PlannedConfig] = []
    skipped: list[Skip] = []
    for row in resolved.rows:
        for levels in itertools.product(*row.factors.values()):
            factors = dict(zip(row.factors, levels, strict=True))
            try:
                config = plan_config(
                    resolved.plan, f"c{len(configs) + 1}", row.workload, factors, row.repeats or usual
                )
                if 0 < pinned < config.shape.nodes:
                    raise Unavailable(
                        f"it needs {config.shape.nodes} nodes, and the study's nodelist has {pinned}"
                    )
                configs.append(config)
            except Unavailable as reason:
                skipped.append({"workload": row.workload, "factors": factors, "reason": str(reason)})
    if not configs:
        reasons = dict.fromkeys(f"{skip['workload']}: {skip['reason']}" for skip in skipped)
        raise document.error((), "none of it can run on this site:\n  " + "\n  ".join(list(reasons)[:10]))
    one_world = {name: each["mpi"] and not each["alone"] for name, each in resolved.plan["workloads"].items()}
    if study.profile == "all":
        configs = [replace(config, profiled=one_world[config.workload]) for config in configs]
    elif study.profile == "once":
        wanted = [config for config in configs if one_world[config.workload]]
        configs += [replace(config, id=f"{config.id}p", repeats=1, profiled=True) for config in wanted]
    return configs, skipped


def _unpaired(configs: list[PlannedConfig], factor: str) -> bool:
    """Does changing this factor alone ever change the job's shape?"""
    shapes = defaultdict(set)
    for config in configs:
        others = tuple(level for name, level in config.factors.items() if name != factor)
        shapes[config.workload, others].add(config.shape)
    return any(len(found) > 1 for found in shapes.values())


def design(path: Path, site: Site, overrides: Mapping[str, object]) -> Design:
    """`overrides` replace the study's own keys."""
    return design_of(yamlfile.read(path), site, overrides)


def design_of(document: Document, site: Site, overrides: Mapping[str, object]) -> Design:
    study = document.validate(Study)
    if overrides:
        study = Document("the options", study.model_dump(by_alias=True) | dict(overrides)).validate(Study)
    fleet = every_node.choose(document, study, site) if study.every_node else None
    study = every_node.with_soak(study)
    chosen = every_node.in_service(fleet) if fleet else len(hostlist.expand(study.nodelist))
    resolved = every_node.adjust(document, study, resolve(document, study, site, chosen), chosen)
    configs, skipped = _cross(document, study, resolved)
    contract, doubts = every_node.read_contract(document, study, resolved.plan, "contract" in overrides)

    factors: dict[str, list[str]] = {}
    for row in resolved.rows:
        for factor, levels in row.factors.items():
            factors[factor] = list(dict.fromkeys([*factors.get(factor, ()), *levels]))
    notes, baseline = [*resolved.notes, *site.notes, *doubts, *energy.notes(document, resolved.plan)], {}
    several_shapes = len({config.shape for config in configs}) > 1
    for factor, levels in factors.items():
        running = {config.factors.get(factor) for config in configs}
        wanted = resolved.baseline.get(factor, levels[0])
        baseline[factor] = next((level for level in (wanted, *levels) if level in running), wanted)
        if baseline[factor] != wanted:
            skip = formatting.level(factor, wanted)
            notes.append(f"The baseline {skip} is skipped, so {baseline[factor]} takes its place.")
        if several_shapes and not fleet and _unpaired(configs, factor):
            where = (
                "on the study's node list"
                if study.nodelist
                else "perhaps on other nodes (a `nodelist` pins them)"
            )
            notes.append(
                f"Levels of {factor} need jobs of their own, so they are compared unpaired, {where}."
            )
    search = None
    if fleet and (study.search or study.repeats == "auto"):
        raise document.error(("every_node",), "it can't go with `search` or `repeats: auto`; keep one")
    if study.search:
        from shakedown.plan.first_round import first_round

        configs, search = first_round(document, study, resolved, configs, baseline)
    elif study.retest and study.repeats == "auto":
        raise document.error(("retest",), "it can't go with `repeats: auto`; give a number of repeats")
    if fleet:
        configs = every_node.cover(fleet, configs, {row.workload for row in resolved.rows if row.elastic})
    elif (used := max(config.shape.nodes for config in configs)) < chosen:
        notes.append(
            f"It runs on the first {used:,} of the {chosen:,} chosen nodes; `every_node: true` takes them all in turn."
        )
    made = Design(
        document, study, resolved.plan, configs, skipped, factors, baseline, notes, resolved.sources
    )
    return replace(made, search=search, fleet=fleet, contract=contract, shares=resolved.shares)
