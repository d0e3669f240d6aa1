"""Keep an `every_node` study going: drop the jobs that wait for a dead node, and plan what each node still lacks.

A group that fails for no known reason is split, until the node at fault runs with sound partners only.
"""

from __future__ import annotations

import contextlib
import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from shakedown.adaptive import retest
from shakedown.core import formatting, hostlist, progress, results
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError
from shakedown.core.levels import Unavailable
from shakedown.core.progress import BlockProgress
from shakedown.core.schema import Demand
from shakedown.core.slurm_queue import patiently
from shakedown.node import campaign_jobs
from shakedown.outliers import formats
from shakedown.outliers.detection import find
from shakedown.outliers.findings import Diagnosis
from shakedown.plan import batches, every_node
from shakedown.plan.design import plan_config
from shakedown.plan.schedule import PlannedConfig, schedule

Say = Callable[[str], None]
Judge = Callable[[Campaign], Diagnosis]
PARTS = 4  # Into which a failed group is split.
FEWEST = 4  # Nodes for a workload that sends messages, so that each has three links.
LOOK_SECONDS = 30
_BROKEN = ("error", "node failed", "lost", progress.NOT_LAUNCHED)  # Not what a person or a time limit ended.


def _hosts(campaign: Campaign) -> dict[str, list[str]]:
    """Of each block whose job names its nodes."""
    found: dict[str, list[str]] = {}
    for array in (each for each in campaign.header["arrays"] if "nodelist" in each):
        names = (f"b{array['first'] + task:05}" for task in range(array["blocks"]))
        found |= dict.fromkeys(names, hostlist.expand(array["nodelist"]))
    return found


def _look(campaign: Campaign) -> None:
    site = campaign.plan()["site"]
    if campaign_jobs.is_in_place(campaign) and every_node.can_ask_slurm(site):
        every_node.look(campaign.header["fleet"], site)


def _withdraw(campaign: Campaign, blocks: Sequence[BlockProgress]) -> None:
    """Their jobs are cancelled, and the runs that they had yet to make are no longer planned."""
    names, queue = {block.name for block in blocks}, campaign_jobs.queue_of(campaign)
    if any(block.state != "new" for block in blocks):
        live = (job for job in patiently(queue.jobs) if not job.has_ended)
        queue.cancel_tasks(job for job in live if campaign_jobs.block_of(job, campaign) in names)
    for block in blocks:
        left = (run["run"] for run in block.planned if run["run"] not in campaign.recorded)
        campaign.header["fleet"]["withdrawn"] += left
    batches.save(campaign)


def withdraw_stuck(directory: Path, say: Say) -> None:
    """Those blocks that need a node which is out of service; and those that name none, once there are names."""
    campaign = Campaign(directory, brief=True)
    before = campaign.header["fleet"].copy()
    _look(campaign)
    fleet, hosts = campaign.header["fleet"], _hosts(campaign)
    out, stuck = results.out_of_service(fleet), []
    for block in campaign_jobs.survey(campaign):
        is_unnamed = fleet["nodes"] and block.name not in hosts
        if block.state not in ("done", "running", progress.UNKNOWN) and (
            is_unnamed or not out.keys().isdisjoint(hosts.get(block.name, ()))
        ):
            stuck.append(block)
    if stuck or fleet != before:
        _withdraw(campaign, stuck)
    if lost := out.keys() & {host for block in stuck for host in hosts.get(block.name, ())}:
        say(f"Going on without {formatting.series(f'{node}, {out[node]}' for node in sorted(lost))}")


@dataclass
class Tender:
    """For `watch`. Slurm is asked about its nodes only while a job says that it waits for one."""

    directory: Path
    say: Say
    _looked: float = -math.inf

    def __call__(self, blocks: list[BlockProgress]) -> None:
        if any(map(progress.waits_for_a_node, blocks)) and time.monotonic() - self._looked > LOOK_SECONDS:
            withdraw_stuck(self.directory, self.say)
            self._looked = time.monotonic()


