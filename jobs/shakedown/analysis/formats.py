"""Comparisons as a terminal table, JSON, Markdown and JUnit XML."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from shakedown.analysis.comparison import Comparison, Side
from shakedown.core import formatting, terminal

_HEADINGS = ("workload", "baseline", "level", "unit", "runs", "ratio", "95% interval", "verdict", "notes")
_NUMBERS = (1, 2, 5)  # The columns that are aligned right.


def _subject(each: Comparison) -> str:
    return terminal.printable(formatting.labelled(f"{each.workload} {each.metric}".strip(), each.factors))


def _title(each: Comparison) -> str:
    return terminal.printable(f"{each.by}: {each.level} against {each.baseline}")


def _verdict(each: Comparison) -> str:
    if each.verdict == "undecided" and each.newly_failing and (each.ratio is None or each.note):
        return "failing"
    return "often slow" if each.verdict == "undecided" and each.often_slower else each.verdict


def pooled_verdict(each: Comparison) -> list[str]:
    """What the other settings add to an undecided one."""
    pooled = each.pooled
    if not pooled or pooled.verdict == "undecided" or each.verdict != "undecided":
        return []
    return [
        f"pooled over {formatting.series(pooled.over)}, it is {pooled.verdict}: "
        f"{formatting.ratio(pooled.ratio)} ({formatting.interval(pooled.low, pooled.high)})"
    ]


def remarks(each: Comparison) -> list[str]:
    """All that a reader should know before trusting the ratio."""
    said = [*filter(None, [each.note]), *pooled_verdict(each)]
    if each.newly_failing and each.level_side.used and each.ratio:
        said.append(f"more runs fail with {each.level} than with {each.baseline}")
    for name, side in ((each.level, each.level_side), (each.baseline, each.baseline_side)):
        said += [f"{count} left out of {name}: {why}" for why, count in side.left_out.items()]
    if each.ratio is not None and not each.paired:
        said.append("unpaired: the sides share too few blocks, so nodes and time of day may differ")
    if each.unknown_proofs:
        said.append(f"{each.unknown_proofs} of the runs used had a proof that is unknown")
    said += [f"also differs: {difference}" for difference in each.differences]
    return [terminal.printable(text) for text in [*said, *each.flags.values()]]


def summary(comparisons: Sequence[Comparison]) -> str:
    counts = Counter(each.verdict for each in comparisons)
    verdicts = formatting.tally((name, counts[name]) for name in ("better", "worse", "same", "undecided"))
    text = f"{formatting.count(len(comparisons), 'comparison')}: {verdicts}."
    if lacking := sum(each.ratio is None for each in comparisons):
        text += f" Without a ratio: {lacking:,}."
    if failing := sum(each.newly_failing for each in comparisons):
        text += f" With more failures than the baseline: {failing:,}."
    if often := sum(each.often_slower for each in comparisons):
        text += f" Often far slower: {often:,}."
    if pooled := sum(bool(pooled_verdict(each)) for each in comparisons):
        text += f" Undecided alone, but decided together with other settings: {pooled:,}."
    return text


def _sections(comparisons: Sequence[Comparison]) -> dict[str, list[Comparison]]:
    sections: dict[str, list[Comparison]] = {}
    for each in comparisons:
        sections.setdefault(_title(each), []).append(each)
    return sections


def _tabulate(section: Sequence[Comparison]) -> tuple[list[list[str]], list[str]]:
    """The rows, and the notes under them: first those about every row, then the numbered ones."""
    said = [remarks(each) for each in section]
    common = [text for text in said[0] if all(text in others for others in said)]
    numbers: dict[str, int] = {}
    rows = []
    for each, texts in zip(section, said, strict=True):
        marks = sorted({numbers.setdefault(text, len(numbers) + 1) for text in texts if text not in common})
        values = (
            formatting.number(each.baseline_side.typical),
            formatting.number(each.level_side.typical),
            terminal.printable(each.unit),
        )
        runs = f"{each.baseline_side.used}, {each.level_side.used}"
        verdict = formatting.ratio(each.ratio), formatting.interval(each.low, each.high), _verdict(each)
        rows.append([_subject(each), *values, runs, *verdict, " ".join(map(str, marks))])
    return rows, [*(f"All: {text}" for text in common), *(f"{n}: {text}" for text, n in numbers.items())]


def _legend(comparisons: Sequence[Comparison]) -> str:
    return (
        f"A ratio above 1 is better than the baseline; same means within {formatting.share(comparisons[0].margin, 6)}. "
        "Better and worse allow for the number of comparisons. Values are geometric means. "
        "`shakedown findings` gives the conclusion."
    )


def as_table(comparisons: Sequence[Comparison]) -> str:
    lines = []
    for title, section in _sections(comparisons).items():
        rows, notes = _tabulate(section)
        lines += terminal.paragraph(title, hanging="  ")
        lines += terminal.columns([_HEADINGS, *rows], _NUMBERS, widest={3: 12, 8: 5}, shrink=0)
        lines += [*(line for note in notes for line in terminal.paragraph(note, hanging="  ")), ""]
    lines += terminal.paragraph(summary(comparisons), hanging="  ")
    return terminal.page([*lines, *terminal.paragraph(_legend(comparisons))])


def as_markdown(comparisons: Sequence[Comparison]) -> str:
    lines = [f"**{summary(comparisons)}**", ""]
    for title, section in _sections(comparisons).items():
        rows, notes = _tabulate(section)
        lines += [f"### {formatting.markdown_text(title)}", "", formatting.markdown_head(_HEADINGS, _NUMBERS)]
        lines += [formatting.markdown_row(map(formatting.markdown_text, row)) for row in rows]
        lines += ["", *(f"- {formatting.markdown_text(note)}" for note in notes), *[""] * bool(notes)]
    return "\n".join([*lines, _legend(comparisons)])


def _side(side: Side) -> dict[str, object]:
    return {"typical": side.typical, "used": side.used, "left_out": side.left_out}


_KEYS = [
    "workload",
    "metric",
    "level",
    "factors",
    "ratio",
    "low",
    "high",
    "verdict",
    "by",
    "baseline",
    "unit",
]
_KEYS += [
    "better",
    "p",
    "paired",
    "unknown_proofs",
    "newly_failing",
    "note",
    "flags",
    "primary",
    "often_slower",
]


def as_object(each: Comparison) -> dict[str, object]:
    return (
        {name: getattr(each, name) for name in _KEYS}
        | {"level_side": _side(each.level_side), "baseline_side": _side(each.baseline_side)}
        | {"differences": [vars(difference) for difference in each.differences]}
        | {"pooled": each.pooled and vars(each.pooled)}
    )


def json_lines(objects: Iterable[Mapping[str, object]]) -> str:
    """A list with one object a line."""
    return "[\n" + ",\n".join(map(json.JSONEncoder(allow_nan=False).encode, objects)) + "\n]"


def as_json(comparisons: Sequence[Comparison]) -> str:
    return json_lines(map(as_object, comparisons))


def as_junit(comparisons: Sequence[Comparison]) -> str:
    """A test for each comparison: it fails if it makes the gate red, and is skipped if undecided."""
    from xml.etree import ElementTree

    def counts(cases: Sequence[Comparison]) -> dict[str, str]:
        failures = sum(each.regressed for each in cases)
        skipped = sum(each.verdict == "undecided" and not each.regressed for each in cases)
        return {"tests": str(len(cases)), "failures": str(failures), "errors": "0", "skipped": str(skipped)}

    root = ElementTree.Element("testsuites", counts(comparisons), name="shakedown compare")
    for title, section in _sections(comparisons).items():
        suite = ElementTree.SubElement(root, "testsuite", counts(section), name=title)
        for each in section:
            case = ElementTree.SubElement(suite, "testcase", classname=title, name=_subject(each))
            measured = f"ratio {formatting.ratio(each.ratio)}, 95% interval {formatting.interval(each.low, each.high)}"
            message = f"{_verdict(each)}: {terminal.printable(each.note) if each.ratio is None else measured}"
            details = "\n".join([message, *remarks(each)])
            if each.regressed:
                kind = "failing" if each.newly_failing else "worse"
                is_plain = _verdict(each) == kind
                headline = message if is_plain else f"{kind}: {'; '.join(remarks(each))}"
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
