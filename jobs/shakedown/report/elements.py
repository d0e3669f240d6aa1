"""What a report is made of. Elements hold plain text: only the page escapes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from shakedown.charts.canvas import Chart

CsvRow: TypeAlias = Mapping[str, str | float | None]


@dataclass(frozen=True)
class Text:
    text: str
    quiet: bool = False


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Bullets:
    """Each item is a bold opening and the rest of its sentence."""

    items: Sequence[tuple[str, str]]
    kind: str = "plain"  # plain, findings or caveats


@dataclass(frozen=True)
class Links:
    text: str
    links: Sequence[tuple[str, str]]  # A label and a web address.


@dataclass(frozen=True)
class TableCell:
    """A table cell with more than plain text."""

    text: str
    detail: str = ""  # In small type below.
    tone: str = ""  # better, worse or quiet
    runs: str = ""  # A search of the list of runs, which a click makes.


@dataclass(frozen=True)
class Table:
    """The first `labels` columns are words, and the rest numbers. `data` is what its CSV holds, unrounded."""

    title: str
    columns: Sequence[str | TableCell]
    rows: Sequence[Sequence[str | TableCell]]
    labels: int = 1
    data: Sequence[CsvRow] | None = None
    note: str = ""
    shown: int = 30


@dataclass(frozen=True)
class Plot:
    """A chart, and the data that its CSV button saves."""

    chart: Chart
    data: Sequence[CsvRow]


@dataclass(frozen=True)
class PlotGrid:
    """Plots side by side. Those beyond `shown` are in the file too, behind a button."""

    plots: Sequence[Plot]
    shown: int = 8


Element: TypeAlias = Text | Heading | Bullets | Links | Table | PlotGrid


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    elements: Sequence[Element] = field(default_factory=list)
