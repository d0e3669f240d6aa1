import json

import pytest
from click.testing import CliRunner
from imagined_runs import HALO_BYTES, STEPS, Machine, profile, write
from report_campaigns import HOSTILE
from report_reader import Report

from shakedown.cli import shakedown
from shakedown.core.errors import InputError
from shakedown.explain import explain, sentences
from shakedown.profiles.split import SplitKey, split

WELL = Machine()
SLOW_CORES = (1.5e-3, 1.5e-3)


def explained(tmp_path, machine, **options):
    (found,) = explain(write(tmp_path / "c", {"a": WELL, "b": machine}, **options))
    return found


def named(found):
    return [(cause.name, cause.nodes) for cause in found.causes]


def test_the_split_adds_up_and_puts_the_waiting_where_the_early_rank_sat():
    machine = WELL.but(compute=(1e-3, 3e-3))
    seconds = split(profile(machine)).seconds
    assert sum(seconds.values()) == pytest.approx(machine.seconds)
    assert seconds[SplitKey("computing", "stencil", "")] == pytest.approx(2)
    assert seconds[SplitKey("waiting", "sum", "MPI_Allreduce")] == pytest.approx(1)
    assert seconds[SplitKey("waiting", "halo", "MPI_Wait")] == 0
    assert seconds[SplitKey("moving", "halo", "MPI_Wait")] == pytest.approx(
        STEPS * machine.message(HALO_BYTES)
    )


@pytest.mark.parametrize(
    ("changes", "cause", "nodes"),
    [
        ({"bandwidth": 25e6}, "link-bandwidth", ()),
        ({"latency": 1e-3}, "latency", ()),
        ({"lost": 40, "stall": 2}, "packet-loss", ()),
        ({"out_of_sequence": 40, "stall": 2}, "packet-loss", ()),
        ({"taken": (0, 0.5)}, "os-noise", ("n2",)),
        ({"taken": (0.5, 0.5)}, "os-noise", ()),
        ({"compute": (2e-3, 1e-3)}, "imbalance", ("n1",)),
        ({"compute": SLOW_CORES, "triad": 13}, "memory-bandwidth", ()),
        ({"compute": SLOW_CORES, "hertz": 2e9}, "frequency", ()),
        ({"compute": SLOW_CORES, "faults": 1e6}, "page-faults", ()),
        (
            {"bandwidth": 25e6, "lost": 40},
            "link-bandwidth",
            (),
        ),  # The rate leaves the loss nothing to explain.
    ],
)
def test_each_cause_is_named_alone(tmp_path, changes, cause, nodes):
    found = explained(tmp_path, WELL.but(**changes))
    assert named(found) == [(cause, nodes)]
    assert found.causes[0].share > 0.9


@pytest.mark.parametrize(
    "changes",
    [
        pytest.param({"compute": SLOW_CORES}, id="nothing moved"),
        pytest.param({"compute": SLOW_CORES, "latency": 20e-6}, id="what moved is too small"),
        pytest.param({"compute": SLOW_CORES, "lost": 40}, id="loss does not slow computing"),
        pytest.param({"stall": 2, "triad": 10}, id="memory does not slow MPI"),
        pytest.param({"stall": 2, "needless": 40}, id="what was sent again had not been lost"),
    ],
)
def test_it_is_unexplained_where_the_evidence_does_not_decide(tmp_path, changes):
    assert named(explained(tmp_path, WELL.but(**changes))) == []


def test_two_causes_share_the_time(tmp_path):
    found = explained(tmp_path, WELL.but(compute=(1e-3, 2e-3), latency=510e-6))
    assert {cause.name: round(cause.share, 1) for cause in found.causes} == {"latency": 0.5, "imbalance": 0.5}


def test_equal_machines_have_nothing_to_explain(tmp_path):
    campaign = write(tmp_path / "c", {"a": WELL, "b": WELL})
    assert explain(campaign) == []
    assert "No difference is established" in CliRunner().invoke(shakedown, ["explain", str(campaign)]).output


