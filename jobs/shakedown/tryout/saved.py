"""A workload's patterns on output that was saved, with no job and no site."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from shakedown import textfile
from shakedown.browse import run_page
from shakedown.core.errors import InputError, match_name, suggest
from shakedown.core.factors.size import usual_size
from shakedown.core.model.workload import WorkloadDict
from shakedown.core.run.output import read_output
from shakedown.core.schema import RunResult
from shakedown.spec.workload import GIVEN
from shakedown.tryout import matches

MOST_MIB = 64


def _placeholders(workload: WorkloadDict, levels: Mapping[str, str]) -> dict[str, str]:
    asked = levels.get("size", usual_size(workload["sizes"]))
    if not (size := match_name(asked, workload["sizes"])):
        raise InputError(
            f"size={asked}: {workload['name']} has no such size; {suggest(asked, workload['sizes'])}"
        )
    values = workload["parameters"] | workload["sizes"][size]["parameters"]
    known = {*values, *workload["computed"], *GIVEN}
    return values | {
        own: level for name, level in levels.items() if (own := name.removeprefix("param.")) in known
    }


def read(workload: WorkloadDict, levels: Mapping[str, str], path: Path) -> tuple[RunResult, str]:
    output = textfile.read(path, MOST_MIB, "keep the part that holds the results")
    try:
        parsed = read_output(workload, output, _placeholders(workload, levels))
    except KeyError as error:
        name = error.args[0]
        raise InputError(f"the check of {workload['name']} depends on {{{name}}}; add {name}=VALUE") from None
    record: RunResult = {
        "status": parsed.status,
        "reason": parsed.reason,
        "measurements": parsed.measurements,
    }
    if parsed.check:
        record["check"] = parsed.check
    return record, output


def page(workload: WorkloadDict, record: RunResult, output: str) -> Iterator[str]:
    yield "Metrics:"
    yield from matches.lines(workload, record, output)
    yield from ("", *run_page.verdict(record, ""))
