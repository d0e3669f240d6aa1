"""Applying a workload's corrected `metrics` and `check` to the output that a campaign has stored."""

import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from shakedown.amend import reading
from shakedown.core import amendments, formatting
from shakedown.core.campaign import PLAN, Campaign, read_attempt
from shakedown.core.errors import InputError, suggest
from shakedown.core.factors import configure
from shakedown.core.integrity import sha256
from shakedown.core.model.plan import Plan
from shakedown.core.model.workload import PatternsDict, WorkloadDict
from shakedown.core.schema import Run
from shakedown.node.runner.streaks import FAILURES
from shakedown.plan.write import adopt_inputs
from shakedown.spec import workload as workload_file

_NOT_COMPARED = ("name", "summary", "bundle", "metrics", "check")


@dataclass
class Rereading:
    entries: list[tuple[str, Mapping[str, Any]]] = field(default_factory=list)  # For the amendments.
    lines: list[str] = field(default_factory=list)
    is_good: bool = True


def _files(campaign: Campaign, plan: Plan, given: Sequence[Path]) -> dict[str, Path]:
    """By the name of each workload that is to be read again."""
    sources = {name: Path(source["path"]) for name, source in campaign.header.get("sources", {}).items()}
    if not given and not (sources and all(path.exists() for path in sources.values())):
        raise InputError(
            f"{campaign.directory}: its workloads' files are not known here; name the corrected file"
        )
    found = {} if given else sources
    for path in given:
        name = workload_file.load(path).name
        meant = [each for each in plan["workloads"] if each == name or sources.get(each) == path.resolve()]
        if not meant:
            raise InputError(
                f"{path}: {campaign.directory} has no workload '{name}'; {suggest(name, plan['workloads'])}"
            )
        found |= dict.fromkeys(meant, path)
    return found


def _patterns_of(workload: WorkloadDict) -> PatternsDict:
    return {"metrics": workload["metrics"], "check": workload["check"]}


def _first_records(campaign: Campaign) -> dict[str, Run]:
    if not campaign.amendments.readings:
        return campaign.recorded
    return {run["run"]: run for each in campaign.attempts for run in read_attempt(each.path).runs}


def _outcome(name: str, now: Sequence[Run], untouched: Counter[str]) -> Iterator[str]:
    statuses = formatting.tally(Counter(run["status"] for run in now).most_common())
    yield f"{name}: {formatting.count(len(now), 'run')} read again" + (f": {statuses}" if now else "")
    for reason, count in Counter(run["reason"] for run in now if run["status"] != "ok").most_common(3):
        yield f"  {count:,}: {reason}"
    for why, count in untouched.items():
        yield f"  {formatting.count(count, 'run')} left as before: {why}"


def _read(campaign: Campaign, plan: Plan, name: str, runs: Sequence[Run], made: Rereading) -> None:
    now: list[Run] = []
    untouched: Counter[str] = Counter()
    checksum = amendments.checksum(_patterns_of(plan["workloads"][name]))
    for run in runs:
        if not reading.can_change(run):
            untouched["no pattern can mend an exit status, a time-out or a refuted proof"] += 1
        elif campaign.output(run) and (
            found := reading.again(configure(plan, name, run["factors"]), run, campaign.printed(run))
        ):
            found["patterns"] = checksum
            now.append({**run, **found})
            made.entries.append(("reading", amendments.naming(run) | {"reading": found}))
        elif run["status"] == "ok":
            raise InputError(
                f"{campaign.directory}: the output of {run['run']} is missing or cut, so its old value would stand "
                "beside new ones; restore records/ from a copy, or plan the study again"
            )
        else:
            untouched["its output is missing or cut, or a proof was refuted on one of its nodes"] += 1
    made.lines += _outcome(name, now, untouched)
    made.is_good &= all(run["status"] == "ok" for run in now)


def reread(campaign: Campaign, given: Sequence[Path]) -> Rereading:
    """Nothing is written yet. `keep` does that."""
    if not (campaign.directory / PLAN).exists():
        raise InputError(f"{campaign.directory}: holds imported results; import them again, with --replace")
    plan, made, first = campaign.plan(), Rereading(), _first_records(campaign)
    for name, path in _files(campaign, plan, given).items():
        loaded, current = workload_file.load(path).as_dict(), plan["workloads"][name]
        adopt_inputs([loaded])
        others = [k for k, v in loaded.items() if k not in _NOT_COMPARED and v != dict(current).get(k)]
        corrected = _patterns_of(loaded)
        if others:
            keys = formatting.series(f"`{key}`" for key in others)
            made.lines.append(f"{path}: the change to {keys} is not applied; that takes a new campaign")
        if corrected == _patterns_of(current) and name not in campaign.amendments.patterns:
            made.lines.append(f"{name}: `metrics` and `check` are as they were planned in {path}")
            continue
        plan["workloads"][name] = {**current, **corrected}
        digest = "" if others else sha256(path)
        made.entries.append(("patterns", {"workload": name, "patterns": corrected, "sha256": digest}))
        _read(campaign, plan, name, [run for run in first.values() if run["workload"] == name], made)
    return made


def keep(campaign: Campaign, made: Rereading) -> None:
    """The blocks that have yet to begin then try again what kept failing."""
    if made.entries:
        campaign.amendments.add(made.entries)
        shutil.rmtree(campaign.directory / FAILURES, ignore_errors=True)
        if campaign.stopped:
            made.lines.append("`shakedown resume --retry` makes the runs that were not launched.")
