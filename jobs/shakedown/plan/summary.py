"""What `plan` tells its user."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from shakedown.core import formatting
from shakedown.core.formatting import series
from shakedown.core.schema import Header, Skip
from shakedown.plan import checks, costs, every_node, resolution
from shakedown.plan.design import Design
from shakedown.plan.write import earlier_runs

MOST_REASONS = 20


def _common_levels(skips: list[Skip], header: Header) -> str:
    first = skips[0]["factors"]
    shared = [
        n
        for n in first
        if len(header["factors"][n]) > 1 and all(s["factors"].get(n) == first[n] for s in skips)
    ]
    return "".join(f" {formatting.level(name, first[name])}" for name in shared)


def sbatch_lines(header: Header) -> list[str]:
    if "fleet" in header and len(header["arrays"]) > costs.MOST_ARRAYS:
        return [f'for script in {shlex.quote(header["location"])}/*.sbatch; do sbatch "$script"; done']
    return [shlex.join(["sbatch", f"{header['location']}/{array['file']}"]) for array in header["arrays"]]


def summarise(header: Header, design: Design) -> Iterator[str]:
    settings = design.plan["site"]["slurm"]
    requested = sum(costs.requested(array, settings) for array in header["arrays"])
    blocks = sum(array["blocks"] for array in header["arrays"])
    yield (
        f"{header['id']}: {formatting.count(header['runs'], 'run')} in {formatting.count(blocks, 'block')} "
        f"and {formatting.count(len(header['arrays']), 'array')}, "
        f"about {formatting.number(header['node_hours'], 3)} node-hours ({formatting.number(requested, 3)} requested)"
    )
    yield from costs.lines(header, settings)
    yield from resolution.lines(design, earlier_runs(design, Path(header["location"]).parent).runs)
    by_reason = defaultdict(list)
    for skip in header["skipped"]:
        by_reason[skip["reason"]].append(skip)
    for reason, skips in list(by_reason.items())[:MOST_REASONS]:
        workloads = series(dict.fromkeys(skip["workload"] for skip in skips), 3)
        yield f"skipped {len(skips):,} ({workloads}{_common_levels(skips, header)}): {reason}"
    if len(by_reason) > MOST_REASONS:
        yield f"skipped more for {len(by_reason) - MOST_REASONS} other reasons, which campaign.json lists"
    yield from (f"note: {note}" for note in header["notes"])
    if "adaptive" in header:
        yield "note: sbatch runs the first wave; `shakedown submit --follow` adds waves until all is decided."
    for name, own in header.get("search", {}).get("workloads", {}).items():
        yield (
            f"note: sbatch runs the first round; `shakedown submit --follow` searches {name}'s "
            f"{own['combinations']:,} combinations by {own['metric']}, in at most {own['runs']:,} runs "
            f"and about {formatting.number(own['node_hours'], 3)} node-hours."
        )
    if "fleet" in header:
        yield from (f"note: {text}" for text in every_node.describe(header["fleet"]))
    if "retest" in header:
        yield "note: `shakedown submit --follow` also retests the nodes that look slow."
    yield from checks.doubts(design)
    yield from sbatch_lines(header)
