"""The report's findings, its account of what is left out, and the command."""

import gzip
import json
import re
from pathlib import Path

import pytest
from report_campaigns import Extras, networks, repeated, seconds
from report_reader import Report
from synthetic import timed, write_campaign, write_runs

from shakedown import analysis
from shakedown.core import records
from shakedown.core.errors import InputError
from shakedown.report import runs, write
from shakedown.report.sections import optional
from shakedown.spec.sections import SECTION_NAMES


def two_levels(directory, first=10.0, second=8.0, blocks=5, fields=({}, {}), **header):
    configurations = [
        {"factors": {"mpi": level}, "measurements": [seconds(time)], **extra}
        for level, time, extra in zip("ab", (first, second), fields, strict=True)
    ]
    return write_runs(directory, repeated(configurations, blocks), **header)


def test_the_findings_name_the_best_level_and_its_lead(tmp_path):
    made = Report(two_levels(tmp_path / "c"))
    assert "app takes 20% less time with b than with a (8 against 10 s). Use mpi=b." in made.text("findings")
    assert "1.24 to 1.26" in made.text("comparisons")


def test_single_runs_crown_no_winner(tmp_path):
    findings = Report(two_levels(tmp_path / "c", blocks=1)).text("findings")
    assert "On single runs, app takes 20% less time with b" in findings
    assert "No interval: 1 of 1 comparison" in findings
    assert "Use" not in findings


def test_levels_within_the_margin_tie(tmp_path):
    findings = Report(two_levels(tmp_path / "c", second=10.01)).text("findings")
    assert "b changes app by less than 2%, compared with a. Keep mpi=a" in findings


def test_the_caveats_name_the_lab_flags_unknown_proofs_and_what_else_differs(tmp_path):
    unknown = [{"claim": "binding", "verdict": "unknown", "detail": "no rank reported"}]
    fields = (
        {"provenance": {"kernel": "6.1"}, "flags": {"oversubscribed": "Ranks shared cores."}},
        {"provenance": {"kernel": "6.8"}, "proof": unknown},
    )
    findings = Report(two_levels(tmp_path / "c", fields=fields, system={"lab": True})).text("findings")
    assert "Measured in the lab" in findings
    assert "Flagged oversubscribed: 5 of 10 counted runs. Ranks shared cores." in findings
    assert "Not fully proved: 5 of 10 counted runs" in findings
    assert "kernel (6.1 against 6.8)" in findings


def test_the_ratios_and_verdicts_are_those_of_compare(tmp_path):
    campaign = write_campaign(tmp_path / "c", failures=0.05)
    expected = {
        (each.workload, each.metric, each.factors["nodes"]): (each.ratio, each.low, each.high, each.verdict)
        for each in analysis.compare(campaign)
        if each.by == "interconnect"
    }
    rows = Report(campaign).csv("interconnect: each level against ib")
    assert len(expected) == 16
    assert expected == {
        (row["workload"], row["metric"], row["nodes"]): (
            *(float(row[n]) for n in ("ratio", "low", "high")),
            row["verdict"],
        )
        for row in rows
    }


def test_hundreds_of_comparisons_make_a_few_sentences_and_none_is_lost(tmp_path):
    factors = {"tuning": [f"t{number}" for number in range(101)]}
    made = Report(write_campaign(tmp_path / "c", workloads=["cg"], factors=factors, blocks=3))
    assert made.sections["findings"].split("</ul>")[0].count("<li>") <= 10
    assert re.search(r"\d\d undecided", made.text("findings"))
    assert len(made.csv("The values behind each ratio")) == 200


def test_a_run_that_is_not_ok_is_listed_with_its_reason_and_never_averaged(tmp_path):
    wrong = timed([1000, 1000, 1000], {"mpi": "a"}, status="invalid", reason="it used the wrong network")
    made = Report(write_runs(tmp_path / "c", timed([10, 12], {"mpi": "a"}) + wrong))
    assert made.rows("app")[1] == ["2", "11 10 to 12"]
    assert made.rows("What was left out, and why")[1] == [
        "invalid",
        "app",
        "mpi=a",
        "it used the wrong network",
        "3",
    ]
    assert "3 runs are invalid" in made.text("findings")


