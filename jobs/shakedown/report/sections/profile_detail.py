"""The charts of one run's MPI profile: sizes, ranks, partners and the timeline."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass

from shakedown import profiles
from shakedown.charts import bars, mosaic, timeline
from shakedown.charts.colours import Style
from shakedown.core import formatting
from shakedown.core.colours import NEUTRAL
from shakedown.core.profile import Profile
from shakedown.profiles.calls import ORIGINATING
from shakedown.report.elements import CsvRow, Plot

MPI, COMPUTE, OTHER = Style("#44506b"), Style("#ccd3dc"), Style(NEUTRAL)
_MOST_BARS = 100
_MOSAIC_SIDE = 100


def byte_unit(most: float) -> tuple[int, str]:
    """The multiple of bytes in which an axis up to `most` reads best."""
    unit = formatting.size(most).split()[-1]
    return 1024 ** "BKMGTP".index(unit[0]), unit


@dataclass(frozen=True)
class ProfileCharts:
    profile: Profile
    name: str
    where: str
    styles: Mapping[str, Style]  # Of the functions that have a colour of their own.

    def draw(self) -> Iterator[Plot]:
        for draw in (self._sizes, self._mosaics, self._ranks, self._phases, self._timeline):
            yield from draw()

    def _sizes(self) -> Iterator[Plot]:
        families = self.profile["families"]
        histograms = {name: profiles.size_histogram(self.profile, name) for name in families}
        for column, title, axis, names in (
            (
                "messages",
                "messages sent, by size",
                "messages",
                [n for n in families if families[n] in ORIGINATING],
            ),
            ("seconds", "MPI time by message size", "time over all ranks (s)", list(families)),
        ):
            cells = [(name, each.up_to, getattr(each, column)) for name in names for each in histograms[name]]
            sizes = {size for _, size, value in cells if value}
            if not sizes:
                continue
            between = [2**power for power in range(max(sizes).bit_length()) if 2**power >= min(sizes)]
            drawn = []
            for size in sorted(sizes.union(between)):
                own = {name: value for name, up_to, value in cells if up_to == size}
                shown = [(name, own.pop(name), style) for name, style in self.styles.items() if name in own]
                shown += [("other", sum(own.values()), OTHER)] if own else []
                parts = [
                    bars.Part(name, value, style, formatting.number(value)) for name, value, style in shown
                ]
                drawn.append(bars.Bar(formatting.size(size), parts, ""))
            chart = bars.vertical(f"{self.name}: {title}", self.where, drawn, "message size, up to", axis)
            yield Plot(
                chart, [{"function": name, "up_to_bytes": size, column: value} for name, size, value in cells]
            )

    def _phases(self) -> Iterator[Plot]:
        phases = [each for each in profiles.by_phase(self.profile) if each.seconds > 0]
        if len(phases) > 1:
            drawn = [
                bars.Bar(
                    each.name or "in no phase",
                    [
                        bars.Part("outside MPI", max(each.seconds - each.mpi_seconds, 0), COMPUTE),
                        bars.Part("in MPI", each.mpi_seconds, MPI),
                    ],
                    f"{formatting.percent(each.mpi_share)} MPI",
                )
                for each in sorted(phases, key=lambda each: -each.seconds)[:24]
            ]
            title = f"{self.name}: MPI by phase" + (", the 24 longest" if len(phases) > 24 else "")
            chart = bars.horizontal(title, self.where, drawn, "mean time per rank (s), without nested phases")
            yield Plot(chart, [asdict(each) for each in phases])

    def _ranks(self) -> Iterator[Plot]:
        ranks = profiles.bytes_by_rank(self.profile)
        if not any(each.sent for each in ranks):
            return
        width = math.ceil(len(ranks) / _MOST_BARS)
        multiple, unit = byte_unit(max(each.sent for each in ranks))
        drawn = []
        for first in range(0, len(ranks), width):
            sent = [each.sent for each in ranks[first : first + width]]
            parts = [
                bars.Part("least" if width > 1 else "", min(sent) / multiple, MPI, formatting.size(min(sent)))
            ]
            if width > 1:
                parts.append(
                    bars.Part("most", (max(sent) - min(sent)) / multiple, OTHER, formatting.size(max(sent)))
                )
            drawn.append(bars.Bar(f"{first:,}", parts, ""))
        axis = "rank" + (f", {width:,} per bar" if width > 1 else "")
        chart = bars.vertical(
            f"{self.name}: bytes sent by each rank", self.where, drawn, axis, f"sent ({unit})"
        )
        yield Plot(chart, [asdict(each) for each in ranks])

    def _mosaics(self) -> Iterator[Plot]:
        matrix = profiles.mosaic(self.profile, _MOSAIC_SIDE)
        width = matrix.ranks_per_bin
        binned = f"Each cell sums {width:,} by {width:,} ranks" if width > 1 else ""
        for quantity, cells, as_text in (
            ("bytes", matrix.bytes, formatting.size),
            ("messages", matrix.messages, formatting.number),
        ):
            data: list[CsvRow] = [
                {"from_rank": i * width, "to_rank": j * width, "ranks_per_bin": width, quantity: value}
                for i, row in enumerate(cells)
                for j, value in enumerate(row)
                if value
            ]
            if data:
                title, subtitle = (
                    f"{self.name}: {quantity} from rank to rank",
                    ". ".join(filter(None, [self.where, binned])),
                )
                yield Plot(mosaic.draw(title, subtitle, cells, matrix.ranks, width, quantity, as_text), data)

    def _timeline(self) -> Iterator[Plot]:
        window = profiles.timeline(self.profile)
        if window and window.calls and window.end > window.start:
            ranks = len(self.profile["ranks"])
            remarks = [
                self.where,
                f"{len(window.ranks)} of them are shown" if len(window.ranks) < ranks else "",
                "Cut short; the timeline command exports all that was recorded" if window.shortened else "",
            ]
            chart = timeline.draw(
                f"{self.name}: timeline", ". ".join(filter(None, remarks)), window, self.styles
            )
            yield Plot(chart, [vars(call) for call in window.calls])
