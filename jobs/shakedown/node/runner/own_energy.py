"""A collector's part in counting a run's energy."""

from __future__ import annotations

import time

from shakedown.core.counters import meters
from shakedown.core.model.evidence import Drawn, NodeEnergy


def drawn(track: meters.Track, ended: float, seconds: float) -> Drawn:
    try:
        return track.joules(ended - seconds, ended)
    except meters.Withheld as reason:
        return str(reason)


class OwnMeters:
    """Followed from when this is made."""

    def __init__(self, found: list[meters.Meter]) -> None:
        self._tracks = [meters.Track(meter) for meter in found]
        self._ended: float | None = None
        self.sample()

    @property
    def due(self) -> list[float]:
        return [track.due for track in self._tracks]

    def sample(self) -> None:
        for track in self._tracks:
            if track.due <= (now := time.monotonic()):
                track.sample(now)

    def stop(self, ended: float | None) -> None:
        """`ended` is when the timed part did, if the ranks told."""
        now = time.monotonic()
        self._ended = ended or now
        for track in self._tracks:
            track.sample(now)

    def of_last(self, seconds: float) -> NodeEnergy:
        assert self._ended is not None
        told = {track.meter.source: drawn(track, self._ended, seconds) for track in self._tracks}
        return {"meters": told, "since": time.monotonic() - self._ended}
