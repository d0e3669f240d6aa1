"""contact on one core: the elements against peak arithmetic, and the search against a streaming copy."""

from collections.abc import Iterator

from bench.apps import figure, peak_gflops, threads_against_ranks, triad_gb_s
from bench.harness import Row, stated


def rows() -> Iterator[Row]:
    yield stated(
        "contact: the elements' share of peak",
        "Gflop/s",
        lambda: figure("contact", "element_flop_rate", "--collisions", 5),
        "peak",
        peak_gflops,
    )
    yield stated(
        "contact-search: bytes of boxes searched, as a share of triad",
        "GB/s",
        lambda: figure("contact", "search_byte_rate", "--mode", "gears", "--steps", 1000),
        "triad",
        triad_gb_s,
    )
    yield threads_against_ranks("contact", "--bricks", 160, "--scaling", "strong", "--collisions", 4)