class _Shortfall:
    """What each node has had of each configuration, or is about to."""

    def __init__(self, campaign: Campaign, blocks: Sequence[BlockProgress]) -> None:
        header, hosts = campaign.header, _hosts(campaign)
        self.had: dict[str, Counter[str]] = defaultdict(Counter)
        self.sound: dict[str, set[str]] = defaultdict(set)  # The nodes on which it was ok.
        self.failed: list[Sequence[str]] = []  # The groups that have failed since the last wave.
        since = f"b{header['fleet']['added'][-1][0] if header['fleet']['added'] else 0:05}"
        counted = {run["run"]: run for run in campaign.runs}
        for block in (block for block in blocks if not results.is_retest(header, block.name)):
            is_broken = block.state in _BROKEN
            for planned in block.planned:
                run = counted.get(planned["run"])
                own = run.get("hosts", []) if run else hosts.get(block.name, [])
                aside = results.set_aside(header, run) if run else ()
                own = [
                    h for h in own if h not in aside and not results.is_before_repair(header, h, block.name)
                ]
                if not run:
                    is_coming = planned["run"] not in campaign.recorded and not is_broken
                    self.had[planned["config"]].update(own if is_coming else ())
                elif (bad := results.failed_nodes(run)) is not None:
                    self.had[planned["config"]].update(own)
                    self.sound[planned["config"]].update(set(own) - bad.keys())
                elif block.name >= since:
                    self.failed.append(own)
            if is_broken:
                self.failed.append(hosts.get(block.name, []))

    def lacking(self, demand: Demand, nodes: Sequence[str]) -> dict[str, int]:
        had = self.had[demand["config"]]
        return {node: demand["repeats"] - had[node] for node in nodes if had[node] < demand["repeats"]}


class _Wave:
    def __init__(
        self, campaign: Campaign, shortfall: _Shortfall, nodes: Sequence[str], persists: bool
    ) -> None:
        """`nodes` are those that may run. `persists` gives another try to those that have had their last."""
        self._plan, self._fleet = campaign.plan(), campaign.header["fleet"]
        self._shortfall, self._nodes, self._persists = shortfall, nodes, persists
        self._numbers: dict[tuple[str, ...], int] = {}
        self.tested: set[str] = set()

    def _parts(self, demand: Demand, lacking: Collection[str]) -> Iterator[Sequence[str]]:
        """Where it has never worked, the fault is no node's, and splitting more would only fill the queue."""
        by_size: dict[int, list[str]] = defaultdict(list)
        last = max(math.ceil(math.log(demand["nodes"], PARTS) - 1e-9), 1)
        last = last if self._shortfall.sound[demand["config"]] else 1
        for node in lacking:
            if (splits := self._fleet["splits"].get(node, 0)) <= last or self._persists:
                by_size[math.ceil(demand["nodes"] / PARTS ** min(splits, last))].append(node)
        for most, nodes in by_size.items():
            size = math.ceil(len(nodes) / math.ceil(len(nodes) / most))
            yield from every_node.groups_of(nodes, size)

    def _others(self, part: Sequence[str], sound: Collection[str]) -> Iterator[str]:
        """From the part's own place in the list on, so that jobs seldom want the same ones."""
        start, own = self._nodes.index(part[-1]), set(part)
        order = [node for node in (*self._nodes[start:], *self._nodes[:start]) if node not in own]
        yield from (node for node in order if node in sound)
        yield from (node for node in order if node not in sound)

    def _config(self, demand: Demand, part: Sequence[str], repeats: int) -> PlannedConfig | None:
        """Other nodes fill the job up to a count that the workload takes: sound ones, as far as there are any."""
        workload, sound = self._plan["workloads"][demand["workload"]], self._shortfall.sound[demand["config"]]
        least = 1 if workload["alone"] else min(FEWEST, demand["nodes"], len(self._nodes))
        least = max(least, len(part)) if demand["elastic"] else demand["nodes"]
        for count in range(least, min(least + FEWEST * demand["elastic"], len(self._nodes)) + 1):
            hosts = tuple(sorted([*part, *islice(self._others(part, sound), count - len(part))]))
            factors = demand["factors"] | ({"nodes": str(count)} if demand["elastic"] else {})
            with contextlib.suppress(Unavailable):
                config = plan_config(self._plan, demand["config"], demand["workload"], factors, repeats)
                return every_node.in_group(
                    config, self._numbers.setdefault(hosts, len(self._numbers) + 1), hosts
                )
        return None

    def configs(self) -> list[PlannedConfig]:
        found: dict[object, PlannedConfig] = {}
        for demand in self._fleet["demands"]:
            lacking = self._shortfall.lacking(demand, self._nodes)
            for part in self._parts(demand, lacking):
                if config := self._config(demand, part, max(lacking[node] for node in part)):
                    found[config.id, config.shape] = config
                    self.tested.update(part)
        return list(found.values())


