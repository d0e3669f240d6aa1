"""amr on one core. Only the sweeps' flops count, but against the time of gathers and regridding too."""

from collections.abc import Iterator

from bench.apps import figure, peak_gflops, threads_against_ranks
from bench.harness import Row, stated


def rows() -> Iterator[Row]:
    yield stated(
        "amr, 4^3 roots and 2 levels: share of peak",
        "Gflop/s",
        lambda: figure("amr", "flop_rate", "--steps", 40),
        "peak",
        peak_gflops,
    )
    yield threads_against_ranks("amr", "--scaling", "strong", "--steps", 60)
