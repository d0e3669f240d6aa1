"""A study, crossed out for a site: what runs, what is skipped, and what the reader should know."""

import itertools
import math
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from shakedown.core import hostlist
from shakedown.core.levels import Spec, Unavailable
from shakedown.core.run.configuration import configure
from shakedown.core.schema import Skip
from shakedown.plan.resolve import Resolved, resolve
from shakedown.plan.schedule import Cell, Shape
from shakedown.spec import yamlfile
from shakedown.spec.site import Site
from shakedown.spec.study import Study
from shakedown.spec.yamlfile import Document

MOST_RUNS = 1_000_000
MOST_CONFIGURATIONS = 200_000
ADAPTIVE = {"first": 5, "step": 5, "most": 30}


@dataclass(frozen=True)
class Design:
    document: Document
    study: Study
    plan: Spec
    cells: list[Cell]
    skipped: list[Skip]
    factors: dict[str, list[str]]
    baseline: dict[str, str]
    notes: list[str]
    search: Spec | None = None  # Its state, and then `cells` are only its first round.


def make_cell(plan: Spec, config: str, workload: str, factors: dict[str, str], repeats: int) -> Cell:
    found = configure(plan, workload, factors)
    shape = Shape(found.placement.nodes, found.placement.job_options, found.tuning.features)
    return Cell(config, workload, factors, shape, found.seconds, found.timeout, repeats)


def _cross(document: Document, study: Study, resolved: Resolved) -> tuple[list[Cell], list[Skip]]:
    usual = ADAPTIVE["first"] if study.repeats == "auto" else study.repeats
    sizes = [math.prod(map(len, row.factors.values())) for row in resolved.rows]
    runs = sum(size * (row.repeats or usual) for size, row in zip(sizes, resolved.rows, strict=True))
    if runs > MOST_RUNS or sum(sizes) > MOST_CONFIGURATIONS:
        raise document.error(
            ("factors",),
            f"it comes to {runs:,} runs of {sum(sizes):,} configurations, and the limits are {MOST_RUNS:,} and "
            f"{MOST_CONFIGURATIONS:,}; drop levels or repeats, or split the study",
        )
    pinned = len(hostlist.expand(study.nodelist))
    cells: list[Cell] = []
    skipped: list[Skip] = []
    for row in resolved.rows:
        for levels in itertools.product(*row.factors.values()):
            factors = dict(zip(row.factors, levels, strict=True))
            try:
                cell = make_cell(
                    resolved.plan, f"c{len(cells) + 1}", row.workload, factors, row.repeats or usual
                )
                if 0 < pinned < cell.shape.nodes:
                    raise Unavailable(
                        f"it needs {cell.shape.nodes} nodes, and the study's nodelist has {pinned}"
                    )
                cells.append(cell)
            except Unavailable as reason:
                skipped.append({"workload": row.workload, "factors": factors, "reason": str(reason)})
    if not cells:
        reasons = dict.fromkeys(f"{skip['workload']}: {skip['reason']}" for skip in skipped)
        raise document.error((), "none of it can run on this site:\n  " + "\n  ".join(list(reasons)[:10]))
    one_world = {name: each["mpi"] and not each["alone"] for name, each in resolved.plan["workloads"].items()}
    if study.profile == "all":
        cells = [replace(cell, profiled=one_world[cell.workload]) for cell in cells]
    elif study.profile == "once":
        wanted = [cell for cell in cells if one_world[cell.workload]]
        cells += [replace(cell, config=f"{cell.config}p", repeats=1, profiled=True) for cell in wanted]
    return cells, skipped


def _unpaired(cells: list[Cell], factor: str) -> bool:
    """Does changing this factor alone ever change the job's shape?"""
    shapes = defaultdict(set)
    for cell in cells:
        others = tuple(level for name, level in cell.factors.items() if name != factor)
        shapes[cell.workload, others].add(cell.shape)
    return any(len(found) > 1 for found in shapes.values())


def design(path: Path, site: Site, overrides: dict[str, Any]) -> Design:
    """`overrides` replace the study's own keys."""
    document = yamlfile.read(path)
    study = document.validate(Study)
    if overrides:
        study = Document("the options", study.model_dump(by_alias=True) | overrides).validate(Study)
    resolved = resolve(document, study, site)
    cells, skipped = _cross(document, study, resolved)

    factors: dict[str, list[str]] = {}
    for row in resolved.rows:
        for factor, levels in row.factors.items():
            factors[factor] = list(dict.fromkeys([*factors.get(factor, ()), *levels]))
    notes, baseline = [*resolved.notes, *site.notes], {}
    several_shapes = len({cell.shape for cell in cells}) > 1
    for factor, levels in factors.items():
        running = {cell.factors.get(factor) for cell in cells}
        wanted = resolved.baseline.get(factor, levels[0])
        baseline[factor] = next((level for level in (wanted, *levels) if level in running), wanted)
        if baseline[factor] != wanted:
            notes.append(f"The baseline {factor}={wanted} is skipped, so {baseline[factor]} takes its place.")
        if several_shapes and _unpaired(cells, factor):
            where = (
                "on the study's node list"
                if study.nodelist
                else "perhaps on other nodes (a `nodelist` pins them)"
            )
            notes.append(
                f"Levels of {factor} need jobs of their own, so they are compared unpaired, {where}."
            )
    search = None
    if study.search:
        from shakedown.plan.first_round import open_search

        cells, search = open_search(document, study, resolved, cells, baseline)
    elif study.retest and study.repeats == "auto":
        raise document.error(("retest",), "it can't go with `repeats: auto`; give a number of repeats")
    return Design(document, study, resolved.plan, cells, skipped, factors, baseline, notes, search)