def _failing(campaign: Campaign, judge: Judge) -> set[str]:
    if not campaign.runs:
        return set()
    return {node for node, (word, _) in formats.sheet(judge(campaign)).items() if word == "fail"}


def _add(campaign: Campaign, judge: Judge, persists: bool) -> str:
    """What to tell of the wave, if one was added. A node that has failed needs no more runs."""
    header, blocks = campaign.header, campaign_jobs.survey(campaign)
    fleet, shortfall = header["fleet"], _Shortfall(campaign, blocks)
    nodes = every_node.usable(fleet)
    broken = [block for block in blocks if block.state in _BROKEN]
    if not (broken or any(shortfall.lacking(demand, nodes) for demand in fleet["demands"])):
        return ""
    failing = _failing(campaign, judge)
    known = failing | results.out_of_service(fleet).keys()
    for node in {node for group in shortfall.failed if known.isdisjoint(group) for node in group}:
        fleet["splits"][node] = fleet["splits"].get(node, 0) + 1
    wave = _Wave(campaign, shortfall, [node for node in nodes if node not in failing], persists)
    configs = wave.configs()
    if broken:
        _withdraw(campaign, broken)
    if not configs:
        return ""
    site, place = campaign.plan()["site"], batches.next_place(campaign)
    made = schedule(configs, site["slurm"], f"{header['id']} {place}", *place)
    fleet["added"].append([place[0], place[0] + sum(array.blocks for array in made.arrays) - 1])
    fleet["retested"] = False
    batches.append(campaign, site, made)
    hours = formatting.number(made.node_hours, 3)
    return f"Testing {hostlist.fold(wave.tested)}: {formatting.count(len(made.runs), 'run')}, about {hours} node-hours"


def _start_afresh(campaign: Campaign, nodelist: str) -> None:
    fleet, nodes = campaign.header["fleet"], hostlist.expand(nodelist)
    if strangers := set(nodes) - set(hostlist.expand(fleet["nodes"])):
        raise InputError(
            f"--nodelist: {hostlist.fold(strangers)} is not among this campaign's nodes ({fleet['nodes']}); "
            "plan another with `plan --nodelist`"
        )
    out = results.out_of_service(fleet)
    for node in (node for node in nodes if node in out):
        raise InputError(f"--nodelist: {node} is {out[node]}; return it to service first, or leave it out")
    sheet = formats.sheet(find(campaign))
    for node in nodes:
        word, remarks = sheet[node]
        was = f"{word}: {remarks[0]}" if remarks else word
        fleet["again"][node] = {
            "block": batches.next_place(campaign)[0],
            "time": round(time.time()),
            "was": was,
        }
        fleet["splits"].pop(node, None)


def before_submitting(directory: Path, afresh: str, say: Say) -> None:
    """`afresh` is a list of nodes, such as those just repaired, whose results so far are to be set aside."""
    if "fleet" not in (first := Campaign(directory)).header:
        raise InputError(
            f"--nodelist: {directory} is no study of every node; plan a new one with `plan --nodelist`"
        )
    if not campaign_jobs.is_in_place(first):  # `submit` says so.
        return
    withdraw_stuck(directory, say)
    campaign = Campaign(directory)
    if afresh:
        _start_afresh(campaign, afresh)
    if news := _add(campaign, find, persists=True):
        say(news)


def next_wave(campaign: Campaign, judge: Judge = find) -> tuple[bool, str]:
    """As `waves.add_wave`: first the missing results, and then the retest."""
    if any(
        block.state not in ("done", progress.NEVER_STARTS, *_BROKEN)
        for block in campaign_jobs.survey(campaign)
    ):
        return False, ""
    withdraw_stuck(campaign.directory, lambda _: None)
    if news := _add(Campaign(campaign.directory), judge, persists=False):
        return True, news
    campaign = Campaign(campaign.directory)
    if "retest" not in campaign.header or campaign.header["fleet"]["retested"]:
        return (
            False,
            "It is done; `shakedown outliers` gives the verdict, and `shakedown report` the certificate",
        )
    return retest.add(campaign, judge(campaign))
