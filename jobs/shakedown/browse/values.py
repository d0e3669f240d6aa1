"""A campaign's values by configuration, and the list of its runs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import median

from shakedown.core import formatting, hostlist, progress, results, terminal
from shakedown.core.amendments import EXCLUDED
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError, match_name, suggest
from shakedown.core.schema import Run
from shakedown.core.units import CommonUnits
from shakedown.expected import Beside, Expectations

_Figure = tuple[str, str, str]  # A metric, its unit, and which way is better.


def chosen(campaign: Campaign, workload: str | None) -> list[Run]:
    """All that are recorded, of one workload if it is named."""
    runs = list(campaign.recorded.values())
    names = dict.fromkeys(run["workload"] for run in runs)
    if workload is not None and not (workload := match_name(asked := workload, names)):
        raise InputError(
            f"--workload {asked}: {campaign.directory} has no run of it; {suggest(asked, names)}"
        )
    return [run for run in runs if workload in (None, run["workload"])]


def heading(campaign: Campaign) -> Iterator[str]:
    header = campaign.header
    question = header.get("question")
    yield from terminal.paragraph(header["id"] + (f": {question}" if question else ""), hanging="  ")
    yield f"runs: {formatting.tally(progress.tally(campaign).most_common()) or 'none yet'}"
    if header.get("system", {}).get("lab"):
        yield results.LAB_CAUTION
    for note in campaign.amendments.notes:
        text = f"Note{note.run and ' on '}{note.run}, {formatting.day(note.time)}: {note.text}"
        yield from terminal.paragraph(text, hanging="  ")
    for name in campaign.amendments.patterns:
        yield f"{name}'s patterns were corrected after it was planned."


def _in_order(campaign: Campaign, runs: Sequence[Run]) -> list[list[Run]]:
    """Each configuration's runs, in the study's order."""
    groups = defaultdict(list)
    for run in runs:
        groups[results.configuration_of(run)].append(run)
    planned = campaign.header.get("factors", {})
    places = {(name, level): place for name, own in planned.items() for place, level in enumerate(own)}

    def place(group: list[Run]) -> list[object]:
        return [(places.get(pair, 0), formatting.natural(pair[1])) for pair in group[0]["factors"].items()]

    return sorted(groups.values(), key=place)


def _figures(runs: Sequence[Run], units: CommonUnits) -> dict[_Figure, list[float]]:
    found = defaultdict(list)
    for run in runs:
        for each in results.headlines(run["measurements"]):
            unit, multiple = units.of(run["workload"], each["metric"], each["unit"])
            found[each["metric"], unit, each.get("better", "")].append(each["value"] * multiple)
    return found


def _of_workload(campaign: Campaign, runs: Sequence[Run], expectations: Expectations) -> Iterator[str]:
    groups, units = _in_order(campaign, runs), CommonUnits()
    shared = {n: v for n, v in runs[0]["factors"].items() if all(g[0]["factors"].get(n) == v for g in groups)}
    rows: dict[_Figure, list[list[str]]] = defaultdict(list)
    lacking, sources = [], dict[str, None]()
    for group in groups:
        label = formatting.levels({n: v for n, v in group[0]["factors"].items() if n not in shared})
        good = results.timed_or_profiled(group)
        tried = [run for run in group if not good or run.get("profiled") == good[0].get("profiled")]
        label += " (profiled)" * bool(good and good[0].get("profiled"))
        if not (figures := _figures(good, units)):
            why = "only curves, which the report draws" if good else f"no valid run of {len(group):,}"
            lacking.append(f"  {label}{label and ': '}{why}")
        for key, values in figures.items():
            middle, ends = median(values), " to ".join(map(formatting.number, (min(values), max(values))))
            counted = f"{len(values):,}" + (f" of {len(tried):,}" if len(values) < len(tried) else "")
            rows[key].append([label.strip(), formatting.number(middle), ends * bool(values[1:]), counted])
            beside = expectations.beside(good, key[0], middle, key[1]) or Beside()
            rows[key][-1] += [beside.expected, beside.share, beside.nominal]
            sources[beside.source] = None
    yield from ("", formatting.labelled(runs[0]["workload"], shared))
    table = [["metric", "configuration", "median", "range", "runs", "expected", "of that", "of nominal"]]
    for key, own in rows.items():
        titles = [formatting.axis(*key), *[""] * len(own)]
        table += [[title, *row] for title, row in zip(titles, own, strict=False)]
    used = [column for column in zip(*table, strict=True) if any(column[1:])]
    right = {place for place, column in enumerate(used) if column[0] in ("median", "runs", "expected")}
    yield from terminal.columns(zip(*used, strict=True), right, "  ")
    yield from lacking
    if named := formatting.series(filter(None, sources), 8):
        yield from terminal.paragraph(f"expected by: {named}", "  ", "  ")


def by_configuration(campaign: Campaign, runs: Sequence[Run], expectations: Expectations) -> Iterator[str]:
    counted, by_workload = set(map(id, campaign.runs)), defaultdict(list)
    selected = 0
    for run in (run for run in runs if id(run) in counted):
        if results.is_selected(campaign.header, run["block"]):
            selected += 1
        else:
            by_workload[run["workload"]].append(run)
    if selected:
        yield f"A search's rounds and retests are a biased sample, so {selected:,} runs are only in --runs."
    for name in dict.fromkeys([*campaign.header.get("workloads", ()), *by_workload]):
        if name in by_workload:
            yield from _of_workload(campaign, by_workload[name], expectations)


def listed(campaign: Campaign, runs: Sequence[Run]) -> Iterator[str]:
    reasons, main = {run["run"]: why for run, why in campaign.excluded}, results.main_metrics(runs)
    rows = [["run", "workload", "configuration", "nodes", "status", "result, or why not"]]
    for run in sorted(runs, key=lambda run: formatting.natural(run["run"])):
        found = (
            results.find(run["measurements"], main.get(run["workload"], "")) if results.is_ok(run) else None
        )
        said = f"{found['metric']} {formatting.number(found['value'])} {found['unit']}" if found else ""
        said += " (profiled)" * bool(run.get("profiled") and found)
        status = EXCLUDED if run["run"] in reasons else run["status"]
        what = [
            run["run"],
            run["workload"],
            formatting.levels(run["factors"]),
            hostlist.fold(run.get("hosts", [])),
        ]
        rows.append([*what, status, reasons.get(run["run"]) or said or run.get("reason", "")])
    yield from ("", *terminal.columns(rows, widest={3: 30}))
