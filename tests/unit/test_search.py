import json
import math
import random
import shlex
import subprocess

import pytest
from bench import landscapes
from pretend import run_blocks
from report_reader import Report
from sites import site

from shakedown.adaptive.search import outcome
from shakedown.adaptive.waves import add_wave
from shakedown.analysis import compare
from shakedown.core.campaign import HEADER, Campaign
from shakedown.core.errors import InputError
from shakedown.plan import batches
from shakedown.plan.design import design
from shakedown.plan.write import write

FACTORS = {"env.A": list("abcd"), "env.B": list("abc"), "interconnect": ["tcp", "ib"], "nodes": [2]}
BEST = {"env.A": "c", "env.B": "b", "interconnect": "ib", "nodes": "2"}


@pytest.fixture
def plan(tmp_path):
    def make(on=None, **keys):
        study = {"name": "tune", "workloads": ["cg"], "factors": FACTORS, "search": True} | keys
        (tmp_path / "study.yml").write_text(json.dumps(study))
        return write(design(tmp_path / "study.yml", on or site(), {}), tmp_path / "tune")[1]

    return make


def timed(run, slowdown=None, seconds=4):
    """Each level that is not the best's costs a tenth."""
    if slowdown is None:
        slowdown = 1.1 ** sum(level != BEST.get(name) for name, level in run["factors"].items())
    noise = random.Random(run["run"]).gauss(1, 0.005) * random.Random(run["block"]).gauss(1, 0.03)
    figure = {"metric": "time", "value": 10 * slowdown * noise, "unit": "s", "better": "lower"}
    shape = {"nodes": 2, "ranks": 2, "threads": 1, "cores_per_node": 1}
    return {"measurements": [figure], "seconds": seconds, "shape": shape}


def finish(directory, perform=timed, confirm=None):
    more = True
    while more:
        confirming = "confirm_from" in Campaign(directory).header["search"]
        run_blocks(directory, confirm if confirm and confirming else perform)
        more, _ = add_wave(directory)
    return outcome.outcomes(Campaign(directory))


def test_simulated_searches_end_within_2_percent_on_under_a_fifth_of_the_runs():
    found = [landscapes.search(landscapes.WORLDS["usual"], seed) for seed in range(500, 512)]
    assert sum(shortfall <= 0.02 for shortfall, _ in found) >= 11
    assert max(runs for _, runs in found) < 100


@pytest.mark.parametrize("seed", [0, *(pytest.param(s, marks=pytest.mark.extended) for s in range(1, 10))])
def test_so_does_a_planned_campaign_of_500_combinations(plan, seed):
    landscape = landscapes.Landscape(landscapes.WORLDS["usual"], seed)

    def perform(run):
        place = int(run["config"][1:]) - 1
        failed = {"status": "failed"} if landscape.fails[place] else {}
        return timed(run, math.exp(-landscape.truth[place])) | failed

    (found,) = finish(plan(factors={f"env.F{n}": each for n, each in enumerate(landscape.levels)}), perform)
    assert landscape.shortfall(landscape.combinations.index(tuple(found.winner.values()))) <= 0.02
    assert (found.combinations, found.status) == (500, "confirmed")
    assert found.runs < 100


def test_the_best_is_found_and_only_fresh_runs_give_its_gain(plan, cli):
    directory = plan()
    (found,) = finish(directory, confirm=lambda run: timed(run, 1 if run["factors"] == BEST else 1.2))
    assert (found.status, found.winner, found.gain.runs_a_side) == ("confirmed", BEST, 5)
    assert found.gain.low < 1.2 < found.gain.high < 1.25  # In the rounds it was 1.33.
    assert found.tried < found.combinations == 24
    (only,) = compare(directory)
    assert (only.level, only.ratio) == ("env.A=c, env.B=b, interconnect=ib", found.gain.ratio)
    assert "chose the winner are left out" in cli("compare", directory).stderr
    findings = Report(directory).text("findings")
    assert "another combination may be better" in findings
    assert f"takes {1 - 1 / only.ratio:.0%} less time with {only.level} than" in findings
    assert "1.3" not in findings
    assert json.loads(cli("search", directory, "--format", "json").stdout)[0]["winner"] == BEST


@pytest.mark.parametrize(
    ("confirm", "why"),
    [
        (lambda run: timed(run, 1), "the same as the baseline"),
        (lambda run: timed(run, 1.2 if run["factors"] == BEST else 1), "worse than the baseline"),
        (lambda run: timed(run) | ({"status": "failed"} if run["factors"] == BEST else {}), "were not ok"),
        (lambda run: timed(run) | ({"status": "failed"} if run["factors"] != BEST else {}), "is ok"),
    ],
)
def test_a_winner_that_fresh_runs_do_not_bear_out_is_unconfirmed(plan, confirm, why):
    (found,) = finish(plan(), confirm=confirm)
    assert (found.status, found.winner) == ("unconfirmed", BEST)
    assert why in found.why
    assert "# UNCONFIRMED" in outcome.as_script([found])


