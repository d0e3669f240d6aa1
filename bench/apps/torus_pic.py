"""torus-pic at its quick size on one core, against its own scalar, unsorted form."""

from collections.abc import Iterator

from bench.apps import figure, threads_against_ranks
from bench.harness import Row, interleave

QUICK = ("--grid", "32x128x4", "--markers", 100, "--steps", 16)


def rows() -> Iterator[Row]:
    yield interleave(
        "torus-pic quick: fast form against plain",
        "Mmarker-steps/s",
        lambda: figure("torus-pic", "marker_rate", *QUICK),
        "plain form",
        lambda: figure("torus-pic", "marker_rate", *QUICK, "--form", "plain"),
        "at least",
        3,
    )
    yield threads_against_ranks("torus-pic", *QUICK, "--scaling", "strong")
