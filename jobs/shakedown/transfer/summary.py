"""What `import` tells the user about each file."""

from collections import Counter
from collections.abc import Iterator

from shakedown.transfer.ledger import Outcome

_MOST_REASONS = 5


def _runs(count: int) -> str:
    return f"{count} run{'' if count == 1 else 's'}"


def describe(outcome: Outcome) -> Iterator[str]:
    parts = []
    if outcome.added:
        workloads = list(dict.fromkeys(run["workload"] for run in outcome.added))
        what = ", ".join(workloads) if len(workloads) <= 4 else f"{len(workloads)} workloads"
        statuses = Counter(run["status"] for run in outcome.added)
        tally = ", ".join(f"{count} {status}" for status, count in statuses.items())
        parts.append(f"{_runs(len(outcome.added))} of {what} ({tally})")
        if factors := dict.fromkeys(name for run in outcome.added for name in run["factors"]):
            parts.append(f"factors: {', '.join(factors)}")
    if outcome.replaced:
        parts.append(f"in place of {_runs(outcome.replaced)} from an earlier copy")
    if outcome.known:
        parts.append(f"{_runs(outcome.known)} already in the campaign, not counted again")
    yield f"{outcome.name}: {'; '.join(parts)}"
    notes = [
        f"{run['workload']} {run['status']}: {run['reason']}" for run in outcome.added if "reason" in run
    ]
    notes += [sentence for run in outcome.added for sentence in run.get("flags", {}).values()]
    notes = list(dict.fromkeys(notes))
    for note in [*outcome.warnings, *notes[:_MOST_REASONS]]:
        yield f"  {note}"
    if len(notes) > _MOST_REASONS:
        yield f"  and {len(notes) - _MOST_REASONS} more, which `shakedown report` lists"
