"""An acceptance of 10,000 nodes: what it asks of Slurm, of the block runner, and of the commands that read it."""

import random
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bench import large_runs
from bench.acceptances import Acceptance
from bench.cost import cost
from bench.fleets import Fleet
from bench.harness import Row, against_limit, paired
from bench.last_release import RELEASE, check_out
from shakedown.core import formatting
from shakedown.core.campaign import Campaign
from shakedown.core.hostlist import fold
from shakedown.outliers import formats
from shakedown.outliers.detection import find
from shakedown.paths import ROOT
from shakedown.plan import costs
from shakedown.plan.design import design
from shakedown.plan.write import write
from shakedown.spec import catalog, site

FEW, MANY, PAIRS = 1000, 10_000, 2


def _finished(directory: Path, fleet: Fleet, **study: object) -> Path:
    where = site.load(ROOT / "inventories/example/site.json")
    where.slurm.nodes, where.slurm.max_minutes = len(fleet.nodes), 720
    planned = design(catalog.find_study("acceptance"), where, {"nodelist": fold(fleet.nodes), **study})
    directory = write(planned, directory)[1]
    Acceptance(directory, fleet, has_topology=True).run()
    return directory


def _reading(scratch: Path) -> Iterator[Row]:
    """One node in a hundred is slow."""
    campaigns = {}
    for nodes in map(large_runs.names, (FEW, MANY)):
        fleet = Fleet(nodes, slow=dict.fromkeys(nodes[::100], "stream"))
        campaigns[len(nodes)] = _finished(scratch / str(len(nodes)) / "campaign", fleet)
    for count, directory in campaigns.items():
        campaign = Campaign(directory)
        hours = sum(
            costs.requested(array, campaign.plan()["site"]["slurm"]) for array in campaign.header["arrays"]
        )
        yield against_limit(
            f"acceptance: requested a node, {count:,} nodes", "node-hours", [hours / count], "at most", 3
        )
    for command in ("export", "outliers", "report"):
        few, many = zip(
            *([cost(command, each) for each in campaigns.values()] for _ in range(PAIRS)), strict=True
        )
        for place, (what, unit) in enumerate((("time", "s"), ("memory", "MB"))):
            ours, theirs = ([each[place] for each in side] for side in (many, few))
            yield paired(
                f"{command}: {what}, {MANY:,} nodes", unit, ours, f"{FEW:,} nodes", theirs, "at most", 12
            )


def _running(scratch: Path) -> Iterator[Row]:
    sources, title = (ROOT, check_out(scratch)), f"a run on {MANY:,} nodes of 128 ranks"
    ours, theirs = zip(
        *([large_runs.measure(each, MANY) for each in sources] for _ in range(PAIRS)), strict=True
    )
    seconds = ([each.cpu_seconds for each in side] for side in (ours, theirs))
    yield paired(f"runner: CPU time, {title}", "s", next(seconds), RELEASE, next(seconds), "at most", 0.1)
    yield against_limit(f"runner: memory, {title}", "MB", [each.megabytes for each in ours], "at most", 500)
    printed, count = large_runs.all_pairs_output(MANY)
    whole = large_runs.measure(ROOT, MANY, printed)
    share = 100 * len(whole.run["measurements"]) / count
    yield against_limit(
        f"all-pairs: read of {len(printed) >> 20} MB, {MANY:,} nodes", "%", [share], "at least", 100
    )
    yield against_limit(
        f"runner: memory, all-pairs on {MANY:,} nodes", "MB", [whole.megabytes], "at most", 500
    )


def _shares(scratch: Path) -> Iterator[Row]:
    """From one node to nine in ten are a tenth slow, in memory or on the network."""
    for workload in ("stream", "all-pairs"):
        slow, sound = Counter[str](), Counter[str]()
        for count in (20, 50, 200, 1000):
            nodes = large_runs.names(count)
            for bad in {1, *(count * tenths // 10 for tenths in range(1, 10))}:
                fleet = Fleet(nodes, bad, slow=dict.fromkeys(random.Random(bad).sample(nodes, bad), workload))
                directory = _finished(scratch / f"{workload}-{bad}-of-{count}", fleet, workloads=[workload])
                for node, (word, _) in formats.sheet(find(Campaign(directory))).items():
                    (slow if node in fleet.slow else sound)[word] += 1
        for nodes_are, found, word in (("slow", slow, "pass"), ("sound", sound, "fail")):
            title = f"outliers: {nodes_are} nodes that don't {word} in {workload}, of {formatting.tally(found.items())}"
            yield against_limit(title, "%", [100 - 100 * found[word] / found.total()], "at least", 100)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        yield from _shares(Path(scratch))
        yield from _running(Path(scratch))
        yield from _reading(Path(scratch))
