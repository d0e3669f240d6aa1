"""low-mach on one core, at a size whose finest level (84 MB) is beyond most caches."""

from collections.abc import Iterator

from bench.apps import figure, threads_against_ranks, triad_gb_s
from bench.harness import Row, stated


def rows() -> Iterator[Row]:
    yield stated(
        "low-mach 128^3: finest level's share of its memory bound",
        "GB/s",
        lambda: figure("low-mach", "memory_rate", "--cells", 128, "--steps", 1),
        "triad",
        triad_gb_s,
    )
    yield threads_against_ranks("low-mach", "--cells", 64, "--steps", 8, "--scaling", "strong")
