"""A counter is one entry in one table. Made-up ones go from /proc to the record, the report and the exporter."""

import time

import pytest
from monitoring_rig import Job
from node_tree import NodeTree
from report_campaigns import repeated, seconds
from report_reader import Report
from synthetic import write_runs

from shakedown.core.counters import COUNTERS, Counter, Sampler, kernel, relay
from shakedown.core.counters.model import Column, Gauge, Rising
from shakedown.core.run.assessment import total_counters
from shakedown.node.exporter.series import Results
from shakedown.node.exporter.watch import Limits, Watcher

MADE_UP = (
    Counter(
        "compaction_stalls",
        "Allocations that waited for compaction",
        "",
        Rising(kernel.vmstat("compact_stall"), live="node_vmstat_compact_stall"),
        column=Column("compaction stalls", 1),
        by_configuration=True,
    ),
    Counter("dirty_bytes", "Most dirty memory seen", "B", Gauge(kernel.meminfo("Dirty")), over_nodes="max"),
    Counter(
        "udp_overruns",
        "UDP overruns",
        "",
        Rising(kernel.protocol("snmp", "Udp", "RcvbufErrors")),
        scope="network",
    ),
)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    for counter in MADE_UP:
        monkeypatch.setitem(COUNTERS, counter.name, counter)


def counted(directory, stalls, dirty_kb=0):
    """One node's counters over a run in which the stalls go from 100 to `stalls`."""
    tree, sampler = NodeTree(directory), Sampler(directory)
    tree.write("proc", vmstat="compact_stall 100")
    tree.write("proc/net", snmp="Udp: RcvbufErrors\nUdp: 0")
    sampler.start()
    tree.write("proc", vmstat=f"compact_stall {stalls}", meminfo=f"Dirty: {dirty_kb} kB")
    tree.write("proc/net", snmp="Udp: RcvbufErrors\nUdp: 3")
    sampler.sample()
    tree.write("proc", meminfo="Dirty: 999 kB")  # The ranks have ended, so this must not count.
    return sampler.stop()


@pytest.fixture
def totals(tmp_path):
    """What a run's record holds of two nodes."""
    first, second = counted(tmp_path / "n1", 107, dirty_kb=8), counted(tmp_path / "n2", 130, dirty_kb=2)
    return total_counters({"n1": {**first, "boot_id": "a"}, "n2": {**second, "boot_id": "b"}})


def test_the_record_combines_nodes_as_each_counter_says(totals):
    assert [totals[counter.name] for counter in MADE_UP] == [37, 8192, 6]


def test_nodes_on_one_kernel_count_its_counters_once_and_their_networks_each(tmp_path):
    node = {**counted(tmp_path, 107), "boot_id": "a"}
    totals = total_counters({"n1": node, "n2": node})
    assert (totals["compaction_stalls"], totals["udp_overruns"]) == (7, 6)


def test_the_rules_for_withholding_apply(tmp_path):
    node = counted(tmp_path, stalls=5)
    assert "compaction_stalls" not in node["counters"]
    assert "reset" in node["unavailable"]["compaction_stalls"]


def test_the_report_shows_them(totals, tmp_path):
    runs = [{"factors": {"mpi": "a"}, "measurements": [seconds(1)], "counters": totals}]
    report = Report(write_runs(tmp_path / "campaign", repeated(runs)))
    headings, row = report.rows("app")
    assert row[headings.index("compaction stalls")] == "37"
    assert ["Most dirty memory seen", "8 KiB"] in report.opened(report.runs()[0])["Counters"]["rows"]


def test_the_exporter_serves_them(totals, tmp_path):
    job, watcher = Job(tmp_path / "campaigns/c"), Watcher(tmp_path / "campaigns", Limits())
    job.start("r1")
    relay.publish(job.path, {"n1": relay.snapshot(tmp_path / "n1")})
    job.finish(counters=totals)
    watcher.refresh(time.time())
    page = Results(watcher, is_relayed=True).render(time.time()).decode()
    assert 'shakedown_run_counter{campaign="c",run="r1",counter="dirty_bytes",unit="B"} 8192.0' in page
    assert 'config="default",counter="compaction_stalls"} 37.0' in page
    assert 'node_vmstat_compact_stall{node="n1",instance="n1"} 107.0' in page
