import json
import shutil
from xml.etree import ElementTree

import pytest
from rich.cells import cell_len
from synthetic import measurement, timed, write_campaign, write_runs

from shakedown.adaptive.repeats import undecided
from shakedown.analysis import Difference, compare
from shakedown.analysis.formats import FORMATS
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError

TEN = [10.01, 10.03, 9.98, 10.02, 9.97]
TWELVE = [12.02, 11.97, 12.04, 11.99, 12.01]
A, B = {"x": "a"}, {"x": "b"}


@pytest.fixture
def compared(tmp_path):
    def run(*groups, header=None, **options):
        runs = [run for group in groups for run in group]
        directory = tmp_path / str(len(list(tmp_path.iterdir())))
        return compare(write_runs(directory, runs, **(header or {})), **options)

    return run


def measured(factors, *measurements, **fields):
    return [{"factors": factors, "measurements": list(measurements), **fields}]


def test_above_one_is_better_whichever_way_the_metric_points(compared):
    def side(factors, time, rate):
        return measured(
            factors, measurement("t", time, "s", "lower"), measurement("r", rate, "B/s", "higher")
        )

    found = compared(side(A, 10, 10), side(B, 5, 5))
    assert [(c.metric, c.ratio, c.low, c.high, c.verdict) for c in found] == [
        ("t", 2, None, None, "undecided"),
        ("r", 0.5, None, None, "undecided"),
    ]


def test_a_real_difference_inside_the_margin_is_the_same(compared):
    runs = timed(TEN, A), timed([time * 1.01 for time in TEN], B)
    assert compared(*runs)[0].verdict == "same"
    assert compared(*runs, margin=0.005)[0].verdict == "worse"
    assert compared(*runs, header={"margin": 0.005})[0].verdict == "worse"


def test_other_comparisons_change_the_verdict_but_not_the_interval(compared):
    runs = timed(TEN, A), timed([10.3, 10.9, 10.5, 10.2, 10.7], B)
    others = [timed(times, x, workload=f"w{n}") for n in range(39) for times, x in ((TEN, A), (TEN[::-1], B))]
    alone, among = compared(*runs)[0], compared(*runs, *others)[0]
    assert (alone.verdict, among.verdict) == ("worse", "undecided")
    assert (alone.low, alone.high) == pytest.approx((among.low, among.high))


def test_pairing_removes_what_the_nodes_contribute(compared):
    nodes = [1.0, 1.4, 0.8, 1.2, 0.9]
    sides = [([t * n for t, n in zip(times, nodes, strict=True)], x) for times, x in ((TEN, A), (TWELVE, B))]
    (paired,) = compared(*(timed(*side) for side in sides))
    (unblocked,) = compared(*(timed(*side, blocks=False) for side in sides))
    (retried,) = compared(timed(*sides[0]), timed(*sides[1], attempt="2"))
    assert (paired.paired, paired.verdict) == (True, "worse")
    assert (unblocked.paired, unblocked.verdict) == (retried.paired, retried.verdict) == (False, "undecided")
    assert "unpaired" in FORMATS["table"]([unblocked])
    assert "unpaired" not in FORMATS["table"]([paired])


def test_blocks_of_different_campaigns_do_not_pair(tmp_path):
    both = [write_runs(tmp_path / "one", timed(TEN, A)), write_runs(tmp_path / "two", timed(TWELVE, B))]
    assert [(c.paired, c.verdict) for c in compare(both, "x")] == [(False, "worse")]


def test_repeats_within_a_block_are_one_sample(compared):
    (once,) = compared(timed(TEN, A), timed(TWELVE, B))
    (thrice,) = compared(timed(TEN, A) * 3, timed(TWELVE, B) * 3)
    assert (thrice.low, thrice.high, thrice.level_side.used) == (once.low, once.high, 15)


