"""A run's metrics and check, from its output and its workload's file."""

from __future__ import annotations

from shakedown.core import results
from shakedown.core.model.workload import CheckDict, MetricDict, WorkloadDict
from shakedown.core.parsers import parse
from shakedown.core.parsers.base import Parsed
from shakedown.core.run.patterns import TooSlow, first_match, last_match, number_in
from shakedown.core.schema import Check, Measurement


def _measure(result: Parsed, name: str, rule: MetricDict, text: str) -> bool:
    """Add a listed metric to the result, and say whether it was there."""
    if rule["pattern"]:
        value = number_in(last_match(rule["pattern"], text))
        if value is None:
            return False
        found: Measurement | None = {"metric": name, "value": value, "unit": rule["unit"]}
    else:
        found = results.find(result.measurements, rule["source"] or name, rule["at"])
    if found is None:
        return False
    if rule["pattern"] or rule["source"]:
        found = found.copy()
        found["metric"] = name
        found.pop("at", None)
        # What the parser found under this name is another quantity, and must not pass for a repeat.
        result.measurements = [*(m for m in result.measurements if not results.is_at(m, name)), found]
    for each in result.measurements:
        if rule["better"] and results.is_at(each, name, found.get("at")):
            each["better"] = rule["better"]
    return True


def _check(rule: CheckDict, result: Parsed, text: str, values: dict[str, str]) -> Check:
    if rule["absent"] and (match := first_match(rule["absent"], text)):
        return {"passed": False, "detail": f"the output holds '{match[0][:200]}'"}
    if rule["value"] is None or rule["tolerance"] is None:
        if rule["pattern"] and not first_match(rule["pattern"], text):
            return {"passed": False, "detail": f"the output lacks '{rule['pattern']}'"}
        return {"passed": True, "detail": "the output is as the workload's check expects"}
    if rule["metric"]:
        found = results.find(result.measurements, rule["metric"])
        number = found["value"] if found else None
    else:
        number = number_in(last_match(rule["pattern"], text))
    if number is None:
        return {"passed": False, "detail": "the output lacks the value to check"}
    try:
        wanted, tolerance = (float(each.format_map(values)) for each in (rule["value"], rule["tolerance"]))
    except ValueError as error:
        return {"passed": False, "detail": f"the check's value and tolerance must be numbers ({error})"}
    detail = f"{number:.12g} against {wanted:.12g}, within {tolerance:g}"
    return {"passed": abs(number - wanted) <= tolerance, "detail": detail}


def read_output(workload: WorkloadDict, text: str, values: dict[str, str]) -> Parsed:
    """`values` fills the placeholders of the check."""
    result = Parsed(workload["name"], "ok")
    if workload["parser"]:
        executions = parse(workload["parser"], text)
        if not executions:
            return Parsed(
                workload["name"], "failed", f"it printed nothing that the {workload['parser']} parser knows"
            )
        result = next((one for one in executions if one.status != "ok"), executions[-1])
    if result.status != "ok":
        return result
    try:
        missing = [
            name for name, rule in workload["metrics"].items() if not _measure(result, name, rule, text)
        ]
        if workload["check"]:
            result.check = _check(workload["check"], result, text, values)
    except TooSlow as error:
        return Parsed(workload["name"], "failed", str(error))
    if result.check and not result.check["passed"]:
        result.status, result.reason = "failed", f"wrong answer: {result.check['detail']}"
    elif missing:
        result.status, result.reason = "failed", f"its output lacks {', '.join(missing)}"
    return result
