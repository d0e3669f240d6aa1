"""`shakedown findings`, the gate, and their agreement with `compare`, `explain` and the report."""

import html
import json
import re

import pytest
from synthetic import measurement, timed, write_campaign, write_runs

from shakedown.analysis import compare, load
from shakedown.analysis.best import best_overall
from shakedown.analysis.derived import per_node
from shakedown.findings import findings

TEN = [10.01, 10.03, 9.98, 10.02, 9.97]
OLD, NEW = {"os": "old"}, {"os": "new"}


def scaled(by, times=TEN):
    return [time * by for time in times[::-1]]


@pytest.fixture
def found(tmp_path):
    def run(*groups, **header):
        directory = tmp_path / str(len(list(tmp_path.iterdir())))
        return findings(write_runs(directory, [run for group in groups for run in group], **header))

    return run


@pytest.fixture
def case(cli, samples, tmp_path):
    def imported(name):
        cli("import", samples / "cases" / f"{name}.csv", "--into", tmp_path / name)
        return tmp_path / name

    return imported


def test_a_gain_is_told_in_the_users_units_and_ends_in_advice(found):
    told = found(timed(TEN, OLD), timed(scaled(0.69), NEW))
    assert told.sentences == ["app takes 31% less time with os=new than with old (6.9 against 10 s)."]
    assert (told.advice, told.caveats) == ("Use os=new.", [])


def test_an_undecided_question_says_what_is_ruled_out_and_what_would_settle_it(found):
    told = found(timed(TEN, OLD), timed([10.4, 9.7, 10.2, 9.6, 10.3], NEW))
    assert re.fullmatch(
        r"Undecided: os=new is between [45](\.\d)?% worse and [45](\.\d)?% better than old for app; "
        r"about \d\d more blocks would settle it\.",
        *told.sentences,
    )
    assert told.advice.startswith("Keep os=old")


def test_a_level_that_helps_here_and_hurts_there_is_said_to(found):
    gains = {("old", "flat"): 1, ("new", "flat"): 0.8, ("old", "hybrid"): 1, ("new", "hybrid"): 1.1}
    runs = [
        timed(scaled(by, TEN[n:] + TEN[:n]), {"os": os, "layout": layout})
        for n, ((os, layout), by) in enumerate(gains.items())
    ]
    told = found(*runs)
    assert (
        "app takes 20% less time with os=new than with old at layout=flat (8 against 10 s), "
        "but 10% more time at layout=hybrid (11 against 10 s)."
    ) in told.sentences
    assert told.configuration == {"os": "new", "layout": "flat"}


def test_a_level_that_hurts_one_workload_is_not_advised_for_all(found):
    told = found(
        *(
            timed(TEN, OLD, workload=w) + timed(scaled(by), NEW, workload=w)
            for w, by in (("a", 0.5), ("b", 1.2))
        )
    )
    assert told.advice == "No level is best throughout: keep os=old, though os=new is better for a."


def test_a_rival_that_the_runs_cannot_tell_from_the_winner_is_named(found):
    told = found(
        timed(TEN, OLD), timed(scaled(0.5), NEW), timed([time * 0.501 for time in TEN], {"os": "newer"})
    )
    assert told.advice == "Use os=new, though os=newer may be as good."


def test_a_network_is_not_ranked_by_runs_that_send_nothing(tmp_path):
    runs = [
        run
        for network, alone, apart in (("1gbe", 1, 1), ("10gbe", 1.3, 0.8))
        for workload, nodes, by in (("cg", "1", alone), ("cg", "2", apart), ("stream", "2", alone))
        for run in timed(
            scaled(by) if by != 1 else TEN, {"interconnect": network, "nodes": nodes}, workload=workload
        )
    ]
    campaign = write_runs(tmp_path / "c", runs, workloads={"stream": {"traffic": False}})
    told = findings(campaign)
    assert [(each.overall.workload, each.overall.verdict) for each, _ in told.effects] == [("cg", "better")]
    assert told.advice == "Use interconnect=10gbe."
    assert best_overall(load(campaign)).entries[1].relative == pytest.approx(0.8)
    rows = {
        (each.workload, each.factors["nodes"]): each.verdict for each in compare(campaign, "interconnect")
    }
    assert rows == {("cg", "1"): "undecided", ("cg", "2"): "better", ("stream", "2"): "undecided"}


def test_a_last_node_that_is_partly_filled_counts_in_part(cli, tmp_path):
    """Both layouts do the same work on a node in a second."""
    shape = {"ranks": 64, "threads": 1, "cores_per_node": 16}
    runs = timed(TEN, {"layout": "smt"}, shape=shape | {"nodes": 2})
    runs += timed(scaled(31 / 32), {"layout": "spec"}, shape=shape | {"nodes": 3, "ranks_per_full_node": 31})
    campaign = write_runs(tmp_path / "c", runs)
    (tmp_path / "t.csv").write_text(cli("export", campaign, "--format", "csv").stdout)
    cli("import", tmp_path / "t.csv", "--into", tmp_path / "again")
    for each in (campaign, tmp_path / "again"):
        assert "changes app by less than 2%" in findings(each).sentences[0]
        assert per_node(load(each))["performance"].to_list() == pytest.approx([1 / 20.02] * 2)