def test_every_run_is_used_or_accounted_for(compared):
    level = timed([*TWELVE, 0.001, 12], B)
    level[5]["status"], level[6]["measurements"] = "invalid", []
    level[0]["proof"] = [{"claim": "binding", "verdict": "unknown", "detail": ""}]
    level[1]["flags"] = {"busy-node": "A node was busy."}
    (found,) = compared(timed([*TEN, 10], A), level, timed([99], B, profiled=True))
    assert (found.level_side.used, found.level_side.typical) == (5, pytest.approx(12.006, abs=1e-3))
    assert found.level_side.left_out == {"invalid": 1, "unmeasured": 1, "profiled": 1}
    assert (found.baseline_side.used, found.baseline_side.left_out) == (5, {"unpartnered": 1})
    assert (found.unknown_proofs, found.flags) == (1, {"busy-node": "A node was busy."})


def test_runs_that_were_all_profiled_say_so(compared):
    (found,) = compared(timed(TEN, A, profiled=True), timed(TWELVE, B, profiled=True))
    assert (found.factors, found.verdict) == ({"profiled": "yes"}, "worse")


def test_a_profiled_run_is_no_stand_in_for_a_plain_one(compared):
    assert [c.ratio for c in compared(timed(TEN, A), timed(TWELVE, B, profiled=True))] == [None]


@pytest.mark.parametrize("form", FORMATS)
def test_a_level_whose_runs_all_failed_shows_in_every_format(compared, form):
    (found,) = compared(timed(TEN, A), timed(TEN, B, status="timeout"))
    assert (found.ratio, found.verdict, found.newly_failing) == (None, "undecided", True)
    assert "no run of b is ok (5 timeout)" in FORMATS[form]([found])


def test_a_workload_that_never_worked_is_shown_but_is_not_newly_failing(compared):
    (found,) = compared(measured(A, status="failed"), measured(B, status="failed"))
    assert (found.metric, found.newly_failing) == ("", False)
    assert found.level_side.left_out == found.baseline_side.left_out == {"failed": 1}


def test_multiples_of_a_unit_convert_and_other_units_are_refused(compared):
    (found,) = compared(timed(TEN, A), timed([1000 * time for time in TWELVE], B, unit="ms"))
    assert (found.unit, found.ratio) == ("s", pytest.approx(10 / 12, rel=0.002))
    refused = compared(timed(TEN, A), timed(TWELVE, B, unit="cycles"))
    assert [c.ratio for c in refused] == [None, None]
    assert refused[0].note == "b measured it in cycles, which does not convert to s"


@pytest.mark.parametrize("value", [0, -2])
def test_values_that_are_not_positive_have_no_ratio(compared, value):
    (found,) = compared(timed([0.5, 0.6, 0.7], A), timed([0.4, value, 0.3], B))
    assert (found.ratio, found.level_side.typical) == (None, 0.3)
    assert "no ratio" in found.note


def test_curves_are_compared_on_request_or_for_want_of_a_headline(compared):
    point = measurement("latency", 2, "us", "lower", bytes=8.0)
    headline, neutral = measurement("time", 1, "s", "lower"), measurement("energy", -3, "eV", None)
    full = [measured(x, headline, point, neutral) for x in (A, B)]
    assert [c.metric for c in compared(*full)] == ["time"]
    assert [c.metric for c in compared(*full, curves=True)] == ["time", "latency"]
    (found,) = compared(*(measured(x, point, neutral) for x in (A, B)))
    assert found.factors == found.at == {"bytes": "8"}


def test_factors_and_baselines_default_to_the_studys(tmp_path):
    campaign = write_campaign(tmp_path / "c", workloads=["cg"], header={"baseline": {"interconnect": "tcp"}})
    asked = {(c.by, c.baseline, c.level) for c in compare(campaign)}
    assert asked == {("interconnect", "tcp", "ib"), ("nodes", "2", "4")}
    assert {(c.by, c.level) for c in compare(campaign, baseline="4")} == {("nodes", "2")}


def test_a_baseline_without_runs_is_not_replaced_by_another(compared):
    found = compared(timed(TEN, A), timed(TEN, B), header={"baseline": {"x": "c"}})
    assert [(c.level, c.ratio, c.note) for c in found] == [(x, None, "c has no such runs") for x in "ab"]


