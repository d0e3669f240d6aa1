"""scattering on one core, at its quick size's order of 688. Only the LU factorizations' flops are counted."""

from collections.abc import Iterator

from bench.apps import figure, peak_gflops, threads_against_ranks
from bench.harness import Row, stated

ZONES = ("--atoms", 2, "--shells", 3)


def rows() -> Iterator[Row]:
    yield stated(
        "scattering, order 688: share of peak",
        "Gflop/s",
        lambda: figure("scattering", "flop_rate", *ZONES, "--energies", 5),
        "peak, Gflop/s",
        peak_gflops,
    )
    yield threads_against_ranks("scattering", *ZONES, "--energies", 8, "--scaling", "strong")
