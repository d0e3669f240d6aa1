"""Expected values and nominal rates, to set beside a campaign's results. docs/expected.md describes them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from shakedown.core import formatting, results
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError
from shakedown.core.schema import Better, Run
from shakedown.core.units import in_base
from shakedown.expected import default_file, links
from shakedown.expected.conditions import Configurations
from shakedown.expected.source import Entry, Source

__all__ = ["Beside", "Expectations", "load"]

Verdict = Literal["", "within", "better", "worse", "above", "below"]


@dataclass(frozen=True)
class Beside:
    """What stands beside one result. Each text may be empty."""

    expected: str = ""  # In the result's unit, which it leaves out: "12,000".
    share: str = ""  # The result over that: "96%, within 5%" or "61%, worse".
    source: str = ""
    nominal: str = ""  # "86% of 200 Gbit/s"

    verdict: Verdict = ""  # `above` and `below` are for a metric that is better neither way.
    expected_value: float | None = None
    nominal_value: float | None = None  # In the result's unit too.


def _verdict(value: float, wanted: float, tolerance: float, better: Better | None) -> Verdict:
    if abs(value - wanted) <= tolerance * abs(wanted) or math.isclose(abs(value / wanted - 1), tolerance):
        return "within"
    if not better:
        return "above" if value > wanted else "below"
    return "better" if (value > wanted) == (better == "higher") else "worse"


def _against(entry: Entry, value: float, unit: str, better: Better | None) -> Beside:
    wanted = entry.value * in_base(entry.unit)[1] / in_base(unit)[1]
    verdict = _verdict(value, wanted, entry.tolerance, better)
    word = f"within {formatting.share(entry.tolerance, 3)}" if verdict == "within" else verdict
    return Beside(
        expected=formatting.number(wanted, 4 if better else 7),
        share=f"{formatting.percent(100 * value / wanted)}, {word}",
        source=entry.source,
        verdict=verdict,
        expected_value=wanted,
    )


class Expectations:
    """What is expected of one campaign's results."""

    def __init__(self, configurations: Configurations, source: Source | None, faults: Sequence[str] = ()):
        self._configurations, self._source = configurations, source
        self._cautions = dict.fromkeys(faults)

    def beside(self, runs: Sequence[Run], metric: str, value: float, unit: str) -> Beside | None:
        """For one configuration's valid runs, and their median of a headline metric."""
        if not runs:
            return None
        conditions, found = self._configurations.conditions(runs[0]), Beside()
        if self._source and (entry := self._source.entry_for(conditions, metric, unit)):
            measured = next(filter(None, (results.find(run["measurements"], metric) for run in runs)), None)
            found = _against(entry, value, unit, measured.get("better") if measured else None)
        if rating := links.rating(self._configurations.campaign, conditions.config, runs, metric, unit):
            share = f"{formatting.share(value / rating.value)} of {rating.text}"
            if rating.is_exceeded_by(value):
                self._cautions[
                    f"{conditions} {metric} is {share}, which no such link can carry; its rate is misreported"
                ] = None
            else:
                found = replace(found, nominal=share, nominal_value=rating.value)
        return found if found != Beside() else None

    def cautions(self) -> list[str]:
        """What could not be set beside a result, and why. Ask after the last call of `beside`."""
        unused = self._source.cautions(self._configurations.valid) if self._source else ()
        return list(dict.fromkeys([*unused, *self._cautions]))


def _read(path: Path, campaign: Campaign) -> Source:
    """Each reader is imported only if it is needed, since the file's is slow to import."""
    if path.is_dir():
        from shakedown.expected.other_campaign import OtherCampaign

        return OtherCampaign(path, campaign)
    from shakedown.expected.sitefile import SiteFile

    return SiteFile(path)


def load(source: Path | None, campaign: Campaign) -> Expectations:
    """`source` is a file or another campaign; or None, for the site's file if it has one.

    A fault in a file that the user did not name is only a caution, so that it keeps nobody from their results.
    """
    configurations = Configurations(campaign)
    if source is not None:
        return Expectations(configurations, _read(source, campaign))
    try:
        path = default_file.find(campaign)
        return Expectations(configurations, _read(path, campaign) if path else None)
    except InputError as error:
        return Expectations(configurations, None, [f"no expected value is shown: {error}"])