def test_an_unfinished_search_quotes_no_gain_and_compares_nothing(plan, cli):
    directory = plan()
    assert add_wave(directory) == (False, "")
    run_blocks(directory, timed)
    printed = cli("search", directory, expect=1).stdout
    assert "UNFINISHED" in printed
    assert "gain" not in printed
    assert "no fresh runs" in cli("compare", directory, expect=2).stderr


def test_a_combination_that_fails_never_wins(plan):
    def perform(run):
        return timed(run) | ({"status": "invalid"} if run["factors"]["interconnect"] == "ib" else {})

    assert finish(plan(), perform)[0].winner == BEST | {"interconnect": "tcp"}


def test_a_search_in_which_all_fails_has_no_winner(plan):
    (found,) = finish(plan(), lambda run: {"status": "failed"})
    assert (found.status, found.winner, found.recipe) == ("nothing ran", None, None)


def test_a_baseline_that_is_best_is_kept_and_each_workload_has_its_own_winner(plan):
    def perform(run):
        return timed(run, None if run["workload"] == "cg" else 1 if run["config"] == "c25" else 1.3)

    found = finish(plan(workloads=["cg", {"name": "cg", "as": "other"}]), perform)
    assert [(each.status, each.gain is None) for each in found] == [("confirmed", False), ("baseline", True)]


@pytest.mark.parametrize(("seconds", "status"), [(4, "confirmed"), (8, "confirmed"), (22, "unconfirmed")])
def test_the_budget_holds_even_if_runs_are_slower_than_planned(plan, seconds, status):
    directory = plan(budget=0.1)
    (found,) = finish(directory, lambda run: timed(run, seconds=seconds))
    assert found.status == status
    assert found.node_hours <= 0.1


def test_a_round_that_was_half_written_is_made_again(plan):
    directory = plan()
    run_blocks(directory, timed)
    header = (directory / HEADER).read_bytes()
    add_wave(directory)
    whole = list(Campaign(directory).planned())
    (directory / HEADER).write_bytes(header)
    assert add_wave(directory)[0]
    assert list(Campaign(directory).planned()) == whole


def test_a_round_too_long_for_the_partition_is_split(plan):
    directory = plan(site(slurm={"max_minutes": 4}), factors=FACTORS | {"env.C": list("abcdefghij")})
    header = Campaign(directory).header
    assert len(header["arrays"]) > 1
    assert len({run["run"] for run in Campaign(directory).planned()}) == header["runs"]
    assert batches.next_place(Campaign(directory))[0] == header["arrays"][-1]["first"] + 1


def test_the_script_has_the_winners_settings_and_keeps_its_text_as_text(plan, tmp_path):
    odd = "it's $(touch x)\n`a` b"
    factors = {"env.A": ["a", odd], "tuning": ["default", "quiet"], "nodes": [2]}
    (found,) = finish(plan(factors=factors), lambda run: timed(run, 1 if run["config"] == "c4" else 2))
    stub = 'srun() { echo "$*"; printf "%s\\n" "$A"; }\n'
    done = subprocess.run(
        ["bash", "-c", stub + outcome.as_script([found])], capture_output=True, text=True, cwd=tmp_path
    )
    assert done.stdout.count(odd) == 2
    assert "shakedown-tune apply quiet" in done.stdout
    assert shlex.join(found.recipe.launcher).startswith("srun --mpi=pmix --nodes=2")
    assert "witness" not in done.stdout.lower()


def test_where_more_ranks_get_more_work_the_search_is_by_a_rate(plan):
    state = Campaign(plan(factors=FACTORS | {"ranks_per_node": [8, 16]})).header["search"]
    assert state["workloads"]["cg"]["metric"] == "flop_rate"
    assert state["workloads"]["cg"]["combinations"] == 48


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"factors": FACTORS | {"nodes": [2, 4]}}, "one level of `nodes`"),
        ({"factors": FACTORS | {"size": ["quick", "study"]}}, "changes the problem"),
        ({"factors": {}}, "only one combination"),
        ({"factors": {"ranks_per_node": [8, 16]}, "search": {"metric": "time"}}, "more ranks more work"),
        ({"search": {"metric": "tme"}}, "did you mean 'time'"),
        ({"search": {"runs": 12}}, "take 20 runs"),
        ({"search": {"run": 12}}, "did you mean 'runs'"),
        ({"budget": 0.01}, "needs a budget of about"),
        ({"repeats": "auto"}, "can't go with"),
        ({"workloads": ["node-hpl"]}, "is for comparing nodes"),
        ({"repeats": 1}, "give 2 or more"),
    ],
)
def test_a_search_that_could_not_answer_is_refused(plan, keys, message):
    with pytest.raises(InputError, match=message):
        plan(**keys)
