"""lattice on one core. At 8^4 in double precision MILC gave 18% of peak; the target is 1.5 times that."""

from collections.abc import Iterator

from bench.apps import figure, peak_gflops, threads_against_ranks, triad_gb_s
from bench.harness import Row, interleave

# For each site, an iteration must read 16 links and read and write one vector. Indices and the solver's
# own vector passes are left out, which raises the roofline.
FLOPS_PER_BYTE = 1187 / (16 * 144 + 2 * 48)


def _gflops(*arguments: object) -> float:
    return figure("lattice", "flop_rate_per_rank", *arguments) / 1000


def rows() -> Iterator[Row]:
    yield interleave(
        "lattice 8^4: share of peak",
        "Gflop/s",
        lambda: _gflops("--size", 8, "--solves", 20),
        "peak",
        peak_gflops,
        "at least",
        0.27,
    )
    yield interleave(
        "lattice 16^4: share of its memory roofline",
        "Gflop/s",
        lambda: _gflops("--size", 16),
        "triad x 0.495 flops a byte",
        lambda: FLOPS_PER_BYTE * triad_gb_s(),
        "at least",
        0.8,
    )
    yield threads_against_ranks("lattice", "--size", "8x8x8x16", "--scaling", "strong", "--solves", 10)