def test_a_level_that_is_faster_than_its_baseline_is_explained_from_the_slower_side(tmp_path):
    (found,) = explain(write(tmp_path / "c", {"a": WELL.but(latency=1e-3), "b": WELL}))
    assert (found.faster, found.slower, found.comparison.verdict) == ("b", "a", "better")
    assert named(found) == [("latency", ())]


def test_without_profiles_counters_still_show_a_full_link_but_nothing_is_blamed_on_computing(tmp_path):
    found = explained(tmp_path, WELL.but(bandwidth=25e6), profiled=False)
    assert (named(found), found.parts, found.changes[0].phase) == ([("link-bandwidth", ())], (), "halo")
    assert "profile: true" in found.gaps[0]
    assert not explained(tmp_path / "d", WELL.but(stall=1, faults=1e7), profiled=False).causes


def test_without_micro_benchmarks_it_says_which_to_add(tmp_path):
    found = explained(tmp_path, WELL.but(bandwidth=25e6), micros=False)
    assert not found.causes
    assert any("add pingpong" in gap for gap in found.gaps)


def test_old_and_new_campaigns_each_use_their_own_micro_benchmarks(tmp_path):
    old = write(tmp_path / "old", {"a": WELL, "b": WELL})
    new = write(tmp_path / "new", {"a": WELL, "b": WELL.but(latency=1e-3)})
    done = CliRunner().invoke(shakedown, ["explain", str(old), str(new), "--format", "json"])
    (found,) = json.loads(done.output)
    assert (found["factors"], found["slower"], found["explanation"]) == (
        {"interconnect": "b"},
        "new",
        "latency",
    )


def test_the_table_gives_the_call_the_size_and_how_busy_the_link_was(tmp_path):
    campaign = write(tmp_path / "c", {"ib": WELL, "1gbe\x1b[2J": WELL.but(bandwidth=25e6)})
    output = CliRunner().invoke(shakedown, ["explain", str(campaign)], color=True).output
    text = " ".join(output.split())
    assert "halo is 2.79x slower with interconnect=1gbe\\x1b[2J than with ib." in text
    assert "is communication (100% in MPI_Wait on 48 KiB messages, in halo)" in text
    assert "46.9 MiB at 25 MB/s, which kept it 66% busy" in text


def test_an_unknown_workload_or_a_micro_benchmark_is_refused(tmp_path):
    campaign = write(tmp_path / "c", {"a": WELL, "b": WELL})
    for name in ("hallo", "pingpong"):
        with pytest.raises(InputError, match=f"--workload {name}: no application"):
            explain(campaign, workloads=[name])


def test_the_report_explains_each_difference_and_keeps_names_as_text(tmp_path):
    machines = {"ib": WELL, HOSTILE: WELL.but(bandwidth=25e6), "odd": WELL.but(compute=SLOW_CORES)}
    report = Report(write(tmp_path / "c", machines))
    rows = report.csv("Each difference and its cause")
    assert [row["causes"] for row in rows] == ["link-bandwidth", "unexplained"]
    assert float(rows[1]["computing"]) == pytest.approx(1, abs=0.01)
    assert "the likely cause is link bandwidth" in report.text("findings")
    assert "Link bandwidth can account for" in report.text("why")
    assert "best ping-pong bandwidth from 1 MiB up 1,000 MB/s 25 MB/s 5, 5 moved" in report.text("why")
    assert "<img" not in report.sections["why"]


def test_a_part_that_grew_by_more_than_the_whole_is_all_of_the_extra_time(tmp_path):
    found = explained(tmp_path, WELL.but(bandwidth=25e6, compute=(0.5e-3, 0.5e-3)))
    assert max(map(found.share, found.parts)) > 1.2
    assert sentences.where(found).startswith("All of the extra time is communication")