def test_a_factor_tied_to_the_compared_one_is_named(compared):
    settings = [("mpi", 4, 64, 10), ("mpi", 8, 128, 11), ("smt", 2, 64, 16), ("smt", 4, 128, 20)]
    runs = [
        timed([time], {"layout": layout, "nodes": str(nodes), "ranks": str(ranks)})
        for layout, nodes, ranks, time in settings
    ]
    found = compared(*runs, by="layout")
    assert [(c.factors["ranks"], c.ratio) for c in found] == [("64", 10 / 16), ("128", 11 / 20)]
    assert found[0].differences == (Difference("nodes", "4", "2"),)
    assert "nodes changed along with layout" in found[0].flags["tied"]
    by_node = compared(*runs, by="layout", per="node")
    assert [(c.unit, c.ratio) for c in by_node] == [("node-s", 40 / 32), ("node-s", 88 / 80)]


@pytest.mark.parametrize(("other", "header"), [("size", {}), ("nodes", {"factors": {"nodes": ["1", "2"]}})])
def test_another_problem_or_another_cell_of_the_study_is_no_baseline(compared, other, header):
    found = compared(timed(TEN, A | {other: "1"}), timed(TEN, B | {other: "2"}), by="x", header=header)
    assert [c.ratio for c in found] == [None]


def test_what_else_differs_is_named(compared):
    def ran_on(kernel, last):
        hosts = [*(f"n{number}" for number in range(8)), last]
        return {"provenance": {"kernel": kernel, "mpi": "4.1"}, "hosts": hosts}

    (found,) = compared(timed(TEN, A, **ran_on("5.14", "x1")), timed(TEN, B, **ran_on("6.1", "x2")))
    assert found.differences == (
        Difference("kernel", "5.14", "6.1"),
        Difference("hosts", "8 in common, x1", "8 in common, x2"),
    )


def test_a_copy_of_a_campaign_is_not_pooled_with_it(tmp_path):
    first = write_runs(tmp_path / "first", timed(TEN, A) + timed(TEN, B))
    with pytest.raises(InputError, match="count twice"):
        compare([first, shutil.copytree(first, tmp_path / "copy")], "x")


def test_names_stay_text_and_the_table_fits(compared):
    name = "[bold]<b>|*x*\x1b[31m" + "\N{CJK UNIFIED IDEOGRAPH-6F22}" * 70
    found = compared(timed(TEN, A, workload=name, unit="u" * 40), timed(TEN, B, workload=name, unit="u" * 40))
    table = FORMATS["table"](found)
    assert "[bold]<b>" in table
    assert "\x1b" not in table
    assert max(map(cell_len, table.splitlines())) <= 100
    assert r"\[bold\]\<b\>\|\*x\*" in FORMATS["markdown"](found)
    assert (
        ElementTree.fromstring(FORMATS["junit"](found)).find("*/testcase").get("name").startswith("[bold]<b>")
    )
    assert json.loads(FORMATS["json"](found))[0]["workload"] == name


