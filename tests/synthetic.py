"""Imaginary campaigns for tests. The generator is shared with the benchmarks."""

from bench.synthetic import measurement, write_campaign, write_runs, write_sized

__all__ = ["measurement", "timed", "write_campaign", "write_runs", "write_sized"]


def timed(seconds, factors, blocks=True, unit="s", **fields):
    """Runs for `write_runs`, one for each time, and each in a block of its own unless `blocks` is false."""
    return [
        {
            "block": f"b{number}" if blocks else "",
            "factors": factors,
            "measurements": [measurement("time", value, unit, "lower")],
            **fields,
        }
        for number, value in enumerate(seconds)
    ]
