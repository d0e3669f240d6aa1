"""The fleet as a picture: every node by its worst metric, and the worst nodes by every metric."""

from __future__ import annotations

import bisect
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from shakedown.charts.canvas import EDGE, FULL, Canvas, width_of
from shakedown.charts.colours import INK, MUTED, Style
from shakedown.core import formatting
from shakedown.core.colours import NEUTRAL
from shakedown.core.errors import InputError
from shakedown.core.hostlist import fold
from shakedown.outliers.findings import Diagnosis
from shakedown.outliers.formats import sheet, tally

# In multiples of the margin. Lightness falls all the way, so the order survives a grey printer.
_BOUNDS = (0.5, 1, 2, 4)
_COLOURS = ("#e9eef3", "#fbe3a3", "#f5a653", "#d5502b", "#7a1030")
_MARKS = {"fail": "\N{MULTIPLICATION SIGN}", "suspect": "?", "untested": "!"}
_CELL, _LABEL, _GAP = 14, 82, 8
_MOST_ROWS, _MOST_COLUMNS = 25, 12
_NARROWEST, _WIDEST = 60, 200
_CAPTION = 400  # Letters. The canvas would cut a longer one in the middle of a figure.


class _Column(NamedTuple):
    title: str
    heading: list[str]
    width: float


