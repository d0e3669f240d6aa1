"""Energy from each meter, on trees that replay a known draw; and what is made of it."""

import json
import random
import re

import pytest
from node_tree import RAPL, RAPL_RANGE, NodeTree
from pretend import run_blocks
from report_reader import Report
from sites import configuration, site

from shakedown.adaptive.search import outcome
from shakedown.adaptive.waves import add_wave
from shakedown.analysis import compare
from shakedown.core import slurm, slurm_energy
from shakedown.core.campaign import Campaign
from shakedown.core.counters import meters
from shakedown.core.errors import InputError
from shakedown.core.levels import Unavailable
from shakedown.core.run import launch
from shakedown.findings import findings
from shakedown.node.runner import energy, rank_reports
from shakedown.plan.design import design
from shakedown.plan.write import write

CRAY, HWMON = "sys/cray/pm_counters", "sys/class/hwmon/hwmon3"
IDLE, BUSY, START_UP = 100, 400, 20  # Watts, and the seconds before the timed part.


def joules(now):
    return IDLE * min(now, START_UP) + BUSY * max(now - START_UP, 0)


def cray(tree, now):
    told = f"{7_000_000 + joules(now // 0.1 / 10):.0f} J {now * 1e6:.0f} us"
    tree.write(CRAY, energy=told, raw_scan_hz=10, startup=1700000000)


def hwmon(tree, now, home=f"{HWMON}/device", period=1):
    tree.write(HWMON, name="power_meter")
    watts = (joules(now) - joules(now - period)) / period
    tree.write(home, power1_average=round(watts * 1e6), power1_average_interval=1000 * period)


def rapl(tree, now):
    tree.write(RAPL, energy_uj=(RAPL_RANGE - 9 * 10**9 + round(1e6 * joules(now))) % RAPL_RANGE)


def replayed(root, show, source, seconds=100):
    """The track of a run, with `show` giving the tree its state at each reading."""
    tree, now, end = NodeTree(root), 0.0, START_UP + seconds
    show(tree, now)
    (track,) = [meters.Track(each) for each in meters.find(tree.root) if each.source == source]
    while now < end:
        track.sample(now)
        show(tree, now := min(track.due, end))
    track.sample(now)
    return track


@pytest.mark.parametrize(
    ("source", "show"),
    [
        ("pm_counters", cray),
        ("hwmon", hwmon),
        ("hwmon", lambda tree, now: hwmon(tree, now, home=HWMON)),
        ("rapl", rapl),  # It wraps in the timed part.
    ],
)
def test_each_meter_gives_the_timed_part_apart_from_start_up(tmp_path, source, show):
    before, timed = replayed(tmp_path, show, source).joules(START_UP, START_UP + 100)
    assert (before, timed) == (pytest.approx(2000, rel=0.02), pytest.approx(40_000, rel=0.002))


def unreadable(show, start, end):
    def shown(tree, now):
        show(tree, now)
        if start < now < end:
            tree.write(CRAY, energy="") if show is cray else tree.write(f"{HWMON}/device", power1_average=0)

    return shown


def test_a_counter_bridges_a_gap_and_a_power_meter_only_a_short_one(tmp_path):
    for name, source, show in (
        ("a", "pm_counters", unreadable(cray, 40, 90)),
        ("b", "hwmon", unreadable(hwmon, 40, 44)),
    ):
        assert replayed(tmp_path / name, show, source).joules(20, 120)[1] == pytest.approx(40_000, rel=0.002)


def restarted(tree, now):
    cray(tree, now)
    tree.write(CRAY, startup=1700000000 + (now > 50))


@pytest.mark.parametrize(
    ("source", "show", "seconds", "reason"),
    [
        ("hwmon", unreadable(hwmon, 40, 90), 100, "resolve only 520 s"),
        ("pm_counters", unreadable(cray, 10, 40), 100, "resolve only"),
        ("pm_counters", unreadable(cray, 100, 999), 100, "not read throughout"),
        ("hwmon", hwmon, 15, "lasted 15 s, and its readings resolve only 20 s or more"),
        ("hwmon", lambda tree, now: hwmon(tree, now, period=300), 100, "resolve only 6,000 s"),
        ("pm_counters", lambda tree, now: cray(tree, now % 50), 100, "reset"),
        ("pm_counters", restarted, 100, "reset"),
        ("pm_counters", lambda tree, now: cray(tree, 0), 100, "does not move"),
        ("rapl", lambda tree, now: tree.write(RAPL, energy_uj=10**9 + round(now % 50 * 1e8)), 100, "reset"),
    ],
)
def test_what_a_meter_cannot_resolve_is_withheld(tmp_path, source, show, seconds, reason):
    with pytest.raises(meters.Withheld, match=reason):
        replayed(tmp_path, show, source, seconds).joules(START_UP, START_UP + seconds)


