"""A search's next wave: another round, or the confirmation of its winners."""

from __future__ import annotations

import math
from collections.abc import Sequence

from shakedown.adaptive.search import outcome
from shakedown.adaptive.search.state import WorkloadSearch
from shakedown.analysis.search import strategy
from shakedown.core.campaign import Campaign
from shakedown.plan import batches
from shakedown.plan.design import plan_config

_Pick = tuple[WorkloadSearch, int, int]  # A combination's place in its search, and its repeats.


def _confirming_cost(search: WorkloadSearch) -> float:
    """The node-hours of one block of the confirmation."""
    leader = search.leaderboard.leader
    return search.cost(search.state["baseline"]) + search.cost(
        None if leader is None else search.factors(leader)
    )


def _round(searches: Sequence[WorkloadSearch], done: int, node_hours: float, seed: str) -> list[_Pick]:
    """The runs of the next round, within the node-hours that the confirmation leaves."""
    node_hours -= sum(_confirming_cost(search) * search.state["blocks"] for search in searches)
    going = [search for search in searches if "stopped" not in search.state]
    wanted = sum(search.runs_left * search.cost() for search in going)
    share = max(min(node_hours / wanted, 1), 0) if wanted > 0 else 1
    picks: list[_Pick] = []
    for search in going:
        count = strategy.round_size(done, int(share * search.runs_left))
        chosen = search.leaderboard.next_round(done, count, seed) if count else []
        if chosen:
            search.state["rounds"].append(
                {"runs": len(chosen), "contenders": len(search.leaderboard.contenders)}
            )
            picks += ((search, place, 1) for place in chosen)
        else:
            search.state["stopped"] = "settled" if count else "budget" if share < 1 else "runs"
    return picks


def _confirmation(searches: Sequence[WorkloadSearch], node_hours: float) -> list[_Pick]:
    """The runs of the confirmation. Each winner is fixed here, so that no later run can change it."""
    due = []
    for search in searches:
        leader = search.leaderboard.leader
        search.state["winner"] = None if leader is None else search.factors(leader)
        search.state["contenders"] = len(search.leaderboard.contenders)
        if leader is not None and search.state["winner"] != search.state["baseline"]:
            due.append((search, leader))
    wanted = sum(_confirming_cost(search) * search.state["blocks"] for search, _ in due)
    picks: list[_Pick] = []
    for search, leader in due:
        blocks = int(search.state["blocks"] * min(node_hours / wanted, 1))
        search.state["blocks"] = blocks if blocks >= 2 else 0
        if blocks >= 2:
            picks += [(search, search.place(search.state["baseline"]), blocks), (search, leader, blocks)]
    return picks


def add_round(campaign: Campaign) -> tuple[bool, str]:
    """Whether a wave was added, and what to tell the user. Call it when every planned block is done."""
    header, state = campaign.header, campaign.header["search"]
    if "confirm_from" in state:
        return False, outcome.as_text(outcome.outcomes(campaign))
    plan, place = campaign.plan(), batches.next_place(campaign)
    searches = [WorkloadSearch(campaign, workload) for workload in state["workloads"]]
    node_hours = state["budget"] - batches.spent(campaign) if state["budget"] else math.inf
    seed = f"{header['id']} {state['rounds']}"
    if picks := _round(searches, state["rounds"], node_hours, seed):
        state["rounds"] += 1
        left = sum(len(search.leaderboard.contenders) for search in searches)
        news = f"Round {state['rounds']}: {len(picks)} runs, with {left:,} combinations still in contention"
    else:
        picks, state["confirm_from"] = _confirmation(searches, node_hours), place[0]
        news = f"Confirmation: {sum(repeats for *_, repeats in picks)} fresh runs of winner and baseline"
    if not picks:
        batches.save(campaign)
        return add_round(campaign)
    before = {
        own.workload: sum(earlier.state["combinations"] for earlier in searches[:at])
        for at, own in enumerate(searches)
    }
    configs = [
        plan_config(
            plan, f"c{before[search.workload] + row + 1}", search.workload, search.factors(row), repeats
        )
        for search, row, repeats in picks
    ]
    batches.append(campaign, plan["site"], batches.in_parts(configs, plan["site"]["slurm"], seed, *place))
    return True, news
