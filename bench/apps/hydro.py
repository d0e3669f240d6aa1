"""hydro at 64^3 on one core. Its sweeps work in cache, so their bound is the core's arithmetic."""

from collections.abc import Iterator

from bench.apps import figure, peak_gflops, threads_against_ranks
from bench.harness import Row, stated


def rows() -> Iterator[Row]:
    yield stated(
        "hydro 64^3: share of peak",
        "Gflop/s",
        lambda: figure("hydro", "flop_rate", "--cells", 64, "--steps", 60),
        "peak",
        peak_gflops,
    )
    yield threads_against_ranks("hydro", "--cells", "64x64x128", "--scaling", "strong", "--steps", 60)