def test_only_what_more_runs_could_decide_gets_another_wave(tmp_path):
    noisy = [9, 12, 10.5, 8, 11]
    sides = {"same": TEN, "worse": TWELVE, "noisy": noisy, "zero": [0] * 5, "spent": noisy * 2}
    runs = [
        run
        for name, times in sides.items()
        for run in timed(TEN * (len(times) // 5), A, workload=name) + timed(times, B, workload=name)
    ]
    runs += timed(TEN, A, workload="broken") + timed(TEN, B, workload="broken", status="failed")
    plan = {"waves": 1, "first": 5, "step": 5, "most": 10}
    wanted = undecided(Campaign(write_runs(tmp_path / "auto", runs, adaptive=plan)))
    assert [(each.workload, each.factors) for each in wanted] == [("noisy", A), ("noisy", B)]
    with pytest.raises(InputError, match="repeats: auto"):
        undecided(Campaign(write_runs(tmp_path / "fixed", runs)))


def test_the_verdicts_of_an_adaptive_campaign_allow_for_every_look(compared):
    runs = timed(TEN, A), timed([10.3, 10.9, 10.5, 10.2, 10.7], B)
    (fixed,) = compared(*runs)
    (auto,) = compared(*runs, header={"adaptive": {"waves": 1, "first": 5, "step": 5, "most": 30}})
    assert auto.p == pytest.approx(6 * fixed.p)
    assert auto.low < fixed.low


def test_the_command_prints_the_agreed_json_and_succeeds_whatever_the_verdict(cli, tmp_path):
    campaign = write_runs(tmp_path / "c", timed(TEN, A | {"n": "2"}) + timed(TWELVE, B | {"n": "2"}))
    (row,) = json.loads(cli("compare", campaign, "--by", "x", "--baseline", "a", "--format", "json").stdout)
    agreed = {"workload": "app", "metric": "time", "level": "b", "factors": {"n": "2"}, "verdict": "worse"}
    assert row.items() >= agreed.items()
    assert 0.82 < row["low"] < row["ratio"] < row["high"] < 0.85


@pytest.mark.parametrize(
    ("after", "status", "failures"),
    [
        (timed(TEN, A), 0, 0),
        (timed([time / 2 for time in TEN], A), 0, 0),
        (timed(TWELVE, A), 1, 1),
        (timed(TEN, A, status="failed"), 1, 1),
        (timed(TEN, A) + timed([1], A, status="failed"), 1, 1),
        (timed(TEN, A, workload="another"), 2, 0),
    ],
)
def test_the_gate_fails_on_what_is_worse_or_newly_failing(cli, tmp_path, after, status, failures):
    old, new = write_runs(tmp_path / "old/c", timed(TEN, A)), write_runs(tmp_path / "new/c", after)
    suites = ElementTree.fromstring(cli("compare", old, new, "--format", "junit", expect=status).stdout)
    assert len(suites.findall("*/testcase/failure")) == int(suites.get("failures")) == failures
    assert suites.find("testsuite").get("name") == "campaign: new/c against old/c"


def test_damaged_and_missing_records_are_mentioned(cli, tmp_path):
    campaign = write_campaign(tmp_path / "c", workloads=["cg"])
    path = next(campaign.glob("records/*.jsonl"))
    path.write_bytes(path.read_bytes().replace(b'"status":"ok"', b'"status":"OK"', 1))
    said = cli("compare", campaign).stderr
    assert "damaged lines are left out: 3" in said
    assert "planned runs with no record: 1" in said


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        (["--by", "interconect"], "did you mean 'interconnect'?"),
        (["--by", "interconnect", "--baseline", "TCP"], "did you mean 'tcp'?"),
        (["--margin", "2"], "such as 2%"),
        (["--by", "mpi"], "has only mpi openmpi"),
    ],
)
def test_a_bad_option_gets_its_cure(cli, tmp_path, options, cure):
    factors = {"interconnect": ["ib", "tcp"], "mpi": ["openmpi"]}
    campaign = write_campaign(tmp_path / "c", workloads=["cg"], factors=factors, blocks=2)
    assert cure in cli("compare", campaign, *options, expect=2).stderr


def test_the_published_tables_give_the_published_ratios(cli, samples, tmp_path):
    for name in ("os", "messaging"):
        cli("import", samples / "published" / f"{name}.csv", "--into", tmp_path / name)
    ratios = {c.metric if c.workload == "HPCC" else c.workload: c.ratio for c in compare(tmp_path / "os")}
    gains = {"CTH": 16.6, "GTC": -0.85, "LSMS": 4.84, "PARTISN": 1.62, "POP": 1.22, "PRONTO": 8.78}
    gains |= {"S3D": 0.01, "SAGE": 14.0, "SPPM": 0.33, "UMT": 6.44}
    assert {name: 100 * (ratios.pop(name) - 1) for name in gains} == pytest.approx(gains, abs=0.05)
    assert ratios == pytest.approx(
        {"PTRANS": 1.49, "STREAM": 1.48, "RandomAccess": 1.85, "FFT": 1.16}, abs=0.01
    )
    random = {
        c.factors["ranks"]: round(c.ratio)
        for c in compare(tmp_path / "messaging", "system", "TLCC")
        if (c.workload, c.level) == ("random messaging", "Red Storm quad")
    }
    assert (random["1024"], random["64"]) == (97, 13)