def test_rival_layouts_are_compared_per_node_too(found):
    def layout(name, nodes, by):
        shape = {"nodes": nodes, "ranks": 64, "threads": 1, "cores_per_node": 16}
        return timed(scaled(by) if by != 1 else TEN, {"layout": name}, shape=shape)

    assert (
        found(layout("mpi", 4, 1), layout("smt", 2, 1.5), layout("hybrid", 4, 0.9)).advice
        == "Use layout=smt."
    )


def test_a_rate_and_its_time_are_one_comparison(tmp_path):
    def runs(with_rate):
        return [
            {
                **run,
                "measurements": [measurement("rate", 50 / time, "GB/s", "higher")][:with_rate]
                + run["measurements"],
            }
            for times, factors in ((TEN, OLD), ([10.3, 10.9, 10.5, 10.2, 10.7], NEW))
            for run, time in zip(timed(times, factors), times, strict=True)
        ]

    both, alone = (write_runs(tmp_path / str(with_rate), runs(with_rate)) for with_rate in (1, 0))
    assert [each.p for each in compare(both)] == pytest.approx([compare(alone)[0].p] * 2)
    assert [each.overall.metric for each, _ in findings(both).effects] == ["time"]


def test_other_metrics_cost_the_primary_ones_nothing_and_are_mentioned_if_worse(tmp_path):
    def campaign(others):
        runs = timed(TEN, OLD) + timed([10.3, 9.9, 10.5, 10.2, 9.7], NEW)
        for number, run in enumerate(runs):
            size = (1 + number // 5) * TEN[number % 5] + number / 100
            run["measurements"] += [measurement(f"memory{n}", size, "GB", "lower") for n in range(others)]
        return write_runs(tmp_path / str(others), runs, workloads={"app": {"primary": ["time"]}})

    alone, among = campaign(0), campaign(20)
    assert compare(alone)[0].p == compare(among)[0].p
    assert "other metrics that are worse with os=new: app's memory0" in findings(among).caveats[0]


@pytest.fixture
def large(tmp_path):
    def slowdown(workload, factors):
        network = {"tcp": 1, "roce": 1 / 1.3, "ib": 1 / 1.6}[factors["interconnect"]]
        return network / (1.04 if factors["tuning"] == "quiet" else 1)

    factors = {"interconnect": ["tcp", "roce", "ib"], "tuning": ["default", "quiet"], "mpi": ["a", "b"]}
    workloads = [f"app{number}" for number in range(20)]
    return write_campaign(
        tmp_path / "large", workloads=workloads, factors=factors, noise=0.02, slowdown=slowdown
    )


def test_twenty_workloads_fit_on_a_screen_and_the_json_has_every_effect(cli, large):
    text = cli("findings", large).stdout
    assert len(text.splitlines()) <= 24 and len(re.findall(r"\.(\s|$)", text)) <= 10
    assert re.match(r"- app\d+ takes \d\d% less time with ib than with tcp", text)
    assert "Use interconnect=ib, tuning=quiet, mpi=a." in text
    effects = json.loads(cli("findings", large, "--format", "json").stdout)
    rows = json.loads(cli("compare", large, "--format", "json").stdout)
    assert all(each.keys() >= {*rows[0], "text"} for each in effects)
    assert len({(each["workload"], each["metric"], each["level"]) for each in effects}) == 20 * 4
    assert sum((e["level"], e["factors"], e["verdict"]) == ("quiet", {}, "better") for e in effects) >= 18


def test_every_command_gives_one_answer(cli, large, tmp_path):
    def key(each):
        return each["workload"], each["metric"], each["level"], str(each["factors"])

    rows = json.loads(cli("compare", large, "--format", "json").stdout)
    by_key = {key(each): each for each in rows}
    for each in rows:
        assert each["baseline_side"]["typical"] / each["level_side"]["typical"] == pytest.approx(
            each["ratio"] ** (1 if each["better"] == "lower" else -1)
        )
    for narrower in json.loads(cli("compare", large, "--by", "tuning", "--format", "json").stdout):
        assert narrower == by_key[key(narrower)]
    explained = json.loads(cli("explain", large, "--workload", "app3", "--format", "json").stdout)
    assert explained and all(each["verdict"] == by_key[key(each)]["verdict"] for each in explained)
    for effect in json.loads(cli("findings", large, "--format", "json").stdout):
        for row in rows:
            if key(row)[:3] == key(effect)[:3] and effect["factors"].items() <= row["factors"].items():
                assert (row["pooled"] or row)["verdict"] == effect["verdict"]
                assert {row["verdict"], effect["verdict"]} != {"better", "worse"}
    cli("report", large, "--out", tmp_path / "report.html")
    page = html.unescape(re.sub(r"<[^>]*>", "", (tmp_path / "report.html").read_text()))
    told = findings(large)
    assert all(sentence in page for sentence in [*told.sentences, told.advice])


def test_runs_that_are_often_slow_are_said_to_be(case):
    campaign = case("often-slow")
    (row,) = compare(campaign)
    assert (row.verdict, row.often_slower) == ("worse", True)
    assert "two groups: 18 near 100 s and 12 near 300 s" in row.note
    assert "two groups" in findings(campaign).caveats[0]


def test_a_level_whose_slow_runs_time_out_wins_nothing(case):
    campaign = case("survivors")
    told = findings(campaign)
    assert told.sentences == ["solver times out in 7 of 10 runs with os=new, against 0 of 10 with old."]
    assert (told.configuration, compare(campaign)[0].verdict) == (OLD, "undecided")
    assert best_overall(load(campaign)).entries[0].factors == OLD


def test_whole_seconds_show_no_sameness(case):
    (row,) = compare(case("whole-seconds"))
    assert row.verdict == "undecided" and row.low < 0.7 and "coarsely rounded" in row.note


def test_a_column_that_numbers_the_repeats_is_no_factor(case):
    (row,) = compare(case("run-column"))
    assert (row.factors, row.level_side.used) == ({}, 5)


def test_repeats_may_be_numbered_as_a_spreadsheet_saves_them(cli, tmp_path):
    rows = [f"cg;time;{10 + n};s;{os};{n},0" for os in "ab" for n in (1, 2, 3)]
    (tmp_path / "t.csv").write_text("\n".join(["workload;metric;value;unit;os;Run #", *rows]))
    cli("import", tmp_path / "t.csv", "--into", tmp_path / "c")
    assert [(each.by, each.level_side.used) for each in compare(tmp_path / "c")] == [("os", 3)]


def test_a_count_of_iterations_stays_a_factor(cli, tmp_path):
    rows = [f"cg,time,{n / 10},s,{n}" for n in (100, 200)]
    (tmp_path / "t.csv").write_text("\n".join(["workload,metric,value,unit,iteration", *rows]))
    cli("import", tmp_path / "t.csv", "--into", tmp_path / "c")
    assert [each.by for each in compare(tmp_path / "c")] == ["iteration"]


def test_a_campaign_is_not_pooled_with_its_own_export(cli, tmp_path):
    first = write_campaign(tmp_path / "first", workloads=["cg"])
    (tmp_path / "t.csv").write_text(cli("export", first, "--format", "csv").stdout)
    cli("import", tmp_path / "t.csv", "--into", tmp_path / "again")
    assert "count twice" in cli("compare", first, tmp_path / "again", "--by", "interconnect", expect=2).stderr


def test_the_gate_is_red_when_failures_rise(cli, case):
    before, after = case("gate-before"), case("gate-after")
    assert "failing" in cli("compare", before, after, expect=1).stdout
    assert findings([before, after]).sentences[0].startswith("cg fails in 17 of 20 runs")
    cli("compare", after, before)


@pytest.mark.parametrize(
    ("after", "said"),
    [
        ([0.0] * 20, "falls to zero"),
        ([*TEN * 3, *scaled(3)], "far slower|two groups"),
    ],
)
def test_the_gate_is_red_when_a_result_falls_to_zero_or_is_often_far_slower(cli, tmp_path, after, said):
    old, new = (
        write_runs(tmp_path / "old", timed(TEN * 4, {})),
        write_runs(tmp_path / "new", timed(after, {})),
    )
    cli("compare", old, new, expect=1)
    assert re.search(said, cli("findings", old, new).stdout)


def test_the_gate_is_red_for_a_loss_that_only_pooling_shows(cli, tmp_path):
    def campaign(name, by):
        noisy = [10.0, 10.3, 9.7, 10.2, 9.8]
        runs = [timed(scaled(by, noisy[n:] + noisy[:n]), {"case": str(n)}, blocks=False) for n in range(8)]
        return write_runs(tmp_path / name, [run for own in runs for run in own])

    old, new = campaign("old", 1), campaign("new", 1.04)
    assert {each.verdict for each in compare([old, new])} == {"undecided"}
    assert "pooled over case, it is worse" in cli("compare", old, new, expect=1).stdout


@pytest.mark.parametrize(
    ("after", "warning"),
    [
        ({"ib": TEN, "tcp": TEN}, ""),
        ({"tcp": TEN}, "not judged: app (interconnect=ib): new has no such runs"),
        ({"ib": TEN[:1], "tcp": TEN}, "one run on a side"),
        ({"ib": [8, 12.5, 9, 11.5, 10], "tcp": TEN}, "can't rule out"),
    ],
)
def test_the_gate_warns_of_what_it_could_not_judge_and_strict_makes_that_red(cli, tmp_path, after, warning):
    def campaign(name, networks):
        runs = [run for network, times in networks.items() for run in timed(times, {"interconnect": network})]
        return write_runs(tmp_path / name, runs)

    old, new = campaign("old", {"ib": TEN, "tcp": TEN}), campaign("new", after)
    said = cli("compare", old, new).stderr
    assert warning in said and bool(said) == bool(warning)
    cli("compare", old, new, "--strict", expect=int(bool(warning)))
    assert "name two campaigns" in cli("compare", old, "--strict", expect=2).stderr
