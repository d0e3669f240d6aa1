"""A workload with `alone: true`: a step of its own on every node, side by side, and one record for them all."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

from shakedown.core import results
from shakedown.core.formatting import series
from shakedown.core.levels import Spec
from shakedown.core.run.assessment import Ending
from shakedown.core.run.configuration import ALONE_AT_ONCE, Configuration

_MOST_OUTPUT = 16 << 20
_GRAVITY = ("refuted", "unknown", "proved")


def on_one_node(config: Configuration) -> Configuration:
    place = config.placement
    return replace(config, placement=replace(place, nodes=1, ranks=place.ranks_per_node))


def launch(
    start: Callable[[list[str]], Ending], words: list[str], hosts: Sequence[str], output_file: Path | None
) -> tuple[Ending, dict[str, Ending]]:
    """How the whole ended, and each node. The nodes share a directory, so the program's output file is made to
    lead to each step's own output."""
    if output_file:
        output_file.symlink_to("/dev/stdout")
    begun, pool = time.monotonic(), ThreadPoolExecutor(ALONE_AT_ONCE)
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


def _measurements(workload: Spec, good: Mapping[str, Spec]) -> list[Spec]:
    """Each listed metric by node, under a headline that is the median node's."""
    found: list[Spec] = []
    for metric in workload["metrics"] if good else ():
        own = {
            host: each for host, told in good.items() if (each := results.find(told["measurements"], metric))
        }
        if not own:  # It is listed as a point of a curve.
            continue
        found.append({**next(iter(own.values())), "value": median(m["value"] for m in own.values())})
        found += ({**m, "metric": metric + results.BY_NODE, "at": {"node": host}} for host, m in own.items())
    return found


def _proof(told: Mapping[str, Spec]) -> list[Spec]:
    """Of each claim, the node that bears it out least."""
    least: dict[str, Spec] = {}
    for host, fields in told.items():
        for claim in fields["proof"]:
            earlier = least.get(claim["claim"])
            if not earlier or _GRAVITY.index(claim["verdict"]) < _GRAVITY.index(earlier["verdict"]):
                least[claim["claim"]] = {**claim, "detail": f"each node alone; on {host}, {claim['detail']}"}
    return list(least.values())


def merge(workload: Spec, assessed: Mapping[str, tuple[Spec, str]]) -> tuple[dict[str, Any], str]:
    """A record's fields and its output, from each node's. One node that is not ok fails the run, and `alone`
    says which, so that the other nodes' figures can still be judged."""
    told = {host: fields for host, (fields, _) in assessed.items()}
    bad = {
        host: {key: each[key] for key in ("status", "reason")}
        for host, each in told.items()
        if each["status"] != "ok"
    }
    first = next(iter(bad.values()), {})
    passed = [each["check"]["passed"] for each in told.values() if "check" in each]
    fields = {
        "status": "failed" if bad else "ok",
        "reason": f"not ok on {series(bad)}; the first is {first['status']}: {first['reason']}"
        if bad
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
    return fields, output[:_MOST_OUTPUT] + ("\n[the rest is left out]\n" if output[_MOST_OUTPUT:] else "")
