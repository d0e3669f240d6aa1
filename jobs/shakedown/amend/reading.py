"""A run's stored output, read by other patterns. What was seen of its launch and its proofs stands."""

import re

from shakedown.core import results
from shakedown.core.configuration import Configuration
from shakedown.core.run.assessment import NEEDED_WITNESS, Ending, exited_badly, judge, needs_witness
from shakedown.core.run.output import read_output
from shakedown.core.schema import NodeStatus, Reading, Run, RunResult
from shakedown.node.runner import per_node

FLAG = "reread"
_FLAGGED = "Its output was read again by `shakedown reread`, with patterns that were changed after it ran."


def _ended_well(told: Run | NodeStatus) -> bool:
    """Whether nothing but its output stood, or could have stood, against it."""
    return told["status"] in ("ok", "failed", "truncated") and not exited_badly(told.get("reason", ""))


def _assessed(config: Configuration, run: Run, output: str) -> RunResult:
    parsed = read_output(config.workload, output, config.placeholders)
    status, reason = judge(config, Ending(0, False, 0, output), parsed, run["proof"])
    if status == "ok" and "no-witness" in run.get("flags", ()) and needs_witness(config):
        status, reason = "invalid", NEEDED_WITNESS
    found: RunResult = {"status": status, "reason": reason, "measurements": parsed.measurements}
    if parsed.check:
        found["check"] = parsed.check
    return {**found, "proof": [], "flags": {}}


def _on_each_node(config: Configuration, run: Run, output: str) -> RunResult | None:
    """The record has only the worst of the nodes' proofs, so a refuted one can't be laid on its own node."""
    hosts, bad = run.get("hosts", []), run["alone"]
    pieces = re.split(f"^--- ({'|'.join(map(re.escape, hosts))})\n", output, flags=re.MULTILINE)
    outputs = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    if len(outputs) < len(hosts) or output.endswith(per_node.CUT) or len(pieces) > 2 * len(hosts) + 1:
        return None
    if any(claim["verdict"] == "refuted" for claim in run["proof"]):
        return None
    single, told = per_node.on_one_node(config), dict[str, tuple[RunResult, str]]()
    for host in hosts:
        if host in bad and not _ended_well(bad[host]):
            status, reason = bad[host]["status"], bad[host]["reason"]
            told[host] = RunResult(status=status, reason=reason, measurements=[], proof=[], flags={}), ""
        else:
            told[host] = _assessed(single, run, outputs[host]), ""
    return per_node.merge(config.workload, told)[0]


def can_change(run: Run) -> bool:
    return "proof" in run and ("alone" in run or _ended_well(run))


def again(config: Configuration, run: Run, output: str) -> Reading | None:
    """`run` is the record as it was first made, and `can_change`. None if its output won't do."""
    found = _on_each_node(config, run, output) if "alone" in run else _assessed(config, run, output)
    if found is None:
        return None
    profilers = [each for each in run["measurements"] if each["metric"] in results.PROFILER_METRICS]
    is_same_time = results.find(found["measurements"], "time") == results.find(run["measurements"], "time")
    metered = [each for each in run["measurements"] if "source" in each and is_same_time]
    reading: Reading = {
        "status": found["status"],
        "reason": found["reason"],
        "measurements": [*found["measurements"], *metered, *(profilers if "profile" in run else ())],
        "flags": {**run.get("flags", {}), FLAG: _FLAGGED},
    }
    if "check" in found:
        reading["check"] = found["check"]
    if "alone" in found:
        reading["alone"] = found["alone"]
    return reading
