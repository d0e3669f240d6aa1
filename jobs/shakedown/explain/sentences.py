"""An explanation in words, for the terminal and the report alike."""

from shakedown.core import formatting
from shakedown.explain.result import CAUSES, Cause, Change, Evidence, Explanation
from shakedown.profiles.split import PARTS

SHOWN_SHARE = 0.03  # Of the extra time. Smaller changes are left out of tables.


def place(change: Change) -> str:
    """Such as "MPI_Wait on 48 KiB messages in halo"."""
    call = change.function or ("computing" if change.part else "")
    if change.message_bytes:
        call += f" on {formatting.size(change.message_bytes)} messages"
    if not change.phase:
        return call
    return f"{call}, in {change.phase}" if call else f"the phase {change.phase}"


def headline(each: Explanation, subject: str, times: str = "x") -> str:
    by = each.comparison.by
    ratio = formatting.ratio(each.slowdown) + times
    return f"{subject} is {ratio} slower with {formatting.level(by, each.slower)} than with {each.faster}."


def _cause(cause: Cause) -> str:
    where = f" on {formatting.series(cause.nodes)}" if cause.nodes else ""
    return f"{CAUSES[cause.name]}{where} can account for {formatting.share(cause.share)}: {cause.detail}."


def where(each: Explanation) -> str:
    """The largest part, any other that is a quarter of the extra time, and the largest change within each."""
    clauses: list[str] = []
    for part in sorted(each.parts, key=lambda change: -change.extra):
        if part.part and (not clauses or (each.share(part) or 0) >= 0.25):
            most = max((c for c in each.changes if c.part == part.part), key=lambda change: change.extra)
            inside = f"in {place(most)}" if most.function else most.phase and f"in {most.phase}"
            amount = share(each, part)
            if not clauses:  # Its share exceeds 100% where another part got shorter.
                amount = f"{'All' if (each.share(part) or 0) > 1.005 else amount} of the extra time"
            clause = f"{amount} is {PARTS[part.part]}"
            clauses.append(clause + (f" ({share(each, most)} {inside})" if inside else ""))
    return f"{formatting.series(clauses)}." if clauses else ""


def why(each: Explanation) -> str:
    if each.causes:
        return " ".join(text[0].upper() + text[1:] for text in map(_cause, each.causes))
    moved = dict.fromkeys(CAUSES[found.cause] for found in each.evidence if found.moved)
    if moved:
        return f"Unexplained: {formatting.series(moved, 8)} moved too, but can't be shown to account for it."
    return "Unexplained: nothing that was measured moved with it."


def cells(found: Evidence) -> list[str]:
    """What it is, its two values, and the runs behind them."""
    amounts = (
        f"{formatting.number(value, 3)} {found.unit}".strip() for value in (found.faster, found.slower)
    )
    return [found.what, *amounts, "{}, {}".format(*found.runs)]


def shown(each: Explanation) -> list[Change]:
    least = SHOWN_SHARE * (each.extra_seconds or 0)
    return [change for change in each.changes if abs(change.extra) >= least][:12]


def share(each: Explanation, change: Change) -> str:
    found = each.share(change)
    return "" if found is None else formatting.share(round(found, 2), 6)
