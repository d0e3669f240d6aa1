"""What a drawn dashboard shows."""

from dataclasses import dataclass
from typing import Any


@dataclass
class Field:
    """A table's column, or the times or the values of a line."""

    name: str
    kind: str  # time, number or string.
    unit: str
    hidden: bool
    colour: str  # If it has a fixed one.
    values: list[Any]
    texts: list[str]  # As each value is written; empty in a graph.
    colours: list[str]
    links: list[str]


@dataclass
class Mark:
    """An annotation."""

    start: float
    end: float
    title: str
    text: str


@dataclass
class Panel:
    title: str
    kind: str
    height: int  # In pixels.
    text: str  # All that is written on it.
    errors: list[str]
    start: float
    end: float
    frames: list[list[Field]]
    marks: list[Mark]
    cut: list[str]  # Texts that don't fit.
    has_canvas: bool

    @property
    def is_empty(self) -> bool:
        return not any(field.values for frame in self.frames for field in frame)

    @property
    def is_blank(self) -> bool:
        return not self.has_canvas and self.text.strip() == self.title

    @property
    def columns(self) -> dict[str, Field]:
        return {field.name: field for frame in self.frames[:1] for field in frame if not field.hidden}

    def rows(self, *headings: str) -> list[tuple[Any, ...]]:
        """A table's numbers and times as they are, and the rest as it is written."""
        columns = [self.columns[heading] for heading in headings] if self.frames else []
        return list(zip(*(c.texts if c.kind == "string" else c.values for c in columns), strict=True))

    @property
    def lines(self) -> dict[str, list[tuple[float, Any]]]:
        """By name, each point's time in seconds and its value."""
        return {
            frame[-1].name: [
                (time / 1000, value) for time, value in zip(frame[0].values, frame[-1].values, strict=True)
            ]
            for frame in self.frames
        }

    @property
    def figure(self) -> str:
        ((*_, field),) = self.frames
        return field.texts[-1]


@dataclass
class Dashboard:
    address: str
    variables: dict[str, str]
    options: dict[str, list[str]]
    errors: list[str]
    links: dict[str, str]  # At its top, by title.
    panels: list[Panel]

    @classmethod
    def of(cls, address: str, read: dict[str, Any]) -> "Dashboard":
        panels = [
            Panel(
                **panel
                | {
                    "frames": [[Field(**field) for field in frame] for frame in panel["frames"]],
                    "marks": [Mark(**mark) for mark in panel["marks"]],
                }
            )
            for panel in read["panels"]
        ]
        return cls(address, read["variables"], read["options"], read["errors"], read["links"], panels)

    def __getitem__(self, opening: str) -> Panel:
        """The panel with that title, or else the first whose title starts so."""
        found = sorted(
            (each for each in self.panels if each.title.startswith(opening)), key=lambda p: p.title != opening
        )
        if not found:
            raise KeyError(
                f"{self.address} has no panel {opening}, only {[each.title for each in self.panels]}"
            )
        return found[0]

    @property
    def faults(self) -> list[str]:
        """What no dashboard should show."""
        return [
            *self.errors,
            *(f"{each.title}: {error}" for each in self.panels for error in each.errors),
            *(f"{each.title}: says No data" for each in self.panels if "No data" in each.text),
            *(f"{each.title}: draws nothing" for each in self.panels if each.is_blank),
            *(f"{each.title}: cuts short '{text}'" for each in self.panels for text in each.cut),
        ]
