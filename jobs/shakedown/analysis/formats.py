"""Comparisons as a terminal table, JSON, Markdown and JUnit XML."""

from __future__ import annotations

import json
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any
from xml.etree import ElementTree

from shakedown.analysis.comparison import Comparison, Side

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_WIDTH = 100


def _plain(text: str) -> str:
    """Names come from users' files, and a control character in one must not reach a terminal or XML."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def _number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.0f}" if 1e4 <= abs(value) < 1e7 else f"{value:.4g}"


def _ratio(ratio: float | None) -> str:
    if ratio is None:
        return "-"
    return f"{ratio:.3f}" if 0.1 <= ratio < 10 else f"{ratio:.3g}"


def _interval(each: Comparison) -> str:
    return "-" if each.low is None else f"{_ratio(each.low)}-{_ratio(each.high)}"


def _subject(each: Comparison) -> str:
    setting = ", ".join(f"{name}={level}" for name, level in each.factors.items())
    return _plain(" ".join(filter(None, [each.workload, each.metric, setting and f"({setting})"])))


def _title(each: Comparison) -> str:
    return _plain(f"{each.by}: {each.level} against {each.baseline}")


def _verdict(each: Comparison) -> str:
    return "failing" if each.newly_failing and each.ratio is None else each.verdict


def remarks(each: Comparison) -> list[str]:
    """All that a reader should know before trusting the ratio."""
    said = [each.note] if each.note else []
    if each.newly_failing and each.level_side.used:
        said.append(f"{each.level} has runs that fail where those of {each.baseline} are ok")
    for name, side in ((each.level, each.level_side), (each.baseline, each.baseline_side)):
        said += [f"{count} left out of {name}: {why}" for why, count in side.left_out.items()]
    if each.ratio is not None and not each.paired:
        said.append("unpaired: the sides share too few blocks, so nodes and time of day may differ")
    if each.unknown_proofs:
        said.append(f"{each.unknown_proofs} of the runs used had a proof that is unknown")
    said += [f"also differs: {difference}" for difference in each.differences]
    return [_plain(text) for text in [*said, *each.flags.values()]]


def summary(comparisons: Sequence[Comparison]) -> str:
    counts = Counter(each.verdict for each in comparisons)
    parts = [f"{counts[name]} {name}" for name in ("better", "worse", "same", "undecided") if counts[name]]
    text = f"{len(comparisons)} comparison{'s' * (len(comparisons) != 1)}: {', '.join(parts)}."
    if lacking := sum(each.ratio is None for each in comparisons):
        text += f" Without a ratio: {lacking}."
    if failing := sum(each.newly_failing for each in comparisons):
        text += f" With runs that fail where the baseline's do not: {failing}."
    return text


def _sections(comparisons: Sequence[Comparison]) -> dict[str, list[Comparison]]:
    sections: dict[str, list[Comparison]] = {}
    for each in comparisons:
        sections.setdefault(_title(each), []).append(each)
    return sections


_HEADINGS = ("workload", "baseline", "level", "unit", "runs", "ratio", "95% interval", "verdict", "notes")


def _tabulate(section: Sequence[Comparison]) -> tuple[list[list[str]], list[str]]:
    """The rows, and the notes under them: first those about every row, then the numbered ones."""
    said = [remarks(each) for each in section]
    common = [text for text in said[0] if all(text in others for others in said)]
    numbers: dict[str, int] = {}
    rows = []
    for each, texts in zip(section, said, strict=True):
        marks = sorted({numbers.setdefault(text, len(numbers) + 1) for text in texts if text not in common})
        values = _number(each.baseline_side.typical), _number(each.level_side.typical), _plain(each.unit)
        runs = f"{each.baseline_side.used}, {each.level_side.used}"
        verdict = _ratio(each.ratio), _interval(each), _verdict(each)
        rows.append([_subject(each), *values, runs, *verdict, " ".join(map(str, marks))])
    return rows, [*(f"All: {text}" for text in common), *(f"{n}: {text}" for text, n in numbers.items())]


def _legend(comparisons: Sequence[Comparison]) -> str:
    return (
        f"A ratio above 1 is better than the baseline; same means within {100 * comparisons[0].margin:g}%. "
        "Better and worse allow for the number of comparisons. Values are medians."
    )


def as_table(comparisons: Sequence[Comparison]) -> str:
    """At most 100 columns wide. Laid out here, as rich's tables take seconds for a few thousand rows."""
    from rich.cells import cell_len, chop_cells

    def wrap(text: str, width: int) -> list[str]:
        if cell_len(text) <= width:
            return [text]
        lines = textwrap.wrap(text, width, subsequent_indent="  ", break_on_hyphens=False)
        return [part for line in lines for part in ([line] if line.isascii() else chop_cells(line, width))]

    lines = []
    for title, section in _sections(comparisons).items():
        rows, notes = _tabulate(section)
        rows.insert(0, list(_HEADINGS))
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        widths[3], widths[8] = min(widths[3], 12), 5
        widths[0] = min(widths[0], max(_WIDTH - sum(widths[1:]) - 2 * (len(widths) - 1), 4))
        lines += wrap(title, _WIDTH)
        for row in rows:
            cells = [wrap(text, width) for text, width in zip(row, widths, strict=True)]
            for line in range(max(map(len, cells))):
                parts = []
                for column, (cell, width) in enumerate(zip(cells, widths, strict=True)):
                    text = cell[line] if line < len(cell) else ""
                    gap = " " * (width - cell_len(text))
                    parts.append(gap + text if column in (1, 2, 5) else text + gap)
                lines.append("  ".join(parts).rstrip())
        lines += [*(line for note in notes for line in wrap(note, _WIDTH)), ""]
    return "\n".join(
        [*lines, *wrap(summary(comparisons), _WIDTH), *textwrap.wrap(_legend(comparisons), _WIDTH)]
    )


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~#$!@]", r"\\\g<0>", text)


