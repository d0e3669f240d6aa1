"""Colours that readers with any common colour blindness can tell apart, and who gets which."""

from collections.abc import Iterable
from dataclasses import dataclass

from shakedown.core.colours import COLOURS, nth_colour

INK = "#1b2430"
MUTED = "#5b6675"
RULE = "#e2e6eb"

# Paul Tol's muted set, so that an MPI function is not mistaken for a level.
FUNCTIONS = ("#332288", "#44aa99", "#ddcc77", "#aa4499", "#88ccee", "#117733", "#cc6677", "#999933")
SHAPES = ("circle", "square", "triangle", "diamond")
DASHES = ("", "6 3", "2 3", "8 3 2 3")


@dataclass(frozen=True)
class Style:
    """The shape repeats what the colour says, for a page printed in grey."""

    colour: str = INK
    shape: str = "circle"
    dash: str = ""


def nth(index: int) -> Style:
    return Style(nth_colour(index), SHAPES[index % len(SHAPES)])


class Palette:
    """A level keeps the style that it is first given, in every chart."""

    def __init__(self) -> None:
        self._given: dict[str, dict[str, Style]] = {}

    def reserve(self, factor: str, levels: Iterable[str]) -> None:
        for level in levels:
            self.style(factor, level)

    def style(self, factor: str, level: str) -> Style:
        given = self._given.setdefault(factor, {})
        return given.setdefault(level, nth(len(given)))

    def together(self, factor: str, levels: Iterable[str]) -> dict[str, Style]:
        """For one chart. Where a factor has more levels than there are colours, a clash takes a free one."""
        own = {level: self.style(factor, level) for level in levels}
        free = [colour for colour in COLOURS if colour not in {style.colour for style in own.values()}]
        taken = set()
        for level, style in own.items():
            if style.colour in taken and free:
                own[level] = Style(free.pop(0), style.shape)
            taken.add(style.colour)
        return own
