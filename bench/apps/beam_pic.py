"""beam-pic on one core. Its deposit and push can go no faster than memory streams the particles."""

from collections.abc import Iterator

from bench.apps import figure, threads_against_ranks, triad_gb_s
from bench.harness import Row, stated

BUNCH = ("--grid", 64, "--particles", "2M", "--steps", 16, "--scaling", "strong")


def rows() -> Iterator[Row]:
    yield stated(
        "beam-pic, deposit and push: share of triad",
        "GB/s",
        lambda: figure("beam-pic", "particle_bandwidth", *BUNCH),
        "triad, GB/s",
        triad_gb_s,
    )
    yield threads_against_ranks("beam-pic", *BUNCH)
