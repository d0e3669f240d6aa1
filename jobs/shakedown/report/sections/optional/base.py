"""What each optional section's module defines, as SECTION."""

from collections.abc import Callable
from dataclasses import dataclass

from shakedown.report.comparisons import Comparisons
from shakedown.report.dataset import Dataset
from shakedown.report.elements import Element


@dataclass(frozen=True)
class OptionalSection:
    title: str
    elements: Callable[[Dataset, Comparisons], list[Element]]  # Returns none if the data are lacking.
    needs: str  # Completes "Nothing to show: this needs ...".
    # Whether to show it for a campaign that has no list of sections, such as an imported one.
    fits: Callable[[Dataset, Comparisons], bool] = lambda *_: True
