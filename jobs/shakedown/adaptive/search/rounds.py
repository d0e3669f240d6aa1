"""A search's next wave: another round, or the confirmation of its winners."""

from __future__ import annotations

import math
from collections.abc import Sequence

from shakedown.adaptive.search import outcome
from shakedown.adaptive.search.state import Field
from shakedown.analysis.search import strategy
from shakedown.core.campaign import Campaign
from shakedown.plan import batches
from shakedown.plan.design import make_cell

_Pick = tuple[Field, int, int]  # A combination's place in its field, and its repeats.


def _confirming_cost(field: Field) -> float:
    """Of one block."""
    leader = field.standing.leader
    return field.cost(field.state["baseline"]) + field.cost(None if leader is None else field.factors(leader))


def _round(fields: Sequence[Field], done: int, money: float, seed: str) -> list[_Pick]:
    """What the confirmation will cost is set aside first."""
    money -= sum(_confirming_cost(field) * field.state["blocks"] for field in fields)
    going = [field for field in fields if "stopped" not in field.state]
    wanted = sum(field.runs_left * field.cost() for field in going)
    share = max(min(money / wanted, 1), 0) if wanted > 0 else 1
    picks: list[_Pick] = []
    for field in going:
        count = strategy.round_size(done, int(share * field.runs_left))
        chosen = field.standing.next_round(done, count, seed) if count else []
        if chosen:
            field.state["rounds"].append({"runs": len(chosen), "contenders": len(field.standing.contenders)})
            picks += ((field, place, 1) for place in chosen)
        else:
            field.state["stopped"] = "settled" if count else "budget" if share < 1 else "runs"
    return picks


def _confirmation(fields: Sequence[Field], money: float) -> list[_Pick]:
    """Each winner is named here, for good: nothing that runs later can change it."""
    due = []
    for field in fields:
        leader = field.standing.leader
        field.state["winner"] = None if leader is None else field.factors(leader)
        field.state["contenders"] = len(field.standing.contenders)
        if leader is not None and field.state["winner"] != field.state["baseline"]:
            due.append((field, leader))
    wanted = sum(_confirming_cost(field) * field.state["blocks"] for field, _ in due)
    picks: list[_Pick] = []
    for field, leader in due:
        blocks = int(field.state["blocks"] * min(money / wanted, 1))
        field.state["blocks"] = blocks if blocks >= 2 else 0
        if blocks >= 2:
            picks += [(field, field.place(field.state["baseline"]), blocks), (field, leader, blocks)]
    return picks


def add_round(campaign: Campaign) -> tuple[bool, str]:
    """Whether a wave was added, and what to tell the user. Call it when every planned block is done."""
    header, state = campaign.header, campaign.header["search"]
    if "confirm_from" in state:
        return False, outcome.as_text(outcome.outcomes(campaign))
    plan, place = campaign.plan(), batches.next_place(campaign)
    fields = [Field(campaign, workload) for workload in state["workloads"]]
    money = state["budget"] - batches.spent(campaign) if state["budget"] else math.inf
    seed = f"{header['id']} {state['rounds']}"
    if picks := _round(fields, state["rounds"], money, seed):
        state["rounds"] += 1
        left = sum(len(field.standing.contenders) for field in fields)
        news = f"Round {state['rounds']}: {len(picks)} runs, with {left:,} combinations still in contention"
    else:
        picks, state["confirm_from"] = _confirmation(fields, money), place[0]
        news = f"Confirmation: {sum(repeats for *_, repeats in picks)} fresh runs of winner and baseline"
    if not picks:
        batches.save(campaign)
        return add_round(campaign)
    before = {f.workload: sum(g.state["combinations"] for g in fields[:at]) for at, f in enumerate(fields)}
    cells = [
        make_cell(plan, f"c{before[field.workload] + row + 1}", field.workload, field.factors(row), repeats)
        for field, row, repeats in picks
    ]
    batches.append(campaign, plan["site"], batches.in_parts(cells, plan["site"]["slurm"], seed, *place))
    return True, news
