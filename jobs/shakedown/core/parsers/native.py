"""The output of Shakedown's own benchmarks.

Beside its table, rank 0 prints lines of the form `@shakedown {json}`, each under 1,000 bytes so that srun
keeps it whole:

    {"kind":"begin","format":1,"benchmark":"cg","ranks":2,"threads":1,"parameters":{"n":100}}
    {"kind":"measurement","metric":"latency","value":1.2,"unit":"us","better":"lower",
     "at":{"bytes":8},"spread":{"min":1.1,"median":1.2,"p99":1.9,"max":7.0}}
    {"kind":"phase","name":"halo","seconds":0.31}
    {"kind":"end","passed":true,"detail":"largest error 3e-13, limit 1e-10"}

`better`, `at` and `spread` are optional. A value that is not finite is printed as null.
"""

from __future__ import annotations

import json
import math
import re
import sys
from typing import Any, cast

from shakedown.core.parsers.base import Parsed
from shakedown.core.parsers.reading import Program, RunBuilder
from shakedown.core.schema import FORMAT, Measurement

_LINE = re.compile(r"@shakedown (\{.*)")
# The lines share their keys, which would else be a third of the memory of a run on 10,000 nodes.
_DECODER = json.JSONDecoder(
    object_pairs_hook=lambda pairs: {sys.intern(key): value for key, value in pairs},
    parse_constant=lambda _: None,
)


def _finite(value: Any) -> bool:
    return isinstance(value, (int, float)) and math.isfinite(value)


def _take(result: Parsed, entry: dict[str, Any]) -> None:
    kind = entry.pop("kind")
    if kind == "measurement":
        if not _finite(entry["value"]):
            result.reason = f"{entry['metric']} is not a finite number"
        elif isinstance(entry["metric"], str) and isinstance(entry["unit"], str):
            result.measurements.append(cast(Measurement, entry))
    elif kind == "phase" and _finite(entry["seconds"]):
        result.phases[entry["name"]] = entry["seconds"]
    elif kind == "end":
        result.check = {"passed": entry["passed"] is True, "detail": str(entry["detail"])}


def parse(text: str) -> list[Parsed]:
    results: list[Parsed] = []
    for match in _LINE.finditer(text):
        try:
            entry = _DECODER.decode(match[1])
            if entry["kind"] == "begin":
                result = Parsed(str(entry["benchmark"]), "truncated")
                result.ranks, result.threads = int(entry["ranks"]), int(entry["threads"])
                result.parameters = {name: str(value) for name, value in entry["parameters"].items()}
                if entry["format"] != FORMAT:
                    result.reason = f"its output has format {entry['format']}, which this release can't read"
                results.append(result)
            elif results:
                _take(results[-1], entry)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            if results:
                results[-1].reason = "a line of its results is garbled"
    for result in results:
        if result.check is None:
            result.reason = "its output stops before the check"
        elif not result.check["passed"]:
            result.status, result.reason = "failed", f"wrong answer: {result.check['detail']}"
        else:
            result.status = "failed" if result.reason else "ok"
    return results


def read(text: str) -> list[RunBuilder]:
    return [RunBuilder(**vars(parsed)) for parsed in parse(text)]


PROGRAM = Program(read, opens=(r'@shakedown \{"kind": ?"begin"',))
