import json
import os
import re
import shutil
import sys
import time
from urllib.parse import parse_qs, urlsplit

import pytest
from monitoring_rig import Job, free_port
from node_tree import PORT, NodeTree

from shakedown.core import records
from shakedown.core.campaign import SILENCE_SECONDS
from shakedown.core.counters import relay
from shakedown.findings import findings
from shakedown.node.exporter import server
from shakedown.node.exporter.history import History
from shakedown.node.exporter.runs import nodes_of
from shakedown.node.exporter.series import Results
from shakedown.node.exporter.watch import Limits, Watcher


class Exporter:
    """One that lives from scrape to scrape, so that what it keeps is tested too."""

    def __init__(self, directory, limits=None, python=""):
        self.watcher = Watcher(directory, limits or Limits())
        self.results, self.history = Results(self.watcher, True, python), History(self.watcher, python)


@pytest.fixture
def watcher(tmp_path):
    return Exporter(tmp_path)


def scrape(exporter, name="", later=0):
    """The labels and value of each series whose name is `name`, or of all but the history's."""
    exporter.watcher.refresh(time.time() + later)
    source = exporter.history if name.startswith("shakedown_history") else exporter.results
    page = source.render(time.time() + later).decode()
    source.analyst.wait()
    lines = [line.rpartition("} ")[0] for line in page.splitlines() if not line.startswith("#")]
    assert len(lines) == len(set(lines)), "Prometheus refuses a series that is there twice"
    rows = re.findall(rf"^{name or '[a-zA-Z_]+'}\{{(.*)\}} (\S+)", page, re.MULTILINE)
    labels = [{k: json.loads(v) for k, v in re.findall(r'(\w+)=("(?:\\.|[^"\\])*")', row[0])} for row in rows]
    return [(found, float(row[1])) for found, row in zip(labels, rows, strict=True)]


def test_a_node_is_joined_to_its_run_only_while_that_runs(watcher, tmp_path):
    job = Job(tmp_path / "c", hosts=["n1", "n2"])
    job.start("r1", interconnect="ib")
    on = {
        labels["node"]: labels["factor_interconnect"] for labels, _ in scrape(watcher, "shakedown_node_run")
    }
    assert on == {"n1": "ib", "n2": "ib"}
    job.finish(3.5)
    assert scrape(watcher, "shakedown_node_run") == []
    assert [value for _, value in scrape(watcher, "shakedown_result")] == [3.5]


def test_a_killed_job_leaves_no_run_live_and_yields_its_node_at_once(watcher, tmp_path):
    Job(tmp_path / "c", "b2-1").start("killed")
    Job(tmp_path / "c", "b1-1").start("next")
    assert [labels["run"] for labels, _ in scrape(watcher, "shakedown_node_run")] == ["next"]
    assert scrape(watcher, "shakedown_run_live", later=SILENCE_SECONDS + 1) == []
    assert scrape(watcher, "shakedown_campaign_live_blocks", later=SILENCE_SECONDS + 1)[0][1] == 0


def test_medians_leave_out_invalid_profiled_and_superseded_runs(watcher, tmp_path):
    first, second = Job(tmp_path / "c", "b1-1"), Job(tmp_path / "c", "b1-2")
    for job, run, value, more in [
        (first, "r1", 500, {}),
        (second, "r1", 2, {}),
        (second, "r2", 4, {}),
        (second, "r3", 900, {"status": "invalid"}),
        (second, "r4", 700, {"profiled": True}),
    ]:
        job.start(run)
        job.finish(value, **more)
    assert [value for _, value in scrape(watcher, "shakedown_config_result")] == [3]
    results = {(s["run"], s.get("profiled")): value for s, value in scrape(watcher, "shakedown_result")}
    assert results == {("r1", None): 2, ("r2", None): 4, ("r4", "true"): 700}


def test_users_text_stays_text_and_factors_keep_apart(watcher, tmp_path):
    job, level = Job(tmp_path / "c"), 'a"} 1\nfake{b="\\'
    job.start("r1", **{"env.X": level, "env_X": "other"})
    job.finish()
    labels = scrape(watcher, "shakedown_result")[0][0]
    assert (labels["factor_env_X"], labels["factor_env_X_"]) == (level, "other")
    assert scrape(watcher, "fake") == []


def test_a_line_is_read_once_and_only_when_whole(watcher, tmp_path, monkeypatch):
    job = Job(tmp_path / "c")
    job.start("r1")
    job.finish()
    whole = job.path.read_bytes()
    os.truncate(job.path, len(whole) - 9)
    assert scrape(watcher, "shakedown_result") == []
    with job.path.open("ab") as file:
        file.write(whole[-9:] + b"rubbish\n" + records.encode("run", {"run": "incomplete"}))
    assert len(scrape(watcher, "shakedown_result")) == 1
    monkeypatch.delattr(records, "decode")
    assert scrape(watcher, "shakedown_campaign_damaged_records")[0][1] == 2


