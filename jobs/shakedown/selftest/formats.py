"""The self-test's result as a page for the terminal."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from shakedown.core import formatting, terminal
from shakedown.core.formatting import series
from shakedown.core.results import LAB_CAUTION
from shakedown.selftest.cases import LIE
from shakedown.selftest.verdicts import Result, Speed

_MOST_BUGS = 12


def _grouped(entries: Iterable[tuple[str, str, str, str]]) -> list[str]:
    """Levels of one factor that fared alike share a row."""
    levels = defaultdict(list)
    for factor, level, verdict, why in entries:
        levels[factor, verdict, why].append(level)
    rows = [
        (factor, *filter(None, [verdict]), ", ".join(names) + (f" ({why})" if why else ""))
        for (factor, verdict, why), names in levels.items()
    ]
    return terminal.columns(rows, indent="  ", shrink=len(rows[0]) - 1) if rows else []


def _speeds(title: str, speeds: Sequence[Speed]) -> Iterator[str]:
    if len(speeds) > 1:
        rows = [("", "8 B, us", "1 MiB, MB/s", f"MB/s over {speeds[0].level}'s", "")]
        for level, latency, bandwidth, ratio, remark in speeds:
            figures = (
                formatting.number(latency, 3),
                formatting.number(bandwidth, 3),
                formatting.number(ratio, 2),
            )
            rows.append((level, *figures, remark))
        yield from ("", title, *terminal.columns(rows, right=(1, 2, 3), indent="  ", shrink=4))


def _ending(result: Result) -> Iterator[str]:
    for bug in result.bugs[:_MOST_BUGS]:
        yield from terminal.paragraph(f"BUG: {bug}", hanging="  ")
    if more := result.bugs[_MOST_BUGS:]:
        yield f"And {formatting.count(len(more), 'more bug')}."
    levels = formatting.tally(Counter(row.verdict for row in result.rows if row.factor != LIE).most_common())
    lies = formatting.tally(Counter(lie.claim["verdict"] for lie in result.lies).most_common())
    yield f"Levels: {levels}. Lies: {lies.replace('proved', 'passed') or 'none could be told'}."
    if result.bugs:
        yield from terminal.paragraph(
            "Failed: a true run that is refuted, or a lie that passes, is a bug of Shakedown's. "
            "Please report it, with the file that `--capture FILE` writes."
        )
    elif failed := [f"{row.factor}={row.level}" for row in result.rows if row.verdict == "failed"]:
        yield from terminal.paragraph(
            f"Failed: {series(failed)} did not run. `shakedown doctor` may find the cause."
        )
    else:
        yield "Passed: no true run was refuted, and no lie passed."


def page(result: Result) -> Iterator[str]:
    yield "What can be proved on this cluster"
    yield from _grouped(result.rows)
    if unsure := [lie.what for lie in result.lies if lie.claim["verdict"] == "unknown"]:
        yield from terminal.paragraph(
            f"These lies would be `unknown`, and so be counted: {series(unsure)}.", "  "
        )
    if result.untried:
        yield from ("", "Not tried")
        yield from _grouped((each["factor"], each["level"], "", each["reason"]) for each in result.untried)
    yield from _speeds(
        "Each network beside auto, at best in one short run: only large gaps mean anything",
        result.networks,
    )
    yield from _speeds("The container beside native", result.runtimes)
    if result.is_lab:
        yield f"  {LAB_CAUTION}"
    yield ""
    yield from _ending(result)
