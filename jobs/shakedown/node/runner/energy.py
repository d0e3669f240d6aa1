"""The energy of a run's timed part: each node's own account of it, and the record's metrics."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from functools import partial

from shakedown.core import results, slurm_energy
from shakedown.core.configuration import Configuration
from shakedown.core.counters import meters
from shakedown.core.model.evidence import Drawn, Nodes
from shakedown.core.schema import Measurement, RunResult
from shakedown.core.units import in_base
from shakedown.node.runner.collector_step import Collectors
from shakedown.node.runner.own_energy import drawn

FLAG = "no-energy"
_SSTAT_SECONDS = 2.0  # Between two calls, each of which asks every node.


def _measurements(source: str, before: float, joules: float, seconds: float) -> Iterator[Measurement]:
    prefix = "" if meters.is_whole_node(source) else results.OF_CPUS

    def made(name: str, value: float, unit: str) -> Measurement:
        return {"metric": prefix + name, "value": round(value, 6), "unit": unit, "source": source}

    yield {**made(results.ENERGY, joules, "J"), "better": "lower"}
    yield {**made(results.ENERGY_DELAY, joules * seconds, "J s"), "better": "lower"}
    yield made("power", joules / seconds, "W")
    yield made("startup_energy", before, "J")


def _total(told: Sequence[dict[str, Drawn]], source: str) -> Drawn:
    """A sum over only some of the nodes would be mistaken for the whole."""
    each = [own.get(source, "some nodes lack this meter") for own in told]
    values = [own for own in each if not isinstance(own, str)]
    reasons = (own for own in each if isinstance(own, str))
    return next(reasons, None) or (sum(own[0] for own in values), sum(own[1] for own in values))


def _timed_seconds(config: Configuration, record: RunResult) -> float:
    found = results.find(record["measurements"], "time")
    unit, size = in_base(found["unit"] if found else "")
    if not config.site["slurm"]["exclusive"]:
        raise meters.Withheld("other jobs may have shared the nodes")
    if config.workload["alone"] or not (found and unit == "s" and found["value"] > 0):
        raise meters.Withheld("the workload gives no `time` to a solution")
    return found["value"] * size


class Metering:
    """Of one run."""

    def __init__(self, config: Configuration, collectors: Collectors) -> None:
        self._config, self._collectors = config, collectors
        self._slurm: meters.Track | None = None

    def _slurms_track(self, sources: Collection[Collection[str]], step: str) -> meters.Track | None:
        """Slurm is asked only for what the nodes can't read themselves."""
        told = self._config.site["slurm"]["energy"]
        if not told or self._config.placement.nodes < len(sources):
            return None
        source = slurm_energy.source(told)
        if all(meters.is_whole_node(source) in map(meters.is_whole_node, own) for own in sources):
            return None
        meter = meters.Counting(source, told["period"], partial(slurm_energy.joules_of, step), len(sources))
        meter.pause = _SSTAT_SECONDS
        return meters.Track(meter)

    @contextlib.contextmanager
    def following(self) -> Iterator[None]:
        """Around the launch."""
        track = self._slurm = (
            self._slurms_track(*self._collectors.meter()) if self._config.plan["energy"] else None
        )
        if not track:
            yield
            return
        over = threading.Event()

        def follow() -> None:
            while not over.wait(max(track.due - time.monotonic(), 0)):
                track.sample(time.monotonic())

        track.sample(time.monotonic())
        (follower := threading.Thread(target=follow, daemon=True)).start()
        try:
            yield
        finally:
            over.set()
        follower.join()
        track.sample(time.monotonic())

    def _by_source(self, nodes: Nodes, seconds: float) -> dict[str, Drawn]:
        """Nodes that are one kernel, as in the lab, have one meter."""
        asked, answers = time.monotonic(), self._collectors.energy(seconds)
        own = [answers[host] for host in {node["boot_id"]: host for host, node in nodes.items()}.values()]
        told = [each["meters"] for each in own]
        found = {source: _total(told, source) for source in sorted(set().union(*told))}
        if self._slurm:
            ended = asked - min(each["since"] for each in own)
            found[self._slurm.meter.source] = drawn(self._slurm, ended, seconds)
        return found

    def add_to(self, record: RunResult, nodes: Nodes) -> None:
        if not (self._config.plan["energy"] and record["status"] == "ok"):
            return
        try:
            seconds = _timed_seconds(self._config, record)
        except meters.Withheld as reason:
            record["flags"][FLAG] = f"It has no energy: {reason}."
            return
        found = self._by_source(nodes, seconds)
        used = {
            meters.is_whole_node(name): (name, *each)
            for name, each in found.items()
            if not isinstance(each, str)
        }
        for source, before, joules in used.values():
            record["measurements"] += _measurements(source, before, joules, seconds)
        if used:
            record["provenance"]["energy_meter"] = ", ".join(sorted(each[0] for each in used.values()))
        lacking = [
            f"{name}: {each}" for name, each in found.items() if meters.is_whole_node(name) not in used
        ]
        if lacking or not found:
            record["flags"][FLAG] = f"No energy from {'; '.join(lacking) or 'any meter: none can be read'}."