def test_a_damaged_or_copied_campaign_spoils_no_other(watcher, tmp_path):
    Job(tmp_path / "good")
    shutil.copytree(tmp_path / "good", tmp_path / "copy")
    Job(tmp_path / "bad")
    (tmp_path / "bad/campaign.json").write_text("{")
    assert [labels["campaign"] for labels, _ in scrape(watcher, "shakedown_campaign_info")] == ["good"]
    assert scrape(watcher, "shakedown_exporter_unreadable_campaigns")[0][1] == 1


def test_series_stay_bounded_as_campaigns_pile_up(tmp_path):
    watcher, sizes = Exporter(tmp_path, Limits(campaigns=3, runs=5, configurations=4)), []
    for number in range(12):
        job = Job(tmp_path / f"c{number}")
        for run in range(6):
            job.start(f"r{run}", size=str(run))
            job.finish()
        job.end()
        sizes.append(len(scrape(watcher)))
    assert sizes[3:] == [sizes[2]] * 9
    assert scrape(watcher, "shakedown_exporter_omitted_configurations")[0][1] == 14
    assert scrape(watcher, "shakedown_result", later=86400) == []
    assert scrape(watcher, "shakedown_campaign_info", later=8 * 86400) == []


def test_relayed_counters_are_one_file_a_job_and_end_with_it(watcher, tmp_path):
    job, tree = Job(tmp_path / "c"), NodeTree(tmp_path / "node")
    tree.write(f"{PORT}/counters", port_xmit_data=25, symbol_error=65535)
    relay.publish(job.path, {host: relay.snapshot(tree.root) for host in ("n1", "n2")})
    assert len(list((tmp_path / "c/live").iterdir())) == 1
    sent = scrape(watcher, "node_infiniband_port_data_transmitted_bytes_total")
    assert {labels["node"]: value for labels, value in sent} == {"n1": 100, "n2": 100}
    assert scrape(watcher, "node_infiniband_symbol_error_total") == []
    job.end()
    assert scrape(watcher, "shakedown_node_relayed") == []
    relay.publish(job.path, {})
    assert list((tmp_path / "c/live").iterdir()) == []


def test_the_exporter_names_the_cure_for_bad_arguments(tmp_path, capsys):
    assert server.main([str(tmp_path / "absent")]) == 2
    assert "name the one that holds the campaigns" in capsys.readouterr().err
    (tmp_path / "empty").touch()
    assert server.main([str(tmp_path), f"--port={free_port()}", f"--password-file={tmp_path}/empty"]) == 2
    assert "put a password in it" in capsys.readouterr().err


def test_a_runs_link_opens_its_dashboard_at_its_time(tmp_path, cli):
    job = Job(tmp_path / "campaigns/a&b")
    job.start("r 1")
    job.finish(started=1000, seconds=20)
    asked = ("monitor", "links", tmp_path / "campaigns/a&b")
    assert "--grafana URL" in cli(*asked, expect=2).stderr
    url = urlsplit(cli(*asked, "--grafana", "http://127.0.0.1:3000/", "--run", "r 1").stdout.strip())
    assert url.path == "/d/shakedown-run"
    assert parse_qs(url.query) == {
        "var-campaign": ["a&b"],
        "var-run": ["r 1"],
        "from": ["990000"],
        "to": ["1095000"],
    }


def test_saving_series_without_a_prometheus_names_the_cure(tmp_path, cli):
    job = Job(tmp_path / "c")
    job.start("r1")
    job.finish(seconds=20)
    failed = cli(
        "monitor", "save", tmp_path / "c", "--prometheus", f"http://127.0.0.1:{free_port()}", expect=2
    )
    assert "open a tunnel" in failed.stderr


def test_a_patrols_campaigns_are_found_in_their_own_directory(watcher, tmp_path):
    Job(tmp_path / "patrol/week-1")
    assert [labels["campaign"] for labels, _ in scrape(watcher, "shakedown_campaign_info")] == ["week-1"]


def test_nothing_is_made_again_while_nothing_changes(watcher, tmp_path, monkeypatch):
    job = Job(tmp_path / "c")
    job.start("r1", size="a")
    job.finish()
    before = [labels for labels, _ in scrape(watcher)]
    for made_from in ("run_series.describe", "legend.describe", "campaign_series.Legend"):
        monkeypatch.delattr(f"shakedown.node.exporter.{made_from}")
    assert [labels for labels, _ in scrape(watcher)] == before


