"""A workload with `alone: true`: a step of its own on every node, side by side, and one record for them all."""

from __future__ import annotations

import contextlib
import copy
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from statistics import median

from shakedown.core import results
from shakedown.core.configuration import NODES_AT_ONCE, Configuration
from shakedown.core.formatting import series
from shakedown.core.model.workload import WorkloadDict
from shakedown.core.run.assessment import Ending
from shakedown.core.schema import Claim, Measurement, NodeStatus, RunResult

_MOST_OUTPUT = 16 << 20
CUT = "\n[the rest is left out]\n"


def on_one_node(config: Configuration) -> Configuration:
    place, single = config.placement, copy.copy(config)
    single.placement = replace(place, nodes=1, ranks=place.ranks_per_node)
    return single


def launch(
    start: Callable[[list[str]], Ending], words: list[str], hosts: Sequence[str], output_file: Path | None
) -> tuple[Ending, dict[str, Ending]]:
    """How the whole ended, and each node. The nodes share a directory, so the program's output file is made to
    lead to each step's own output."""
    if output_file:
        output_file.symlink_to("/dev/stdout")
    begun, pool = time.monotonic(), ThreadPoolExecutor(NODES_AT_ONCE)
    try:
        lines = ([words[0], f"--nodelist={host}", *words[1:]] for host in hosts)
        endings = dict(zip(hosts, pool.map(start, lines)))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        with contextlib.suppress(OSError):
            if output_file:
                output_file.unlink()
    code = next((each.code for each in endings.values() if each.code), 0)
    return Ending(code, any(each.expired for each in endings.values()), time.monotonic() - begun, ""), endings


def _measurements(workload: WorkloadDict, good: Mapping[str, RunResult]) -> list[Measurement]:
    """Each listed metric by node, under a headline that is the median node's."""
    found: list[Measurement] = []
    for metric, rule in workload["metrics"].items() if good else ():
        own = {
            host: each for host, told in good.items() if (each := results.find(told["measurements"], metric))
        }
        if not own:  # It is listed as a point of a curve.
            continue
        found.append({**next(iter(own.values())), "value": median(m["value"] for m in own.values())})
        by_node = (rule["by_node"] or metric) + results.BY_NODE
        found += ({**m, "metric": by_node, "at": {"node": host}} for host, m in own.items())
    return found


def _proof(told: Mapping[str, RunResult]) -> list[Claim]:
    """For each claim, the worst verdict of any node."""
    least: dict[str, Claim] = {}
    for host, fields in told.items():
        for claim in fields["proof"]:
            earlier = least.get(claim["claim"])
            if not earlier or results.GRAVITY.index(claim["verdict"]) < results.GRAVITY.index(
                earlier["verdict"]
            ):
                least[claim["claim"]] = {**claim, "detail": f"each node alone; on {host}, {claim['detail']}"}
    return list(least.values())


def merge(workload: WorkloadDict, assessed: Mapping[str, tuple[RunResult, str]]) -> tuple[RunResult, str]:
    """A record's fields and its output, from each node's. One node that is not ok fails the run, and `alone`
    says which, so that the other nodes' results can still be judged."""
    told = {host: fields for host, (fields, _) in assessed.items()}
    bad: dict[str, NodeStatus] = {
        host: {"status": each["status"], "reason": each["reason"]}
        for host, each in told.items()
        if each["status"] != "ok"
    }
    first = next(iter(bad.values()), None)
    passed = [each["check"]["passed"] for each in told.values() if "check" in each]
    fields: RunResult = {
        "status": "failed" if bad else "ok",
        "reason": f"not ok on {series(bad)}; the first is {first['status']}: {first['reason']}"
        if first
        else "",
        "measurements": _measurements(
            workload, {host: each for host, each in told.items() if host not in bad}
        ),
        "proof": _proof(told),
        "flags": {name: text for each in told.values() for name, text in each["flags"].items()},
        "alone": bad,
    }
    if passed:
        fields["check"] = {
            "passed": all(passed),
            "detail": f"{sum(passed)} of {len(told)} nodes passed their own",
        }
    output = "".join(f"--- {host}\n{assessed[host][1]}\n" for host in dict.fromkeys([*bad, *told]))
    return fields, output[:_MOST_OUTPUT] + (CUT if output[_MOST_OUTPUT:] else "")
