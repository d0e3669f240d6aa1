"""mesh-transport at its `study` size on one core, against peak arithmetic."""

from collections.abc import Iterator

from bench.apps import figure, peak_gflops, threads_against_ranks
from bench.harness import Row, stated


def rows() -> Iterator[Row]:
    yield stated(
        "mesh-transport: share of peak",
        "Gflop/s",
        lambda: figure("mesh-transport", "flop_rate", "--solves", 3),
        "peak",
        peak_gflops,
    )
    yield threads_against_ranks("mesh-transport", "--cells", "10x10x20", "--scaling", "strong", "--solves", 2)