def test_a_retry_takes_the_place_of_a_fault_and_of_an_earlier_result(watcher, tmp_path):
    first = Job(tmp_path / "c", "b1.1")
    for run, status in (("r1", "ok"), ("r2", "failed")):
        first.start(run)
        first.finish(status=status, reason="it crashed")
    first.write("end", time=time.time(), outcome="error", reason="its image is gone")
    faults = [
        (labels["status"], labels["reason"]) for labels, _ in scrape(watcher, "shakedown_campaign_fault")
    ]
    assert faults == [("error", "its image is gone"), ("failed", "it crashed")]
    second = Job(tmp_path / "c", "b1.2")
    second.start("r2")
    second.finish(7)
    second.start("r1")
    assert scrape(watcher, "shakedown_campaign_fault") == []
    assert [(labels["run"], value) for labels, value in scrape(watcher, "shakedown_result")] == [("r2", 7)]
    assert {labels["run"]: labels["status"] for labels, _ in scrape(watcher, "shakedown_run_span")} == {
        "r1": "running",
        "r2": "ok",
    }
    later = {
        labels["run"]: labels["status"]
        for labels, _ in scrape(watcher, "shakedown_run_span", SILENCE_SECONDS + 1)
    }
    assert later == {
        "r1": "ok",
        "r2": "ok",
    }  # The killed retry recorded nothing of r1, so the first still counts.


def test_a_campaign_that_does_not_fit_is_not_said_to_be_seen(tmp_path):
    for name in ("older", "newer"):
        job = Job(tmp_path / name)
        for run in range(3):
            job.start(f"r{run}")
            job.finish()
        os.utime(job.path.parent, (time.time() + (name == "newer"),) * 2)
    exporter = Exporter(tmp_path, Limits(timeline=5))
    for name in (
        "shakedown_campaign_seen_timestamp_seconds",
        "shakedown_run_span",
        "shakedown_config_result",
    ):
        assert {labels["campaign"] for labels, _ in scrape(exporter, name)} == {"newer"}


@pytest.mark.parametrize(
    "hosts", [["n1"], ["n1", "n10", "gpu.a"], [f"r{n}n{n}" for n in range(500)], ['a"b\\(']]
)
def test_a_runs_nodes_have_a_short_name_and_a_pattern_for_just_them(hosts):
    name, pattern = nodes_of(hosts)
    others = ["n", "n2", "n100", "gpuxa", "r1n2"]
    assert [host for host in hosts + others if re.fullmatch(pattern, host)] == hosts
    assert len(name) <= 24 and not set(pattern) & set('"\\')


def test_history_has_campaigns_of_any_age_and_says_when_it_leaves_some_out(tmp_path):
    for year in (1, 2, 3):
        job, then = Job(tmp_path / f"c{year}"), time.time() - year * 365 * 86400
        job.start("r1")
        job.finish(year, started=then)
        job.end()
        for path in (job.path, job.path.parent, tmp_path / f"c{year}/campaign.json"):
            os.utime(path, (then, then))
    shutil.copytree(tmp_path / "c1", tmp_path / "copy")
    assert [value for _, value in scrape(Exporter(tmp_path), "shakedown_history_result")] == [1, 2, 3]
    short = Exporter(tmp_path, Limits(history=2))
    assert [value for _, value in scrape(short, "shakedown_history_result")] == [1, 2]
    assert "1 older campaign left out; raise" in scrape(short, "shakedown_history_note")[0][0]["text"]


def findings_of(exporter, later=0):
    scrape(exporter, later=later)
    return [labels["text"] for labels, _ in scrape(exporter, "shakedown_finding", later)]


def two_levels(job, *values):
    for level, value in zip("ab", values, strict=True):
        job.start(f"{job.path.stem}{level}", tuning=level)
        job.finish(value)


@pytest.mark.parametrize(
    ("python", "why"),
    [
        ("", "results_exporter_python is not set"),
        ("/absent", "can't be run here"),
        ("true", "another release"),
    ],
)
def test_without_an_analysis_the_dashboard_is_told_why(tmp_path, python, why):
    two_levels(Job(tmp_path / "c"), 1, 2)
    (said,) = findings_of(Exporter(tmp_path, python=python))
    assert why in said and "`shakedown findings` gives them" in said


def test_a_growing_campaign_is_analysed_seldom_and_a_finished_one_at_once(tmp_path):
    exporter, job = Exporter(tmp_path, python=sys.executable), Job(tmp_path / "c", planned=4)
    two_levels(job, 1, 2)
    job.end()
    assert findings_of(exporter)[0] == "So far, from 2 of 4 runs. Verdicts may yet change."
    job = Job(tmp_path / "c", "b2-1")
    two_levels(job, 1, 2)
    assert findings_of(exporter)[0].startswith("So far, from 2 of 4")
    job.end()
    assert findings_of(exporter)[0] == findings(tmp_path / "c").sentences[0]
