"""A sheet of SVG with a title and a legend. All text passes through `escape` here."""

import html
import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from shakedown.charts.colours import INK, MUTED, RULE, Style
from shakedown.charts.scales import Scale

HALF, FULL = 540, 1100
EDGE = 14
HALO = 'stroke="#fff" stroke-width="3" paint-order="stroke"'  # For text that may cross a line.

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SHAPES = {
    "circle": "m-3.6 0a3.6 3.6 0 1 0 7.2 0a3.6 3.6 0 1 0-7.2 0",
    "square": "m-3.2-3.2h6.4v6.4h-6.4z",
    "triangle": "m0-4.4l4.2 7.6h-8.4z",
    "diamond": "m0-4.6l4.4 4.6l-4.4 4.6l-4.4-4.6z",
}


def escape(text: str) -> str:
    return html.escape(_NOT_XML.sub("\N{REPLACEMENT CHARACTER}", text))


def width_of(text: str, size: float = 12) -> float:
    """The reader's font isn't known, so this allows for DejaVu Sans, the wide one that Linux falls back to."""
    return size * sum(
        0.35 if c in " .,:;ijltfr()/" else 0.9 if c in "mwMW%=" else 0.72 if c.isupper() else 0.63
        for c in text
    )


def shorten(text: str, room: float, size: float = 12) -> str:
    """Cut from the middle, since labels that are alike tend to differ at their ends."""
    needed = width_of(text, size)
    if needed <= room + 1:
        return text
    kept = max(1, int(len(text) * room / needed) // 2 - 1)
    return f"{text[:kept]}\N{HORIZONTAL ELLIPSIS}{text[-kept:]}"


@dataclass(frozen=True)
class Chart:
    title: str
    svg: str
    wide: bool


class Canvas:
    """`top` is where the title and legend end, and the plot may begin."""

    def __init__(self, width: int, title: str, subtitle: str = "") -> None:
        self.width, self.title, self.top = width, title, 8.0
        self._parts: list[str] = []
        self._heading(title, 14.5, INK, 'font-weight="600"')
        self._heading(subtitle, 12, MUTED, "")
        self.top += 8

    def _heading(self, text: str, size: float, colour: str, extra: str) -> None:
        """A word is never split between lines, since a name in two halves could not be masked."""
        room = self.width - 2 * EDGE
        letters = int(room / size / 0.58)
        lines = textwrap.wrap(text, letters, break_long_words=False, break_on_hyphens=False)
        for line in lines if len(lines) <= 4 else [*lines[:3], " ".join(lines[3:])]:
            self.top += size + 4
            fit = room * 12 / size if len(line) > letters else 0
            self.text(EDGE, self.top, line, colour=colour, extra=f'font-size="{size}" {extra}', room=fit)

    def add(self, tag: str, attributes: str, tip: str = "") -> None:
        inside = f"><title>{escape(tip)}</title></{tag}>" if tip else "/>"
        self._parts.append(f"<{tag} {attributes}{inside}")

    def text(
        self,
        x: float,
        y: float,
        text: str,
        anchor: str = "start",
        colour: str = INK,
        extra: str = "",
        room: float = 0,
    ) -> None:
        shown = shorten(text, room) if room else text
        tip = f"<title>{escape(text)}</title>" if shown != text else ""
        place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
        self._parts.append(f'<text {place} fill="{colour}" {extra}>{escape(shown)}{tip}</text>')

    def line(
        self, points: Iterable[tuple[float, float]], colour: str, width: float = 1, dash: str = ""
    ) -> None:
        path = "L".join(f"{x:.1f} {y:.1f}" for x, y in points)
        dashes = f' stroke-dasharray="{dash}"' if dash else ""
        self.add("path", f'd="M{path}" fill="none" stroke="{colour}" stroke-width="{width}"{dashes}')

    def box(self, x: float, y: float, width: float, height: float, colour: str, tip: str = "") -> None:
        self.add(
            "rect", f'x="{x:.2f}" y="{y:.2f}" width="{width:.2f}" height="{height:.2f}" fill="{colour}"', tip
        )

    def marker(self, x: float, y: float, style: Style, tip: str = "", hollow: bool = False) -> None:
        paint = (
            f'fill="#fff" stroke="{style.colour}" stroke-width="1.5"' if hollow else f'fill="{style.colour}"'
        )
        self.add("path", f'd="M{x:.1f} {y:.1f}{_SHAPES[style.shape]}" {paint}', tip)

    def legend(self, entries: Sequence[tuple[str, Style]], key: str = "box") -> None:
        """`key` is box, marker or line."""
        x, indent = float(EDGE), 30 if key == "line" else 16
        for index, (label, style) in enumerate(entries):
            room = min(width_of(label), self.width - 2 * EDGE - indent)
            if index == 0 or x + indent + room > self.width - EDGE:
                x, self.top = EDGE, self.top + 17
            y = self.top - 9
            if key == "box":
                self.box(x, y - 5.5, 11, 11, style.colour)
            elif key == "line":
                self.line([(x, y), (x + 25, y)], style.colour, 2, style.dash)
            if key != "box" and style.shape:
                self.marker(x + indent / 2 - 2.5, y, style)
            self.text(x + indent, y + 4, label, room=room)
            x += indent + room + 14
        self.top += 6 if entries else 0

    def x_axis(self, scale: Scale, left: float, right: float, bottom: float, label: str) -> None:
        place = scale.onto(left, right)
        for value, text in scale.ticks:
            self.line([(place(value), self.top), (place(value), bottom + 4)], RULE)
            self.text(place(value), bottom + 17, text, "middle", MUTED)
        self.line([(left, bottom), (right, bottom)], MUTED)
        room = min(width_of(label), self.width - 2 * EDGE)
        self.text(
            min((left + right) / 2, self.width - EDGE - room / 2), bottom + 36, label, "middle", room=room
        )

    def y_axis(self, scale: Scale, right: float, bottom: float, label: str) -> float:
        """Returns where the plot's left edge is."""
        left = EDGE + 24 + max((width_of(text) for _, text in scale.ticks), default=0)
        place = scale.onto(bottom, self.top)
        for value, text in scale.ticks:
            self.line([(left, place(value)), (right, place(value))], MUTED if value == 0 else RULE)
            self.text(left - 6, place(value) + 4, text, "end", MUTED)
        room = bottom - self.top + 50
        self.text(
            -(self.top + bottom) / 2, EDGE + 9, label, "middle", extra='transform="rotate(-90)"', room=room
        )
        return left

    def finish(self, height: float) -> Chart:
        svg = (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {self.width} {height:.0f}" '
            f'width="{self.width}" height="{height:.0f}" role="img" aria-label="{escape(self.title)}" '
            'font-family="Helvetica, Arial, sans-serif" font-size="12">'
            f'<rect width="100%" height="100%" fill="#fff"/>{"".join(self._parts)}</svg>'
        )
        return Chart(self.title, svg, self.width > HALF)