def test_skipped_superseded_damaged_unfinished_and_waiting_runs_are_all_accounted_for(tmp_path):
    skipped = [{"workload": "cg", "factors": {"interconnect": "roce"}, "reason": "no such device"}]
    campaign = write_campaign(tmp_path / "c", workloads=["cg"], header={"skipped": skipped})
    first, second, third, fourth, _ = sorted(campaign.glob("records/*.jsonl"))
    first.with_name("b0000.2.jsonl").write_bytes(first.read_bytes())
    second.write_bytes(second.read_bytes().replace(b'"status":"ok"', b'"status":"OK"', 1))
    third.unlink()
    stopped = records.encode("end", {"outcome": "interrupted", "reason": "the time limit"})
    fourth.write_bytes(b"".join(fourth.read_bytes().splitlines(keepends=True)[:3]) + stopped)
    made = Report(campaign)
    counts = [(row[0], row[3].split(";")[0], row[4]) for row in made.rows("What was left out, and why")[1:]]
    assert counts == [
        ("damaged", "the checksum fails on line 3, as after a crash or a full disk", "1"),
        ("unfinished", "its block ended, but no intact record of it is left", "1"),
        ("unfinished", "its block stopped: the time limit", "3"),
        ("not yet run", "its block has not started", "4"),
        ("skipped", "no such device", "1"),
        ("superseded", "a later attempt ran it again", "4"),
    ]
    assert sum(run["status"] == "superseded" for run in made.runs()) == 4


@pytest.mark.parametrize("statuses", [[], ["failed", "timeout"]])
def test_a_campaign_without_results_says_so(tmp_path, statuses):
    campaign = write_runs(
        tmp_path / "c", [{"status": status} for status in statuses], sections=list(SECTION_NAMES)
    )
    made = Report(campaign)
    assert "There are no results yet" in made.text("findings")
    assert all("Nothing to show" in made.text(name) for name in SECTION_NAMES)


def test_every_optional_section_is_one_that_a_study_can_ask_for():
    package = Path(optional.__file__).parent
    defined = {path.stem for path in package.glob("*.py") if "\nSECTION = " in path.read_text()}
    assert defined == {name.replace("-", "_") for name in optional.available()}


def test_backticks_in_a_question_become_code_and_its_markup_stays_text(tmp_path):
    made = Report(two_levels(tmp_path / "c", question="Is `<b>` faster than <i>, or a lone ` ?"))
    assert "Is <code>&lt;b&gt;</code> faster than &lt;i&gt;, or a lone ` ?</p>" in made.html


def test_a_second_campaign_is_measured_against_the_first_and_never_pooled_with_it(tmp_path):
    before, after = two_levels(tmp_path / "before"), two_levels(tmp_path / "after", 20, 16)
    made = Report(before, after)
    assert "app takes twice as long with after as with before" in made.text("findings")
    assert [row[:3] + row[3].split()[:1] for row in made.rows("app")[1:]] == [
        ["before", "a", "5", "10"],
        ["before", "b", "5", "8"],
        ["after", "a", "5", "20"],
        ["after", "b", "5", "16"],
    ]


def test_a_parameter_that_an_import_found_is_a_choice_only_on_request(tmp_path):
    campaign = write_runs(
        tmp_path / "c", timed([1, 1.01], {"param.n": "10"}) + timed([8, 8.01], {"param.n": "20"})
    )
    found, asked = (Report(campaign, **baselines).text("findings") for baselines in ({}, {"param.n": "10"}))
    assert "Keep" not in found and "Keep param.n=10" in asked
    assert all(text.count("param.n may change the problem itself") == 1 for text in (found, asked))


@pytest.mark.parametrize("factor", ["link", "scale", "runs", "metric"])
def test_a_factor_may_have_the_name_of_a_derived_metric(tmp_path, factor):
    campaign = write_campaign(
        tmp_path / "c",
        factors={factor: ["a", "b"], "nodes": ["1", "2"]},
        slowdown=lambda _, setting: 2 if setting[factor] == "a" else 1,
        header={"sections": list(SECTION_NAMES)},
    )
    assert f"Use {factor}=b." in Report(campaign).text("findings")


def test_a_workload_run_at_one_level_is_no_failed_comparison(tmp_path):
    runs = (
        timed([1, 1], {"mpi": "a"}) + timed([2, 2], {"mpi": "b"}) + timed([3], {"mpi": "b"}, workload="once")
    )
    campaign = write_runs(tmp_path / "c", runs, factors={"mpi": ["a", "b"]})
    assert "could not be made" not in Report(campaign).html
    runs += timed([3], {"mpi": "a"}, workload="once", status="failed")
    campaign = write_runs(tmp_path / "d", runs, factors={"mpi": ["a", "b"]})
    assert "no run of a is ok (1 failed)" in Report(campaign).text("comparisons")


