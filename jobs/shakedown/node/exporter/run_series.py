"""The series of one run, and of one configuration's runs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from statistics import median

from shakedown.core.counters import COUNTERS
from shakedown.core.counters.model import CpuTime
from shakedown.node.exporter.legend import describe
from shakedown.node.exporter.page import Page, Part
from shakedown.node.exporter.runs import RUNNING, UNFINISHED, FollowedRun
from shakedown.node.exporter.window import window

_NOT_BUSY = ("cpu_idle_seconds", "cpu_iowait_seconds")


def _configuration_labels(campaign: str, run: FollowedRun) -> dict[str, str]:
    labels = {"campaign": campaign, "workload": run.workload, "config": describe(run.factors)}
    for factor in sorted(run.factors):
        name = "factor_" + re.sub(r"[^a-zA-Z0-9_]", "_", factor)
        while name in labels:
            name += "_"
        labels[name] = run.factors[factor]
    return labels


def window_of(run: FollowedRun) -> dict[str, str]:
    return window(run.started or run.ended, None if run.status == RUNNING else run.ended)


def span_labels(campaign: str, run: FollowedRun, levels: str) -> dict[str, str]:
    return {
        "campaign": campaign,
        "run": run.run,
        "workload": run.workload,
        "config": describe(run.factors),
        "levels": levels,
        "nodes": run.nodes.name or "not recorded",
        "status": run.status,
        "start": str(round(1000 * (run.started or run.ended))),
        **window_of(run),
    }


def span(campaign: str, run: FollowedRun, levels: str) -> Part:
    """Of a run that is over."""
    page = Page()
    page.add("shakedown_run_span", span_labels(campaign, run, levels), run.ended)
    times = {name: spent for name, spent in run.counters.items() if _is_cpu_time(name)}
    if (whole := sum(times.values())) > 0 and _NOT_BUSY[0] in times:
        busy = 1 - sum(times.get(name, 0) for name in _NOT_BUSY) / whole
        page.add("shakedown_run_cpu_busy_ratio", {"campaign": campaign, "run": run.run}, busy)
    return page.part()


def _is_cpu_time(name: str) -> bool:
    return name in COUNTERS and isinstance(COUNTERS[name].source, CpuTime)


def under_way(campaign: str, run: FollowedRun, hosts: Iterable[str]) -> Part:
    page, labels = Page(), {**_configuration_labels(campaign, run), "run": run.run, "slurm_job": run.job}
    page.add("shakedown_run_live", labels, 1)
    for host in hosts:
        page.add("shakedown_node_run", {**labels, "node": host}, 1)
    return page.part()


def details(campaign: str, run: FollowedRun) -> Part:
    page, named = Page(), {"campaign": campaign, "run": run.run}
    labels = {**_configuration_labels(campaign, run), **named}
    profiled = "true" if run.profiled else ""
    outcome = {"status": run.status, "reason": run.reason, "profiled": profiled}
    what = {"workload": run.workload, "config": labels["config"], **outcome}
    where = {"nodes": run.nodes.name, "pattern": run.nodes.pattern, "slurm_job": run.job}
    page.add("shakedown_run_details", {**named, **what, **where, **window_of(run)}, 1)
    if run.status not in (RUNNING, UNFINISHED):
        page.add("shakedown_run_info", {**labels, **outcome}, 1)
    if run.started is not None:
        page.add("shakedown_run_start_timestamp_seconds", named, run.started)
        if run.status != RUNNING:
            page.add("shakedown_run_end_timestamp_seconds", named, run.ended)
    for claim, verdict, detail in run.claims:
        page.add("shakedown_run_claim", {**named, "claim": claim, "verdict": verdict, "detail": detail}, 1)
    for name, counter in COUNTERS.items():
        if name in run.counters:
            about = {"counter": name, "unit": counter.unit}
            page.add("shakedown_run_counter", {**named, **about}, run.counters[name])
    for (metric, unit, better), value in run.values.items() if run.status == "ok" else ():
        about = {"metric": metric, "unit": unit, "better": better, "profiled": profiled}
        page.add("shakedown_result", {**labels, **about}, value)
    return page.part()


def medians(runs: Sequence[FollowedRun]) -> Iterator[tuple[dict[str, str], float]]:
    """Each metric's labels, and its median over one configuration's runs."""
    for key in {key: None for run in runs for key in run.values}:
        value = median(run.values[key] for run in runs if key in run.values)
        yield dict(zip(("metric", "unit", "better"), key)), value


def configuration(campaign: str, runs: Sequence[FollowedRun]) -> Part:
    page, labels, factors = Page(), _configuration_labels(campaign, runs[0]), runs[0].factors
    named = {key: labels[key] for key in ("campaign", "workload", "config")}
    page.add("shakedown_config_runs", named, len(runs))
    for factor, level in factors.items():
        others = {name: factors[name] for name in factors if name != factor}
        about = {"factor": factor, "level": level, "others": describe(others) if others else ""}
        page.add("shakedown_config_level", {**named, **about}, 1)
    for metric, value in medians(runs):
        page.add("shakedown_config_result", {**labels, **metric}, value)
    for name in (name for name, counter in COUNTERS.items() if counter.by_configuration):
        if values := [run.counters[name] for run in runs if name in run.counters]:
            page.add("shakedown_config_counter", {**named, "counter": name}, median(values))
    return page.part()
