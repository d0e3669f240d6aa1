"""What was written against a release still works, and what it stored still opens.

format-1.tar.gz has the lab's site file, and its fault study with no fault and with 4% of packets lost, less their
runners; and a made-up table, imported.
"""

import shutil

import pytest
from click.testing import CliRunner
from report_reader import Report
from tools import interface

from shakedown.analysis import compare, load
from shakedown.cli import shakedown
from shakedown.core.campaign import Campaign
from shakedown.explain import explain
from shakedown.profiles import stored


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    directory = tmp_path_factory.mktemp("kept")
    shutil.unpack_archive(interface.LIST.with_name("format-1.tar.gz"), directory)
    return directory


def test_no_released_name_is_gone():
    assert not interface.listed() - interface.present(), "keep the old name working beside the new one"


def test_every_name_is_listed():
    assert not interface.present() - interface.listed(), "run: python -m tools.interface"


@pytest.mark.parametrize("name", ["healthy", "lossy"])
def test_a_campaign_opens_whole(kept, name):
    campaign = Campaign(kept / name)
    assert {run["run"] for run in campaign.runs} == {run["run"] for run in campaign.planned()}
    assert [run["status"] for run in campaign.runs] == ["ok"] * 6
    assert campaign.plan()["workloads"].keys() == {"solver", "pingpong"}
    for run in campaign.runs:
        assert "@shakedown" in campaign.output(run)
        assert campaign.unpack(run["detail"])["nodes"].keys() == {"n1", "n2"}
        assert len(stored.read(campaign, run)["ranks"]) == 2


def test_campaigns_give_the_same_answer(kept):
    both = [kept / "healthy", kept / "lossy"]
    (time,) = [each for each in compare(both) if (each.workload, each.metric) == ("solver", "time")]
    assert (time.verdict, time.ratio) == ("worse", pytest.approx(0.212, abs=0.01))
    assert "solver" in Report(kept / "lossy").text("profiles")


def test_loss_that_stalled_every_trip_of_the_largest_ping_pong_is_not_taken_for_a_slow_link(kept):
    (found,) = explain([kept / "healthy", kept / "lossy"])
    assert [cause.name for cause in found.causes] == ["packet-loss"]


def test_imported_results_open_whole(kept):
    assert load(kept / "imported").sort("node")["value"].to_list() == [200, 201, 199, 200.5, 150, 199.5]


def test_a_site_file_still_plans_a_study_of_its_time(kept, tmp_path):
    study = tmp_path / "study.yml"
    study.write_text(
        "name: s\nworkloads: [cg]\nfactors: {interconnect: [1gbe, 10gbe], nodes: 2}\nrepeats: 3\n"
    )
    arguments = ["plan", study, "--site", kept / "site.json", "--out", tmp_path / "c"]
    done = CliRunner().invoke(shakedown, list(map(str, arguments)))
    assert done.exit_code == 0, done.output
    assert len(list(Campaign(tmp_path / "c").planned())) == 6