def test_a_long_run_is_read_ever_more_seldom(tmp_path):
    reads = []
    replayed(tmp_path, lambda tree, now: (reads.append(now), cray(tree, now)), "pm_counters", 3600)
    assert len(reads) < 400


def test_meters_that_overlap_are_not_taken_and_the_best_is_preferred(tmp_path):
    tree = NodeTree(tmp_path)
    hwmon(tree, 5)
    assert [each.source for each in meters.find(tmp_path)] == ["hwmon", "rapl"]
    tree.write("sys/class/hwmon/hwmon4", name="power_meter", power1_average=10**8)
    assert [each.source for each in meters.find(tmp_path)] == ["rapl"]
    cray(tree, 0)
    tree.write(RAPL, energy_uj="")
    assert [each.source for each in meters.find(tmp_path)] == ["pm_counters"]


@pytest.mark.parametrize(
    ("plugin", "gathers", "more", "found"),
    [
        ("ipmi", "cgroup", "EnergyIPMIFrequency     = 10", {"plugin": "ipmi", "period": 10}),
        ("xcc", "linux", "", {"plugin": "xcc", "period": 30}),
        ("rapl", "linux", "", {"plugin": "rapl", "period": 1}),
        ("rapl", "none", "", None),
        ("gpu", "linux", "", None),
        ("ipmi,acct_gather_energy/gpu", "linux", "", None),
        ("none", "linux", "", None),
    ],
)
def test_slurms_plugin_and_its_period_are_read_from_its_settings(plugin, gathers, more, found):
    text = f"AcctGatherEnergyType    = acct_gather_energy/{plugin}\nJobAcctGatherType = jobacct_gather/{gathers}\n"
    assert slurm_energy.described(slurm.parse_config(text + more)) == found


@pytest.mark.parametrize(
    ("script", "told"),
    [
        ("echo 5120", 5120),
        ("echo 18446744073709551614", None),
        ("echo", None),
        ("echo 17; echo 'sstat: error: Unknown return given from job_step_stat' >&2", None),
        ("exit 1", None),
    ],
)
def test_an_answer_of_sstat_that_is_not_of_every_node_is_a_gap(tmp_path, monkeypatch, script, told):
    (tmp_path / "sstat").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "sstat").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert slurm_energy.joules_of("7.0") == told


def test_the_benchmarks_own_mark_comes_before_the_end_of_mpi(tmp_path):
    assert rank_reports.timed_end(tmp_path) is None
    for rank, moment in enumerate((50.5, 51.25)):
        (tmp_path / f"rank.{rank}.9.json").write_text(f'{{"finished":true,"ended":{moment}}}')
    assert rank_reports.timed_end(tmp_path) == 51.25
    (tmp_path / "timed.0").write_text("47.125000\n")
    assert rank_reports.timed_end(tmp_path) == 47.125


class Answering:
    def __init__(self, **by_host):
        self.by_host = by_host

    def energy(self, seconds):
        return {host: {"meters": told, "since": 0} for host, told in self.by_host.items()}


def metered(collectors, seconds=10, workload="cg", on=None, boot=lambda host: host):
    config = configuration(workload, on, {"energy": True})
    time = [{"metric": "time", "value": seconds, "unit": "s", "better": "lower"}] * bool(seconds)
    record = {"status": "ok", "measurements": time, "flags": {}, "provenance": {}}
    energy.Metering(config, collectors).add_to(
        record, {host: {"boot_id": boot(host)} for host in collectors.by_host}
    )
    return record


def values(record):
    return {m["metric"]: (m["value"], m["source"]) for m in record["measurements"] if "source" in m}


def test_nodes_add_up_and_each_value_names_its_meter():
    both = {"hwmon": [100, 3000], "rapl": [50, 2000]}
    record = metered(Answering(a=both, b=both))
    assert values(record).items() >= {
        ("energy", (6000, "hwmon")),
        ("energy_delay", (60_000, "hwmon")),
        ("startup_energy", (200, "hwmon")),
        ("cpu_energy", (4000, "rapl")),
        ("cpu_power", (400, "rapl")),
    }
    assert (record["flags"], record["provenance"]) == ({}, {"energy_meter": "hwmon, rapl"})
    assert values(metered(Answering(a=both, b=both), boot=lambda _: "one"))["energy"][0] == 3000


