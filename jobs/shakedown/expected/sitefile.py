"""Expected values from the file that a site writes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from shakedown.core import formatting
from shakedown.core.errors import match_name, suggest
from shakedown.expected.conditions import Conditions, Result
from shakedown.expected.source import TOLERANCE, Entry, converts
from shakedown.spec import catalog, yamlfile
from shakedown.spec.fields import Line, Listed
from shakedown.spec.yamlfile import Model

MOST_ENTRIES = 2000
ANY = "any"
_NUMBER = r"(?:\d{1,30}(?:\.\d{1,30})?|\.\d{1,30})(?:[eE][-+]?\d{1,2})?"
_QUANTITY = re.compile(rf"([-+]?{_NUMBER})(?![eE][-+]?\d|\d)\s*([^\d\s.,'].*|1/\w+)?")


def _fraction(text: object) -> float:
    match = re.fullmatch(rf"[\u00b1+]?\s*({_NUMBER})\s*(%?)", str(text).strip())
    fraction = float(match[1]) / (100 if match[2] else 1) if match else 1
    if fraction >= 1:
        raise ValueError(f"{str(text)[:80]!r} is no share below 100%; write it like 5% or 0.05")
    return fraction


Tolerance = Annotated[float, BeforeValidator(_fraction)]


class _Written(Model):
    workload: Line
    metric: Line
    value: Line
    unit: Line = ""
    levels: dict[Line, Annotated[list[Line], Listed, Field(min_length=1)]] = {}
    tolerance: Tolerance | None = None
    source: Line = ""

    @model_validator(mode="after")
    def _split_unit_off(self) -> Self:
        match = _QUANTITY.fullmatch(self.value.strip().replace(formatting.MINUS, "-"))
        if not match or not float(match[1]):
            raise ValueError(
                f"the value {self.value[:80]!r} is not a number, other than 0, and a unit; "
                "write it like 12500.5 MB/s, with a decimal point and nothing between thousands"
            )
        if match[2] and self.unit:
            raise ValueError("the unit is given twice; keep it in `value` or in `unit`")
        self.value, self.unit = match[1], match[2] or self.unit
        return self


class _File(Model):
    expected: Annotated[list[_Written], Listed, Field(min_length=1)]
    tolerance: Tolerance = TOLERANCE
    source: Line = ""


def _is_same(written: str, name: str) -> bool:
    return match_name(written, [name]) is not None


@dataclass(frozen=True)
class _Statement:
    place: str
    written: _Written
    entry: Entry

    @property
    def precision(self) -> int:
        """How many factors it narrows down."""
        return sum(not match_name(ANY, levels) for levels in self.written.levels.values())

    def objection(self, conditions: Conditions, unit: str) -> tuple[int, str] | None:
        """Why it does not describe a result of its workload and metric, after how near it comes to that."""
        if not converts(self.entry.unit, unit):
            return 0, f"the metric is in {unit or 'no unit'}; give the value in that, or in a multiple"
        named: list[str] = []
        for text, levels in self.written.levels.items():
            factor = match_name(text, conditions.levels) or match_name(
                text.replace("-", "_"), conditions.levels
            )
            if not factor:
                return 1, f"no run has the factor '{text}'; {suggest(text, conditions.levels)}"
            if not any(
                _is_same(level, ANY) or _is_same(level, conditions.levels[factor]) for level in levels
            ):
                asked = formatting.level(factor, formatting.series(levels, last=" or "))
                return 2 + len(
                    named
                ), f"it is for {asked}, and the nearest run has {conditions.levels[factor]}"
            named.append(factor)
        if missing := conditions.unnamed(named):
            listed = ", ".join(f"{factor}: {level}" for factor, level in missing.items())
            return 2 + len(named), f"it may be for other work; if not, add {{{listed}}} to its `levels`"
        return None


class SiteFile:
    def __init__(self, path: Path) -> None:
        document = yamlfile.read(path)
        if isinstance(document.data, list):  # The entries alone.
            document.data = {"expected": document.data}
            document.lines = {("expected", *place): line for place, line in document.lines.items()}
        whole = document.validate(_File)
        if len(whole.expected) > MOST_ENTRIES:
            raise document.error((), f"has more than {MOST_ENTRIES:,} entries; split it")
        self._path = path
        self._statements: dict[tuple[str, str], list[_Statement]] = {}
        for index, each in enumerate(whole.expected):
            line = document.lines.get(("expected", str(index)))
            tolerance = whole.tolerance if each.tolerance is None else each.tolerance
            entry = Entry(float(each.value), each.unit, tolerance, each.source or whole.source or path.name)
            statement = _Statement(f"{path}:{line}" if line else str(path), each, entry)
            self._statements.setdefault((each.workload.lower(), each.metric.lower()), []).append(statement)

    def _closest(self, conditions: Conditions, metric: str, unit: str) -> list[_Statement]:
        """Of those that describe a result, the ones that name the most levels."""
        alike = self._statements.get((conditions.workload.lower(), metric.lower()), ())
        holding = [each for each in alike if not each.objection(conditions, unit)]
        most = max((each.precision for each in holding), default=0)
        return [each for each in holding if each.precision == most]

    def entry_for(self, conditions: Conditions, metric: str, unit: str) -> Entry | None:
        closest = self._closest(conditions, metric, unit)
        return closest[0].entry if len(closest) == 1 else None

    def _why_unused(self, statement: _Statement, results: Sequence[Result]) -> str:
        """`results` are its workload's. Empty if it describes one of them."""
        metric = statement.written.metric
        objections = [
            statement.objection(each.conditions, unit)
            for each in results
            for name, unit in each.measurements
            if _is_same(metric, name)
        ]
        if not objections:
            known = {name for each in results for name, _ in each.measurements}
            return f"the workload has no such headline metric; {suggest(metric, known)}"
        return max(filter(None, objections), key=lambda each: each[0])[1] if all(objections) else ""

    def cautions(self, results: Sequence[Result]) -> Iterator[str]:
        ran = {each.conditions.workload for each in results}
        shipped, absent = catalog.shipped("workloads"), []
        for statement in (each for alike in self._statements.values() for each in alike):
            workload, metric = statement.written.workload, statement.written.metric
            if own := [each for each in results if _is_same(workload, each.conditions.workload)]:
                why = self._why_unused(statement, own)
            elif match_name(workload, shipped):  # A site's file serves all its studies, so this is usual.
                absent.append(workload)
                continue
            else:
                why = f"that workload has no valid run here; {suggest(workload, {*ran, *shipped})}"
            if why:
                yield f"{statement.place}: {workload} {metric} matches no result: {why}"
        for result in results:
            for metric, unit in result.measurements:
                if len(rivals := self._closest(result.conditions, metric, unit)) > 1:
                    yield (
                        f"{formatting.series(each.place for each in rivals)} hold for the same result, "
                        "so it has no expected value; remove one, or give one more `levels`"
                    )
        if absent:
            names = formatting.series(dict.fromkeys(absent))
            yield f"{self._path}: the entries for {names} match no result: there is no valid run of those here"
