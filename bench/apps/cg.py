"""cg at 100^3 on one core. HPCCG gave 0.085 flops a byte of triad; the target is 1.5 times that."""

from collections.abc import Iterator

from bench.apps import figure, threads_against_ranks, triad_gb_s
from bench.harness import Row, interleave


def rows() -> Iterator[Row]:
    yield interleave(
        "cg 100^3: flops a byte of triad",
        "Gflop/s",
        lambda: figure("cg", "flop_rate", "--cells", 100),
        "triad, GB/s",
        triad_gb_s,
        "at least",
        0.127,
    )
    yield interleave(  # A size at which a layout in several streams runs at under half the speed.
        "cg 64x64x100: flop rate",
        "Gflop/s",
        lambda: figure("cg", "flop_rate", "--cells", "64x64x100"),
        "at 100^3",
        lambda: figure("cg", "flop_rate", "--cells", 100),
        "at least",
        0.8,
    )
    yield threads_against_ranks("cg", "--cells", 100, "--scaling", "strong")