def test_no_sum_is_made_of_some_nodes_nor_of_shared_ones_nor_without_a_solution():
    own = {"hwmon": [100, 3000]}
    for record, reason in (
        (metered(Answering(a=own, b={})), "hwmon: some nodes lack this meter"),
        (metered(Answering(a=own, b={"hwmon": "it broke"})), "hwmon: it broke"),
        (metered(Answering(a={})), "none can be read"),
        (metered(Answering(a=own), on=site(slurm={"exclusive": False})), "other jobs"),
        (metered(Answering(a=own), seconds=0, workload="stream"), "no `time`"),
    ):
        assert not values(record) and reason in record["flags"]["no-energy"]


def test_a_frequency_becomes_slurms_option_if_the_nodes_have_it():
    assert "--cpu-freq=2000000" in launch.command(configuration(cpu_frequency="2.0 GHz"), "/c", "", {}, {})
    assert configuration(cpu_frequency="default").step_options == ()
    with pytest.raises(Unavailable, match=re.escape("offer 1.5 GHz, 2.0 GHz and 2.4 GHz")):
        configuration(cpu_frequency="1.8 GHz")
    with pytest.raises(Unavailable, match="tuning sets the frequency too"):
        configuration(cpu_frequency="2.0 GHz", tuning="freq-performance")


# By level: the time, and the energy.
TRUTH = {"default": (1, 1), "2.4 GHz": (1, 1), "2.0 GHz": (1.03, 0.86), "1.5 GHz": (1.3, 0.9)}


def performed(run):
    time, used = (
        x * random.Random(f"{run['run']}{x}").gauss(1, 0.002) for x in TRUTH[run["factors"]["cpu_frequency"]]
    )
    time *= 100 * 0.9 ** (run["factors"].get("env.A") == "b")
    used *= 1.05 ** (run["factors"].get("env.A", "a") != "a")
    record = metered(Answering(a={"pm_counters": [500, 40_000 * used]}), time)
    return record | {"seconds": time, "shape": {"nodes": 2, "ranks": 2, "threads": 1, "cores_per_node": 1}}


def planned(tmp_path, on=None, **keys):
    study = {
        "name": "e",
        "seed": "1",
        "workloads": "cg",
        "factors": {"cpu_frequency": ["default", "all"]},
    } | keys
    (tmp_path / "study.yml").write_text(json.dumps(study))
    return write(design(tmp_path / "study.yml", on or site(), {}), tmp_path / "e")


def test_the_finding_weighs_energy_against_time_and_the_report_plots_them(tmp_path):
    _, campaign = planned(tmp_path, energy=True)
    run_blocks(campaign, performed)
    assert re.fullmatch(
        r"For cg, 2\.0 GHz uses 14% less energy for 3% more time, compared with default \(34,4\d\d against "
        r"(39,9|40,0)\d\d J\); its energy-delay is least with 2\.0 GHz, 11% lower\.",
        findings(campaign).sentences[0],
    )
    assert findings(campaign).advice == "By energy-delay, use cpu_frequency=2.0 GHz."
    verdicts = {(each.metric, each.level): each.verdict for each in compare(campaign)}
    assert [verdicts[name, "1.5 GHz"] for name in ("time", "energy", "energy_delay")] == [
        "worse",
        "better",
        "worse",
    ]
    report = Report(campaign)
    assert "energy, relative to default" in report.svg("cg: time and energy, by cpu_frequency")
    assert report.rows("Medians over runs")[1][2] == "whole nodes, by pm_counters"


def test_a_search_by_energy_finds_the_frugal_and_not_the_fast(tmp_path):
    factors = {"cpu_frequency": ["default", "2000 MHz", "1.5ghz"], "env.A": list("abcd")}
    _, campaign = planned(tmp_path, factors=factors, search={"metric": "energy"})
    while True:
        run_blocks(campaign, performed)
        if not add_wave(campaign)[0]:
            break
    assert outcome.outcomes(Campaign(campaign))[0].winner == {"cpu_frequency": "2.0 GHz", "env.A": "a"}


def test_plan_says_what_the_sites_meters_can_give(tmp_path):
    header, _ = planned(tmp_path, site(node={"meters": ["rapl"]}), energy=True, workloads=["cg", "stream"])
    assert header["workloads"]["cg"]["primary"] == ["time", "cpu_energy", "cpu_energy_delay"]
    assert "Only the CPUs' energy" in header["notes"][0] and "no energy for stream" in header["notes"][1]
    slow = site(node={"meters": []}, slurm={"energy": {"plugin": "ipmi", "period": 30}})
    (tmp_path / "slow").mkdir()
    assert "must last 10 min" in planned(tmp_path / "slow", slow, energy=True)[0]["notes"][0]
    with pytest.raises(InputError, match=r"study\.yml.*'2000' is no CPU frequency"):
        planned(tmp_path, factors={"cpu_frequency": [2000]})
