"""sweep on one core. On this problem SNAP's grind time was worth 1,830 flops; the target is a quarter."""

from collections.abc import Iterator

from bench.apps import figure, peak_gflops, threads_against_ranks
from bench.harness import Row, interleave

PROBLEM_A = ("--angles", 32, "--groups", 16, "--nmom", 4, "--fixup", "true", "--chunk", 2, "--steps", 2)


def rows() -> Iterator[Row]:
    yield interleave(
        "sweep problem A: grind time x peak, in flops",
        "ns",
        lambda: figure("sweep", "grind_time", "--cells", 8, "--solves", 3, *PROBLEM_A),
        "ns a flop at peak",
        lambda: 1 / peak_gflops(),
        "at most",
        460,
    )
    two_blocks = ("--cells", "8x8x16", "--scaling", "strong")
    yield threads_against_ranks("sweep", *two_blocks, "--solves", 3, *PROBLEM_A)
