"""Which campaigns a history is of, and which of their figures."""

import dataclasses
from collections.abc import Collection
from pathlib import Path

from shakedown import nearby
from shakedown.core.campaign import HEADER
from shakedown.core.errors import InputError, match_name, suggest
from shakedown.history.changes import Series, StepHistory


def campaigns_nearby() -> list[Path]:
    directory = nearby.campaigns_directory()
    if (directory / HEADER).exists():
        return [directory]
    if found := nearby.campaigns_in(directory):
        return found
    raise InputError(
        f"{directory.resolve()}: holds no campaigns; name them or their directory, or {nearby.WHERE_TO_BE}"
    )


def _meant(option: str, given: Collection[str], known: set[str]) -> set[str]:
    """All that are known, if none is given."""
    meant = set()
    for text in given:
        if not (name := match_name(text, known)):
            raise InputError(
                f"--{option} {text}: there is no history of that {option}; {suggest(text, known)}"
            )
        meant.add(name)
    return meant or known


def narrowed(history: StepHistory, workloads: Collection[str], metrics: Collection[str]) -> StepHistory:
    """A workload's failed runs stay, whatever the metric: they are why it has gaps."""
    own = _meant("workload", workloads, {each.figure.workload for each in history.series})
    series = [each for each in history.series if each.figure.workload in own]
    names = _meant("metric", metrics, {each.figure.name for each in series})
    if metrics:
        own = {each.figure.workload for each in series if each.figure.name in names}

    def is_kept(each: Series) -> bool:
        return each.figure.workload in own and (each.figure.name in names or each.of_endings)

    series = list(filter(is_kept, series))
    kept = {id(mark) for each in series for mark in each.marks}
    return dataclasses.replace(history, series=series, marks=[m for m in history.marks if id(m) in kept])
