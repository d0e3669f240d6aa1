"""The studies' sections and the profiles, on campaigns whose answers are known."""

import re

import pytest
from pretend import run_blocks
from report_campaigns import Extras, layouts, networks, profile, repeated, seconds, shape
from report_reader import Report
from sites import site
from synthetic import measurement, write_campaign, write_runs

from shakedown.core.formatting import MINUS, TIMES
from shakedown.plan.design import design
from shakedown.plan.write import write
from shakedown.spec import catalog


@pytest.fixture(scope="module")
def smt(tmp_path_factory):
    return Report(layouts(tmp_path_factory.mktemp("report") / "smt"))


@pytest.fixture(scope="module")
def fabric(tmp_path_factory):
    return Report(networks(tmp_path_factory.mktemp("report") / "fabric"))


def test_a_layout_that_is_slower_on_half_the_nodes_can_win(smt):
    ratios = {
        row["workload"]: row for row in smt.csv("Performance per node by layout") if row["level"] == "smt"
    }
    assert float(ratios["pic"]["ratio"]) == pytest.approx(1.25, rel=0.003)
    assert float(ratios["lattice"]["ratio"]) == pytest.approx(0.8, rel=0.003)
    assert "pic takes 20% less node time with layout=smt" in smt.text("findings")
    first = smt.csv("Per node and per core")[0]
    assert (float(first["per_node"]), float(first["per_core"])) == pytest.approx((1 / 400, 1 / 6400))


def test_ssp_is_the_geometric_mean_times_the_systems_nodes(smt):
    expected = [1000 / (400 * 100) ** 0.5, 1000 / (320 * 125) ** 0.5]
    assert [float(row["ssp"]) for row in smt.csv("Sustained system performance")] == pytest.approx(expected)


def test_negative_overlap_is_drawn_as_it_is(smt):
    title = "overlap: overlap of messages and work"
    point = next(row for row in smt.csv(title) if (row["at.bytes"], row["at.pairs"]) == ("8192.0", "1.0"))
    assert float(point["overlap"]) == pytest.approx(-2)
    assert f"at 8 KiB: {MINUS}2<" in smt.svg(title)


def test_a_section_without_data_says_what_is_missing_and_one_not_asked_for_is_absent(smt):
    assert "needs runs of peak-flops" in smt.text("balance")
    assert "improvements" not in smt.sections
    assert "profiles" not in smt.sections


def test_a_proxy_is_called_a_proxy(smt):
    assert "pic and lattice are proxies" in smt.text("findings")
    assert smt.rows("Workloads")[1][:2] == ["pic", "proxy for GTC"]


def test_balance_the_protocol_switch_and_efficiency_are_those_planted(tmp_path):
    header = {"sections": ["balance", "protocol-switch"]}
    made = Report(write_campaign(tmp_path / "c", noise=0, outliers=0, node_spread=0, header=header))
    balances = list(map(float, made.rows("Bytes per flop")[1][1:]))
    assert balances == pytest.approx([12 / 40, 90 / 640, 9.9 / 40, 9.9 / 640], rel=0.005)
    assert {row[2] for row in made.rows("The largest step of each curve that has one")[1:]} == {
        "4 KiB and 16 KiB"
    }
    assert {(row[2], row[-1]) for row in made.rows("Efficiency at the largest scale")[1:]} == {
        ("weak", "95.5%"),
        ("strong", "95.5%"),
    }


def test_the_plateaus_of_memory_latency_are_named(tmp_path):
    points = [measurement("latency", ns, "ns", "lower", bytes=size) for size, ns in [(4096, 1), (2**28, 90)]]
    for level, ns in [("L1", 1), ("memory", 90)]:
        points.append(measurement("plateau", ns, "ns", "lower", level=level))
        points.append(measurement("plateau_cycles", 3 * ns, "cycles", "lower", level=level))
    made = Report(write_runs(tmp_path / "c", [{"workload": "memory-latency", "measurements": points}]))
    assert made.rows("Plateaus of memory latency") == [
        ["configuration", "L1", "memory"],
        ["all runs", "3 cycles 1 ns", "270 cycles 90 ns"],
    ]
    assert "working-set size" in made.text("balance")


def test_improvements_have_a_column_for_each_layout(tmp_path):
    runs = [
        {"factors": {"os": system, "layout": layout}, "measurements": [seconds(time)]}
        for system, layout, time in [
            ("old", "wide", 12),
            ("new", "wide", 10),
            ("old", "packed", 9),
            ("new", "packed", 10),
        ]
    ]
    assert Report(write_runs(tmp_path / "c", runs)).rows("Improvement of os=new over old") == [
        ["", "layout=wide", "layout=packed"],
        ["app time", "+20.0%", f"{MINUS}10.0%"],
    ]


def test_the_published_tables_come_out_as_published(cli, samples, tmp_path):
    for name in ("os", "messaging"):
        cli("import", samples / f"published/{name}.csv", "--into", tmp_path / name)
    systems = Report(tmp_path / "os")
    gains = {row[0]: row[-1] for row in systems.rows("Improvement of os=CNW over CNL")}
    assert (gains["CTH time"], gains["GTC time"], gains["SAGE time"]) == ("+16.6%", f"{MINUS}0.85%", "+14.0%")
    assert systems.rows("Ratio of os=CNW over CNL")[1] == [
        "HPCC PTRANS",
        "598.7 GB/s",
        "894.1 GB/s",
        f"1.49{TIMES}",
    ]
    quad = Report(tmp_path / "messaging", system="TLCC").rows("Messaging over ranks")[-2]
    assert quad[1:] == ["system=Red Storm quad", f"46.9 12.9{TIMES}", f"45 28.3{TIMES}", f"41.6 96.7{TIMES}"]