class _HeatMap:
    def __init__(self, diagnosis: Diagnosis, with_notes: bool) -> None:
        self._diagnosis, self._sheet = diagnosis, sheet(diagnosis)
        self._worst: dict[str, tuple[float, str]] = {}
        for title, losses in diagnosis.losses.items():
            for node, loss in losses.items():
                self._worst[node] = max(self._worst.get(node, (loss, title)), (loss, title))
        caption = tally(diagnosis)
        for note in diagnosis.notes if with_notes else ():
            if len(caption) + len(note) < _CAPTION:
                caption += f" {note}."
        self.canvas = Canvas(FULL, "Each node by its worst metric, compared with its peers", caption)

    def _shade(self, loss: float | None) -> tuple[str, str]:
        """A cell's colour, and that of text on it."""
        if loss is None:
            return NEUTRAL, INK
        step = bisect.bisect(_BOUNDS, loss / self._diagnosis.margin)
        return _COLOURS[step], "#fff" if step >= 3 else INK

    def legend(self) -> None:
        bounds = [formatting.share(self._diagnosis.margin * bound, 6) for bound in _BOUNDS]
        spans = [
            f"under {bounds[0]} slower",
            *map("{} to {}".format, bounds, bounds[1:]),
            f"over {bounds[-1]}",
        ]
        self.canvas.legend([*zip(spans, map(Style, _COLOURS), strict=True), ("not compared", Style(NEUTRAL))])
        key = ",  ".join(f"{mark} {word}" for word, mark in _MARKS.items())
        self.canvas.text(FULL - EDGE, self.canvas.top - 11, key, "end")

    def _groups(self) -> Mapping[str, Sequence[str]]:
        groups = defaultdict(list)
        for place, node in enumerate(nodes := list(self._sheet)):
            known = self._diagnosis.switches
            groups[known.get(node, "no switch") if known else nodes[place - place % 30]].append(node)
        return groups

    def _node(self, node: str, x: float, y: float) -> None:
        loss, title = self._worst.get(node, (None, ""))
        word, (fill, ink) = self._sheet[node][0], self._shade(loss)
        tip = f"{node}: {word}" + (
            "" if loss is None else f"; {title} is {formatting.percent(100 * loss)} slower"
        )
        self.canvas.box(x, y, _CELL - 1, _CELL - 1, fill, tip)
        if word in _MARKS:
            self.canvas.text(
                x + 6.5, y + 11, _MARKS[word], "middle", ink, 'font-weight="700" pointer-events="none"'
            )

    def fleet(self) -> float:
        """A line for each switch, in as many columns as fit. Returns where it ends."""
        groups = self._groups()
        across = min(max(map(len, groups.values())), (FULL - 2 * EDGE - _LABEL) // _CELL)
        width = _LABEL + across * _CELL + _GAP
        lines = [
            (name if start == 0 else "", nodes[start : start + across])
            for name, nodes in groups.items()
            for start in range(0, len(nodes), across)
        ]
        down = math.ceil(len(lines) / max((FULL - 2 * EDGE + _GAP) // width, 1))
        for place, (name, nodes) in enumerate(lines):
            x, y = EDGE + place // down * width + _LABEL, self.canvas.top + place % down * _CELL
            self.canvas.text(x - 6, y + 11, name, "end", MUTED, room=_LABEL - 8)
            for column, node in enumerate(nodes):
                self._node(node, x + column * _CELL, y)
        return self.canvas.top + down * _CELL

    def _rows(self) -> list[tuple[str, str, Sequence[str]]]:
        """A label, a result and the nodes of each. A slow switch is one row, or it would fill them all."""
        switches = [each for each in self._diagnosis.findings if each.kind == "switch"]
        own = {each.name for each in self._diagnosis.findings if each.kind == "node"}
        told = {node for each in switches for node in each.nodes} - own
        ranked = sorted(
            self._sheet.keys() - told,
            key=lambda n: (self._sheet[n][0] not in _MARKS, -self._worst.get(n, (0,))[0], n),
        )
        rows: list[tuple[str, str, Sequence[str]]] = [
            (f"switch {each.name}", "fail", each.nodes) for each in switches
        ]
        marked = sum(self._sheet[node][0] in _MARKS for node in ranked)
        return [*rows, *((node, self._sheet[node][0], [node]) for node in ranked[: marked + 5])][:_MOST_ROWS]

    def _columns(self, room: float) -> list[_Column]:
        """The metrics with the greatest losses, as many as fit with their headings whole, in order of name."""
        losses = self._diagnosis.losses
        worst = sorted(losses, key=lambda title: -max(losses[title].values()))[:_MOST_COLUMNS]
        parts = {title: title.removesuffix(")").replace(" (", " ", 1).split(" ", 2) for title in worst}
        # Leave the levels out of the headings if all the metrics share them.
        depth = 3 if len({tuple(each[2:]) for each in parts.values()}) > 1 else 2
        columns = []
        for title in worst:
            heading = parts[title][:depth]
            width = min(max(_NARROWEST, *map(width_of, heading)) + _GAP, _WIDEST)
            if (room := room - width) < 0:
                break
            columns.append(_Column(title, heading, width))
        return sorted(columns, key=lambda column: formatting.natural(column.title))

    def worst(self, top: float) -> float:
        canvas, left = self.canvas, EDGE + 190
        columns = self._columns(FULL - EDGE - left)
        starts = list(accumulate((column.width for column in columns), initial=left))
        canvas.text(
            EDGE, top + 30, "The worst, and by how much each metric is slower", extra='font-weight="600"'
        )
        for x, (_, heading, width) in zip(starts, columns, strict=False):
            for line, word in enumerate(heading):
                canvas.text(x + width / 2, top + 50 + 14 * line, word, "middle", MUTED, room=width - _GAP)
        y = top + 44 + 14 * max((len(column.heading) for column in columns), default=0)
        for label, word, nodes in self._rows():
            canvas.text(EDGE, y + 13, label, room=left - EDGE - 16 - width_of(word))
            canvas.text(left - 8, y + 13, word, "end", MUTED)
            for x, (title, _, width) in zip(starts, columns, strict=False):
                losses = self._diagnosis.losses[title]
                found = sorted(losses[node] for node in nodes if node in losses)
                loss = found[len(found) // 2] if found else None
                fill, ink = self._shade(loss)
                canvas.box(x, y, width - 1, 17, fill, f"{fold(nodes)}: {title}")
                text = "" if loss is None else formatting.share(round(loss, 3), 4)
                canvas.text(x + width / 2, y + 13, text, "middle", ink)
            y += 18
        links = [each.name for each in self._diagnosis.findings if each.kind == "link"]
        if links:
            y += 22
            canvas.text(
                EDGE, y, f"Slow links, which no node's metric shows: {'; '.join(links)}", room=FULL - 2 * EDGE
            )
        return y


def as_svg(diagnosis: Diagnosis, with_notes: bool = True) -> str:
    if not diagnosis.nodes:
        raise InputError("--format svg: there is no node to draw; use --format table")
    drawn = _HeatMap(diagnosis, with_notes)
    drawn.legend()
    svg = drawn.canvas.finish(drawn.worst(drawn.fleet()) + EDGE).svg
    return svg.encode("ascii", "xmlcharrefreplace").decode()  # Whatever the terminal's encoding.
