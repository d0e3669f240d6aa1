"""For each difference in an application's main metric: where the time went, and what moved with it."""

import math
from collections.abc import Iterator
from dataclasses import asdict

from shakedown.analysis import Comparison
from shakedown.charts import bars
from shakedown.charts.colours import FUNCTIONS, Style
from shakedown.core import formatting
from shakedown.explain import Explanation, explain_each, sentences
from shakedown.explain.result import CAUSES
from shakedown.findings.subject import is_per_node
from shakedown.profiles.split import PARTS
from shakedown.report import comparisons
from shakedown.report.comparisons import Comparisons
from shakedown.report.dataset import Dataset, grouped
from shakedown.report.elements import (
    Bullets,
    Element,
    Heading,
    Plot,
    PlotGrid,
    Section,
    Table,
    TableCell,
    Text,
)
from shakedown.report.sections.profile_detail import COMPUTE, MPI

_MOST, _MOST_IN_DETAIL = 60, 6
_STYLES = {"computing": COMPUTE, "waiting": Style(FUNCTIONS[2]), "moving": MPI}


def _size(each: Comparison) -> float:
    return -abs(math.log(each.ratio or 1))


def _chart(title: str, each: Explanation) -> Plot:
    drawn = []
    for label, side in ((each.faster, "faster"), (each.slower, "slower")):
        seconds = {change.part: getattr(change, side) for change in each.parts if change.part}
        parts = [
            bars.Part(PARTS[part], s, _STYLES[part], formatting.duration(s)) for part, s in seconds.items()
        ]
        drawn.append(bars.Bar(label, parts, formatting.duration(sum(seconds.values()))))
    chart = bars.horizontal(title, "", drawn, "mean time per rank (s), lower is better")
    return Plot(chart, [asdict(change) for change in each.parts])


def _changes(each: Explanation) -> Table:
    rows = [
        [
            sentences.place(change),
            PARTS[change.part] if change.part else "as the workload timed it",
            *map(formatting.duration, (change.faster, change.slower, change.extra)),
            sentences.share(each, change),
        ]
        for change in sentences.shown(each)
    ]
    columns = ["where", "part", each.faster, each.slower, "extra", "share"]
    return Table("Where the extra time went", columns, rows, 2, list(map(asdict, each.changes)), shown=4)


def _evidence(each: Explanation) -> Table:
    rows: list[list[str | TableCell]] = []
    for found in sorted(each.evidence, key=lambda found: not found.moved):
        moved = TableCell("moved", tone="worse") if found.moved else TableCell("not clearly", tone="quiet")
        rows.append([*sentences.cells(found), moved])
    data = [
        {**asdict(found), "runs": min(found.runs), "moved": str(found.moved).lower()}
        for found in each.evidence
    ]
    note = f"Not looked at: {'; '.join(each.gaps)}." if each.gaps else ""
    return Table(
        "What moved with it", ["evidence", each.faster, each.slower, "runs", ""], rows, 1, data, note
    )


class Explanations:
    """Explains the largest differences, taking the workloads in turn.

    Ratios per node are left out, since they do not stand for a change in run time.
    """

    def __init__(self, dataset: Dataset, compared: Comparisons) -> None:
        self._material = dataset
        found = [
            each
            for each in compared.timed
            if each.verdict in ("better", "worse")
            and not (each.at or dataset.is_micro(each.workload) or is_per_node(each))
            and each.metric == dataset.main_metric.get(each.workload)
        ]
        self._count = len(found)
        alike = grouped(sorted(found, key=_size), lambda each: (each.workload, each.by))
        turns = sorted(
            ((turn, each) for own in alike.values() for turn, each in enumerate(own)), key=lambda t: t[0]
        )
        chosen = [each for _, each in turns[:_MOST]]
        made_for: dict[int, Explanation] = {}
        for name, group in grouped(
            chosen, lambda each: each.factors.get(dataset.campaign_factor or "")
        ).items():
            campaigns = dataset.campaigns if name is None else {name: dataset.campaigns[name]}
            made_for |= {id(each.comparison): each for each in explain_each(campaigns, group)}
        self._explanations = [made_for[id(each)] for each in chosen]

    def _subject(self, each: Explanation) -> str:
        place = comparisons.where(self._material, each.comparison)
        return each.comparison.workload + (f" ({place})" if place else "")

    def _sentences(self, each: Explanation) -> tuple[str, str]:
        headline = sentences.headline(each, self._subject(each), formatting.TIMES)
        return headline, f"{sentences.where(each)} {sentences.why(each)}".strip()

    def _overview(self) -> Table:
        rows: list[list[str | TableCell]] = []
        data = []
        for each in self._explanations:
            cause = formatting.series(CAUSES[cause.name] for cause in each.causes)
            rows.append(
                [
                    self._subject(each),
                    TableCell(formatting.level(each.comparison.by, each.slower), f"against {each.faster}"),
                    cause or TableCell("unexplained", tone="quiet"),
                    formatting.ratio(each.slowdown) + formatting.TIMES,
                    *(
                        [sentences.share(each, part) for part in each.parts]
                        or [formatting.ABSENT] * len(PARTS)
                    ),
                ]
            )
            shares = dict.fromkeys(PARTS) | {c.part: each.share(c) for c in each.parts if c.part}
            names = " ".join(cause.name for cause in each.causes) or "unexplained"
            data.append(
                {
                    **comparisons.csv_row(each.comparison),
                    "causes": names,
                    **{str(k): v for k, v in shares.items()},
                }
            )
        note = "The last three columns are shares of the extra time, and need MPI profiles."
        if self._count > len(rows):
            note += (
                f" These are {len(rows)} of {self._count:,} differences; `shakedown explain` gives them all."
            )
        columns = ["workload", "slower with", "cause", "by", *PARTS.values()]
        return Table("Each difference and its cause", columns, rows, 3, data, note, 12)

    def _details(self) -> Iterator[Element]:
        telling = [each for each in self._explanations if each.changes or each.evidence]
        for each in sorted(telling, key=lambda each: not (each.causes or each.parts))[:_MOST_IN_DETAIL]:
            title = f"{self._subject(each)}: {each.slower} against {each.faster}"
            yield Heading(title)
            yield Bullets([self._sentences(each)])
            if each.parts:
                yield PlotGrid([_chart(f"{title}, by part", each)])
            yield _changes(each)
            yield _evidence(each)

    def section(self) -> Section:
        if not self._explanations:
            return Section("why", "Why")
        caution = (
            "A cause is named where it moved with the result and can account for the extra time. "
            "That is evidence, not proof."
        )
        return Section("why", "Why", [Text(caution, quiet=True), self._overview(), *self._details()])
