"""Prometheus' text format, in parts that are written once and served for as long as they hold."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

HELP = {
    "shakedown_campaign_info": "A campaign that is recent or running, and its study.",
    "shakedown_campaign_planned_runs": "Runs in the manifest.",
    "shakedown_campaign_runs": "Runs recorded, by status.",
    "shakedown_campaign_live_blocks": "Blocks whose job is running now.",
    "shakedown_campaign_activity_timestamp_seconds": "When a job last wrote to the campaign.",
    "shakedown_campaign_damaged_records": "Lines of records that could not be read.",
    "shakedown_campaign_start_timestamp_seconds": "When its first job began or, until then, when it was planned.",
    "shakedown_campaign_end_timestamp_seconds": "When its latest run ended; the present while a job runs.",
    "shakedown_campaign_seen_timestamp_seconds": "The present, while all of the campaign's series are served.",
    "shakedown_campaign_remaining_seconds": "The time that the blocks now running would need for all that is left.",
    "shakedown_campaign_window": "The campaign's time, as a dashboard's address gives it.",
    "shakedown_campaign_fault": "A run that is not valid, or a block that ended early; the value is when.",
    "shakedown_campaign_factor": "A factor that varies. The lowest value is for the one to show first.",
    "shakedown_campaign_level": "A level that has begun, and its colour. The value gives the study's order.",
    "shakedown_workload_metric": "A workload's metric. The value is below 1 for a primary one.",
    "shakedown_run_live": "A run that is under way.",
    "shakedown_node_run": "The run that is on a node now. Join to node counters on the label node.",
    "shakedown_run_span": "A run on the campaign's timeline. The value is its end, or the present.",
    "shakedown_run_cpu_busy_ratio": "The share of its nodes' CPU time that was in use during a run.",
    "shakedown_run_info": "A recorded run, with its status and levels.",
    "shakedown_run_details": "Where a run is or was, and how it stands.",
    "shakedown_run_seen_timestamp_seconds": "The present, while the run's details are served.",
    "shakedown_run_start_timestamp_seconds": "When a run started.",
    "shakedown_run_end_timestamp_seconds": "When a run ended.",
    "shakedown_run_claim": "A claim of a run's proof, with its verdict; or one of its flags.",
    "shakedown_run_counter": "A counter over a run and its nodes, in the unit that the label names.",
    "shakedown_result": "A headline result of a valid run, in the unit that the label names.",
    "shakedown_config_key": "A configuration's short name, its place, and its colour by each factor.",
    "shakedown_config_level": "A level of a configuration, and its other factors' levels.",
    "shakedown_config_runs": "Valid runs of a configuration.",
    "shakedown_config_result": "The median result of a configuration's valid runs.",
    "shakedown_config_counter": "The median of a counter over a configuration's valid runs.",
    "shakedown_finding": "A sentence of the campaign's findings.",
    "shakedown_effect": "A level's ratio to its baseline, with its verdict. Above 1 is better.",
    "shakedown_effect_counter": "A counter that differs between a level and its baseline; the highest differs most.",
    "shakedown_history_result": "The median result of a configuration in a campaign of any age.",
    "shakedown_history_start_timestamp_seconds": "When the first campaign that measured a workload began.",
    "shakedown_history_step": "A step, drift, outage or recovery; the value is when.",
    "shakedown_history_note": "What the history lacks.",
    "shakedown_history_seen_timestamp_seconds": "The present.",
    "shakedown_node_relayed": "A node whose counters come through the shared directory.",
    "shakedown_exporter_unreadable_campaigns": "Campaigns left out; the exporter's log says why.",
    "shakedown_exporter_omitted_configurations": "Configurations left out to bound the number of series.",
}
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})

Part = Mapping[str, bytes]  # Whole lines, by the metric's name.
_Made = TypeVar("_Made")


def pairs(labels: Mapping[str, str]) -> str:
    return ",".join(f'{key}="{text.translate(_ESCAPES)}"' for key, text in labels.items() if text)


class Page:
    """A series that is added twice keeps its last value, since Prometheus refuses repeats."""

    def __init__(self) -> None:
        self._series: dict[str, dict[str, float]] = defaultdict(dict)
        self._included: dict[str, list[bytes]] = defaultdict(list)

    def add(self, name: str, labels: Mapping[str, str], value: float) -> None:
        self._series[name][pairs(labels)] = float(value)

    def include(self, part: Part) -> None:
        for name, lines in part.items():
            self._included[name].append(lines)

    def part(self) -> Part:
        chunks = {name: [*lines] for name, lines in self._included.items()}
        for name, series in self._series.items():
            text = "".join(f"{name}{{{labels}}} {value!r}\n" for labels, value in series.items())
            chunks.setdefault(name, []).append(text.encode(errors="replace"))
        return {name: b"".join(lines) for name, lines in chunks.items()}

    def encode(self) -> bytes:
        chunks = []
        for name, lines in self.part().items():
            if name in HELP:
                chunks.append(f"# HELP {name} {HELP[name]}\n# TYPE {name} gauge\n".encode())
            chunks.append(lines)
        return b"".join(chunks)


class Memo:
    """Results of calls, each kept until a `sweep` finds that it was not asked for since the one before."""

    def __init__(self) -> None:
        self._asked: dict[Hashable, Any] = {}
        self._earlier: dict[Hashable, Any] = {}

    def get(self, key: Hashable, make: Callable[..., _Made], *arguments: Any) -> _Made:
        """`key` must change whenever `make(*arguments)` would."""
        key = make, key
        if key not in self._asked:
            self._asked[key] = self._earlier[key] if key in self._earlier else make(*arguments)
        made: _Made = self._asked[key]
        return made

    def sweep(self) -> None:
        self._asked, self._earlier = {}, self._asked