def as_markdown(comparisons: Sequence[Comparison]) -> str:
    lines = [f"**{summary(comparisons)}**", ""]
    for title, section in _sections(comparisons).items():
        rows, notes = _tabulate(section)
        lines += [
            f"### {_escaped(title)}",
            "",
            f"| {' | '.join(_HEADINGS)} |",
            "|---|--:|--:|---|---|--:|---|---|---|",
        ]
        lines += [f"| {' | '.join(map(_escaped, row))} |" for row in rows]
        lines += ["", *(f"- {_escaped(note)}" for note in notes), *[""] * bool(notes)]
    return "\n".join([*lines, _legend(comparisons)])


def _side(side: Side) -> dict[str, Any]:
    return {"typical": side.typical, "used": side.used, "left_out": side.left_out}


def as_json(comparisons: Sequence[Comparison]) -> str:
    """A list with one object a line."""
    names = ["workload", "metric", "level", "factors", "ratio", "low", "high", "verdict", "by", "baseline"]
    names += ["unit", "better", "p", "paired", "unknown_proofs", "newly_failing", "note", "flags"]
    encode = json.JSONEncoder(allow_nan=False).encode
    objects = (
        {name: getattr(each, name) for name in names}
        | {"level_side": _side(each.level_side), "baseline_side": _side(each.baseline_side)}
        | {"differences": [vars(difference) for difference in each.differences]}
        for each in comparisons
    )
    return "[\n" + ",\n".join(map(encode, objects)) + "\n]"


def as_junit(comparisons: Sequence[Comparison]) -> str:
    """A test for each comparison: it fails if worse or newly failing, and is skipped if undecided."""

    def counts(cases: Sequence[Comparison]) -> dict[str, str]:
        failures = sum(each.regressed for each in cases)
        skipped = sum(each.verdict == "undecided" and not each.regressed for each in cases)
        return {"tests": str(len(cases)), "failures": str(failures), "errors": "0", "skipped": str(skipped)}

    root = ElementTree.Element("testsuites", counts(comparisons), name="shakedown compare")
    for title, section in _sections(comparisons).items():
        suite = ElementTree.SubElement(root, "testsuite", counts(section), name=title)
        for each in section:
            case = ElementTree.SubElement(suite, "testcase", classname=title, name=_subject(each))
            figures = f"ratio {_ratio(each.ratio)}, 95% interval {_interval(each)}"
            message = f"{_verdict(each)}: {_plain(each.note) if each.ratio is None else figures}"
            details = "\n".join([message, *remarks(each)])
            if each.regressed:
                kind = "failing" if each.newly_failing else "worse"
                headline = message if _verdict(each) == kind else f"some runs fail; the rest are {message}"
                ElementTree.SubElement(case, "failure", type=kind, message=headline).text = details
            elif each.verdict == "undecided":
                ElementTree.SubElement(case, "skipped", message=message)
            ElementTree.SubElement(case, "system-out").text = details
    ElementTree.indent(root)
    return str(ElementTree.tostring(root, encoding="us-ascii", xml_declaration=True), "ascii")


FORMATS: Mapping[str, Callable[[Sequence[Comparison]], str]] = {
    "table": as_table,
    "json": as_json,
    "markdown": as_markdown,
    "junit": as_junit,
}