def test_a_level_has_one_colour_throughout(tmp_path):
    made = Report(networks(tmp_path / "c"))
    titles = ["sweep (proxy): time over nodes", "sweep (proxy): share of the run in MPI"]
    for title in titles:
        legend = made.svg(title).split(">interconnect=")
        assert ["#0072b2" in legend[0], "#e69f00" in legend[0], "#e69f00" in legend[1]] == [True, False, True]
    assert "#0072b2" not in made.svg("interconnect: each level against ib")


def test_long_output_keeps_its_start_and_end_and_says_what_was_cut(tmp_path):
    extras = Extras()
    long = extras.text("START" + "x" * 99_992 + "END")
    gone = {**long, "file": "../outside"}
    (tmp_path / "outside").write_text("secret")
    made = Report(
        extras.write(tmp_path / "c", [{"output": long}, {"output": extras.text("all")}, {"output": gone}])
    )
    cut, whole, missing = (made.opened(run)["Output"] for run in made.runs())
    assert (cut["text"][:5], cut["text"][-3:]) == ("START", "END")
    assert f"{100_000 - runs.MOST_OUTPUT:,} bytes cut" in cut["text"]
    assert "All 100,000 bytes are in records/extras" in cut["note"]
    assert whole == {"title": "Output", "text": "all"}
    assert missing == {"title": "Output", "note": "It is gone from ../outside."}


def test_when_room_runs_out_the_runs_that_went_wrong_keep_their_nodes(tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "NODES", 2)
    extras = Extras()
    nodes = {host: {"counters": {"interrupts": count}} for host, count in [("n1", 3), ("n2", 4)]}
    run = {"hosts": list(nodes), "counters": {"interrupts": 7}, "detail": extras.packed({"nodes": nodes})}
    made = Report(extras.write(tmp_path / "c", [run, {**run, "status": "failed"}]))
    sound, failed = (made.opened(each)["Counters"] for each in made.runs())
    assert failed["rows"] == [["Interrupts", "7", "3", "4"]]
    assert sound["rows"] == [["Interrupts", "7"]]
    assert "2 more nodes" in sound["note"]


def test_dashboards_are_linked_and_saved_series_are_drawn(tmp_path):
    campaign = write_runs(
        tmp_path / "c", [{"started": 1e9, "seconds": 9}], system={"grafana_url": "http://localhost:3000"}
    )
    saved = {
        "title": "CPU in use",
        "unit": "ratio",
        "labels": {"node": "n1"},
        "points": [[1, 0.5], [2, 0.75]],
    }
    (campaign / "series").mkdir()
    stored = json.dumps({"format": 1, "runs": {"r0": [saved]}})
    (campaign / "series/runs.json.gz").write_bytes(gzip.compress(stored.encode()))
    made = Report(campaign)
    opened = made.opened(made.runs()[0])
    assert 'href="http://localhost:3000/d/shakedown-campaign?var-campaign=c' in made.sections["findings"]
    assert "var-run=r0" in opened[None]["links"][0][1]
    assert "CPU in use (%)" in opened["Over time"]["figures"][0]["svg"]
    assert "n1 at 2: 75<" in opened["Over time"]["figures"][0]["svg"]


def test_the_command_writes_into_the_campaign_against_the_chosen_baseline(cli, tmp_path):
    campaign = two_levels(tmp_path / "c")
    assert str(campaign / "report.html") in cli("report", campaign, "--baseline", "mpi=b").stdout
    assert "app takes 25% more time with a than with b" in (campaign / "report.html").read_text()
    assert "write FACTOR=LEVEL" in cli("report", campaign, "--baseline", "b", expect=2).stderr


@pytest.mark.parametrize(
    ("campaigns", "out", "baselines", "message"),
    [
        (["absent"], "r.html", {}, "is not a campaign"),
        (["c", "c"], "r.html", {}, "named twice"),
        (["c"], "c", {}, "is a directory"),
        (["c"], "absent/r.html", {}, "there is no directory"),
        (["c"], "c/campaign.json", {}, "is not an HTML file"),
        (["c"], "r.html", {"mpy": "a"}, "did you mean 'mpi'"),
        (["c"], "r.html", {"mpi": "z"}, "choose from a, b"),
    ],
)
def test_bad_input_is_refused_with_the_cure(tmp_path, campaigns, out, baselines, message):
    two_levels(tmp_path / "c")
    with pytest.raises(InputError, match=message):
        write([tmp_path / name for name in campaigns], tmp_path / out, baselines)
    assert not list(tmp_path.rglob("*.html"))
