"""Energy meters, and the joules that one counted in a part of a run. docs/energy.md has the rules."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from pathlib import Path

from shakedown.core.counters import kernel
from shakedown.core.formatting import number

RESET = "the counter was reset during the run"
FORBIDDEN = "energy_uj can't be read: recent kernels keep it for root, unless the site grants access"
WRAPPED = "the energy counter may have wrapped unseen"
STILL = "the energy counter does not move"

RAPL, CRAY, HWMON = "rapl", "pm_counters", "hwmon"
PACKAGE_WATTS, NODE_WATTS = 1000, 50_000  # None draws more.
MOST_DOUBT = 0.1  # The share of a span in which the meter can't tell when its joules were drawn.
_SAMPLES = 50  # A counter is read again after this fraction of the run so far...
_LONGEST_PAUSE = 30.0  # ...and at least so often.


class Withheld(Exception):
    """There is no value that can be trusted, for this reason."""


def is_whole_node(source: str) -> bool:
    return not source.endswith(RAPL)


def zone_joules(
    zone: kernel.EnergyZone, old: int | None, new: int | None, seconds: float, watts: float
) -> float:
    """Between two readings of a RAPL zone that draws at most `watts`. That tells a wrap from a reset."""
    most, wraps_at = 1e6 * watts * (seconds + 1), zone.range_microjoules
    if old is None or new is None:
        raise Withheld(FORBIDDEN)
    if not wraps_at or most >= wraps_at:
        raise Withheld(WRAPPED)
    if new < old and new + wraps_at - old > most:
        raise Withheld(RESET)
    if new == old and seconds > 1:
        raise Withheld(STILL)
    return (new - old) % wraps_at / 1e6


class Meter:
    source: str
    period: float  # Seconds between its own updates.
    pause = 0.25  # The least between two readings.
    counts = True  # Else it gives watts, and what it draws between readings is lost.

    def gained(self, seconds: float) -> float | None:
        """The joules since it last gave any, so long ago; None if it can't be read just now."""
        raise NotImplementedError


class Counting(Meter):
    """Joules that only rise, of so many nodes."""

    def __init__(self, source: str, period: float, read: Callable[[], int | None], nodes: int = 1) -> None:
        self.source, self.period, self._read, self._nodes = source, period, read, nodes
        self._last: int | None = None

    def gained(self, seconds: float) -> float | None:
        if (now := self._read()) is None:
            return None
        gain, self._last = 0 if self._last is None else now - self._last, now
        if not 0 <= gain <= self._nodes * NODE_WATTS * (seconds + self.period):
            raise Withheld(RESET)
        return gain


class _Packages(Meter):
    source, period = RAPL, 0.001

    def __init__(self, zones: list[kernel.EnergyZone]) -> None:
        self._zones, self._last = zones, [kernel.number(zone.file) for zone in zones]

    def gained(self, seconds: float) -> float:
        old, self._last = self._last, [kernel.number(zone.file) for zone in self._zones]
        return sum(zone_joules(*each, seconds, PACKAGE_WATTS) for each in zip(self._zones, old, self._last))


class _PowerMeter(Meter):
    """ACPI's, which gives the mean of its last period."""

    source, pause, counts = HWMON, 1.0, False

    def __init__(self, directory: Path) -> None:
        self._file = directory / "power1_average"
        self.period = (kernel.number(directory / "power1_average_interval") or 1000) / 1e3

    def gained(self, seconds: float) -> float | None:
        watts = (kernel.number(self._file) or 0) / 1e6
        return watts * seconds if 0 < watts < NODE_WATTS else None


def _cray(directory: Path) -> Meter:
    started = kernel.text(directory / "startup")

    def read() -> int | None:
        if kernel.text(directory / "startup") not in (started, ""):
            raise Withheld(RESET)
        joules = kernel.text(directory / "energy").partition(" ")[0]  # Its unit and a time follow.
        return int(joules) if joules.isdigit() else None

    return Counting(CRAY, 1 / (kernel.number(directory / "raw_scan_hz") or 10), read)


def find(root: Path = Path("/")) -> list[Meter]:
    """The node's best meter of all of it, and that of its CPUs, as far as this user may read them.

    Of several ACPI meters none is taken, since they measure parts that overlap.
    """
    cray, zones = root / "sys/cray/pm_counters", kernel.energy_zones(root, ["package"])
    chips = (
        chip for chip in root.glob("sys/class/hwmon/hwmon*") if kernel.text(chip / "name") == "power_meter"
    )
    homes = [chip if (chip / "power1_average").exists() else chip / "device" for chip in chips]
    acpi = [_PowerMeter(home) for home in homes if not kernel.number(home / "power1_is_battery")]
    whole = [*([_cray(cray)] if kernel.text(cray / "energy") else []), *(acpi if len(acpi) == 1 else [])]
    is_open = zones and all(kernel.number(zone.file) is not None for zone in zones)
    return [
        *[each for each in whole if each.gained(1) is not None][:1],
        *([_Packages(zones)] if is_open else []),
    ]


class Track:
    """What a meter has counted since a run began. Call `sample` then, whenever it is `due`, and at the end."""

    def __init__(self, meter: Meter) -> None:
        self.meter, self.due = meter, 0.0
        self._times: list[float] = []
        self._joules: list[float] = []
        self._fault = ""

    def sample(self, now: float) -> None:
        meter, begun = self.meter, self._times[0] if self._times else now
        slack = min((now - begun) / _SAMPLES, _LONGEST_PAUSE) if meter.counts else 0
        self.due = now + max(meter.period, meter.pause, slack)
        try:
            gained = meter.gained(now - self._times[-1] if self._times else 1)
        except Withheld as fault:
            self._fault = self._fault or str(fault)
            return
        if gained is not None:
            self._joules.append(self._joules[-1] + gained if self._joules else 0)
            self._times.append(now)

    def _at(self, moment: float) -> tuple[float, float]:
        """The joules until then, and the seconds between the readings around it."""
        after = min(bisect_right(self._times, moment), len(self._times) - 1)
        (t0, t1), (j0, j1) = self._times[after - 1 : after + 1], self._joules[after - 1 : after + 1]
        return j0 + (j1 - j0) * (moment - t0) / ((t1 - t0) or 1), max(t1 - t0, self.meter.period)

    def _unseen(self, start: float, end: float) -> float:
        """The seconds for which a power meter was not read when it should have been."""
        usual, steps = max(self.meter.period, self.meter.pause), zip(self._times, self._times[1:])
        return sum(t1 - t0 for t0, t1 in steps if t1 - t0 > 1.5 * usual and start < t0 and t1 < end)

    def joules(self, start: float, end: float) -> tuple[float, float]:
        """Those before `start`, and those from then until `end`."""
        if self._fault:
            raise Withheld(self._fault)
        if len(self._times) < 2 or start < self._times[0] or end > self._times[-1]:
            raise Withheld("the meter was not read throughout the timed part")
        (before, early), (until, late) = self._at(start), self._at(end)
        doubt = early + late + (0 if self.meter.counts else self._unseen(start, end))
        if doubt > MOST_DOUBT * (end - start):
            raise Withheld(
                f"the timed part lasted {number(end - start, 3)} s, and its readings resolve only "
                f"{number(doubt / MOST_DOUBT, 2)} s or more; use a larger size"
            )
        if until <= before:
            raise Withheld(STILL)
        return before, until - before