def test_a_networks_gain_is_set_beside_its_mpi_share_and_profiled_times_stay_out(fabric):
    base, other, _, apart = fabric.rows("Gain and MPI share by interconnect")[1:5]
    assert base[1:] == ["ib", "8 s", "", "25.0%"]
    assert (other[1], other[2], other[4]) == ("tcp", "24 s", "75.0%")
    assert re.fullmatch(r"\+200% \+19\d% to \+20\d%, sends nothing", other[3])  # It ran on one node.
    assert apart[3].endswith("ib wins")
    assert max(float(row["max"]) for row in fabric.csv("sweep (proxy)")) < 25


def scaled(directory, study):
    def performed(run):
        nodes = int(run["factors"]["nodes"])
        time = 100 / nodes * (2 if run["factors"].get("interconnect") == "tcp" else 1)
        return {"measurements": [measurement("time", time, "s", "lower")], "shape": {"nodes": nodes}}

    _, campaign = write(design(study, site(), {}), directory / "c")
    run_blocks(campaign, performed)
    return Report(campaign).rows("Efficiency at the largest scale")[1:]


@pytest.mark.parametrize("study", ["lattice-interconnect", "sweep-interconnect"])
def test_each_networks_scaling_starts_from_the_run_on_one_node(tmp_path, study):
    rows = scaled(tmp_path, catalog.find_study(study))
    assert len(rows) > 1 and {tuple(row[3:5]) for row in rows} == {("1 to 4 nodes", "100 s")}
    if study == "lattice-interconnect":
        assert {("tcp" in row[1], row[-1]) for row in rows} == {(True, "50.0%"), (False, "100%")}


@pytest.mark.parametrize("other", ["parameters: {solves: 7}", "size: smoke"])
def test_another_problem_on_one_node_starts_no_curve(tmp_path, other):
    (tmp_path / "s.yml").write_text(
        "name: s\nfactors: {interconnect: [tcp, ib], nodes: [2, 4]}\n"
        f"workloads: [lattice, {{name: lattice, as: one, {other}, without: interconnect, factors: {{nodes: 1}}}}]"
    )
    assert {row[3] for row in scaled(tmp_path, tmp_path / "s.yml")} == {"2 to 4 nodes"}


def test_gains_are_those_of_the_faster_side_whichever_is_the_baseline(tmp_path):
    made = Report(networks(tmp_path / "c", [2]), interconnect="tcp")
    (row,) = made.csv("Gain of ib over tcp")
    assert (row["gain_of"], float(row["gain_percent"])) == ("ib", pytest.approx(200, abs=1))
    assert made.rows("Gain and MPI share by interconnect")[0][3] == "its gain over tcp"


def test_a_workload_that_ran_only_under_the_profiler_is_still_compared_and_says_so(tmp_path):
    runs = [
        {
            "factors": {"interconnect": network},
            "profiled": True,
            "measurements": [seconds(time), measurement("mpi_share", share, "%", "lower")],
        }
        for network, time, share in [("ib", 8, 25), ("tcp", 24, 75)]
    ]
    made = Report(write_runs(tmp_path / "c", repeated(runs)))
    assert "app takes 3 times as long with tcp as with ib" in made.text("findings")
    assert "app ran only under the MPI profiler" in made.text("findings")
    assert [row[-1] for row in made.rows("Gain and MPI share by interconnect")[1:]] == ["25.0%", "75.0%"]


def test_a_profile_gives_its_time_functions_sizes_and_bytes(fabric):
    def column(title, name):
        return [float(row[name]) for row in fabric.csv(f"sweep (proxy): {title}")]

    assert column("MPI against compute", "mpi_seconds") == pytest.approx([2, 2, 2, 18, 18, 18])
    assert column("MPI against compute", "compute_seconds") == pytest.approx([6] * 6)
    assert column("MPI time by function", "time_share")[:3] == pytest.approx([75, 20, 5])
    assert "MPI_Wait 65%" in fabric.svg("sweep (proxy): MPI calls by function")
    assert column("bytes sent in all", "bytes")[:3] == [ranks * (2**20 + 4096) for ranks in (16, 32, 64)]
    assert column("bytes sent by each rank", "sent") == [2**20 + 4096] * 64
    assert column("messages sent, by size", "messages") == [4 * 64, 256 * 64, 20 * 64]
    assert "32 of them are shown" in fabric.svg("sweep (proxy): timeline")


def test_the_mosaic_of_ten_thousand_ranks_is_binned_and_loses_no_byte(tmp_path):
    extras = Extras()
    run = {"profiled": True, "profile": extras.packed(profile(10_000, 2))}
    made = Report(extras.write(tmp_path / "c", [run]))
    cells = made.csv("app: bytes from rank to rank")
    assert sum(int(cell["bytes"]) for cell in cells) == 10_000 * (2**20 + 4096)
    assert [cell["to_rank"] for cell in cells if cell["from_rank"] == "0"] == ["0", "100", "2500"]
    assert "Each cell sums 100 by 100 ranks" in made.text("profiles")
    assert len(made.html) < 500_000


def test_a_lost_profile_is_reported_and_its_share_is_still_shown(tmp_path):
    extras = Extras()
    share = measurement("mpi_share", 40, "%", "lower")
    run = {
        "profiled": True,
        "profile": extras.text("not gzip"),
        "measurements": [share],
        "shape": shape(1, 2),
    }
    made = Report(extras.write(tmp_path / "c", repeated([run], 1)))
    assert "The stored profile is gone or damaged for r0" in made.text("profiles")
    assert made.rows("Profiled runs with totals only")[1][-1] == "40.0%"
