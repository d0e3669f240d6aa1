"""What `import` tells the user about each file."""

from collections import Counter
from collections.abc import Iterator

from shakedown.core.formatting import count, tally
from shakedown.transfer.ledger import FileOutcome

_MOST_REASONS = 5


def describe(outcome: FileOutcome) -> Iterator[str]:
    parts = []
    if outcome.added:
        workloads = list(dict.fromkeys(run["workload"] for run in outcome.added))
        what = ", ".join(workloads) if len(workloads) <= 4 else f"{len(workloads)} workloads"
        statuses = Counter(run["status"] for run in outcome.added)
        parts.append(f"{count(len(outcome.added), 'run')} of {what} ({tally(statuses.items())})")
        if factors := dict.fromkeys(name for run in outcome.added for name in run["factors"]):
            parts.append(f"factors: {', '.join(factors)}")
    if outcome.replaced:
        parts.append(f"in place of {count(outcome.replaced, 'run')} from an earlier copy")
    if outcome.known:
        parts.append(f"{count(outcome.known, 'run')} already in the campaign, not counted again")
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
