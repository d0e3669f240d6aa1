"""What every launcher can be asked."""

from __future__ import annotations

from abc import ABC, abstractmethod

from shakedown.core.configuration import Configuration
from shakedown.core.model.site import SiteDict, StackDict


class Launcher(ABC):
    @abstractmethod
    def is_offered(self, site: SiteDict, stack: StackDict) -> bool:
        """Is it worth trying with this MPI?"""

    @abstractmethod
    def check(self, config: Configuration) -> None:
        """Raise Unavailable if it can't start the run as labelled."""

    @abstractmethod
    def command(self, config: Configuration) -> list[str]:
        """The words before the container and the program."""

    def environment(self, config: Configuration) -> dict[str, str]:
        """What the launcher itself needs from modules."""
        return {}
