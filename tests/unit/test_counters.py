import json
import os
import shutil
import time

import pytest
from node_tree import CPU, PORT, RAPL, RAPL_RANGE, NodeTree

from shakedown.core.counters import COUNTERS, Sampler, flags, perf, total


class Node(NodeTree):
    def __init__(self, root):
        super().__init__(root)
        self.now = 0.0
        self.sampler = Sampler(root, lambda: self.now)

    def stop_after(self, seconds):
        self.now += seconds
        return self.sampler.stop()


@pytest.fixture
def node(tmp_path):
    return Node(tmp_path)


def test_changes_come_out_in_bytes_seconds_and_joules(node):
    node.netdevs(lo=0, eth0=1000, ib0=0)
    node.sampler.start()
    node.netdevs(lo=99, eth0=5000, ib0=64)
    node.write(f"{PORT}/counters", port_xmit_data=250)
    node.write(RAPL, energy_uj=2_000_000_000)
    node.cpus({0: 900, 1: 0})
    node.write("proc/net", snmp="Tcp: MaxConn RetransSegs\nTcp: -1 7")
    seen = node.stop_after(10)
    assert {name: (device["kind"], device["tx_bytes"]) for name, device in seen["devices"].items()} == {
        "eth0": ("ethernet", 4000),
        "ib0": ("ipoib", 64),
        "mlx5_0:1": ("infiniband", 1000),
    }
    expected = {"energy_joules": 2000, "power_watts": 200, "cpu_user_seconds": 9, "tcp_retransmits": 7}
    assert expected.items() <= seen["counters"].items()
    assert seen["counters"]["temperature_celsius"] == 61


def test_a_node_that_reports_nothing_has_no_zeros(tmp_path):
    sampler = Sampler(tmp_path)
    sampler.start()
    sampler.sample()
    seen = sampler.stop()
    assert seen["counters"] == seen["devices"] == {}
    assert {"energy_joules", "cpu_user_seconds", "cycles"} <= seen["unavailable"].keys()


def test_energy_survives_many_wraps_in_a_long_run(node):
    node.sampler.start()
    for step in range(1, 121):
        node.now += 30
        node.write(RAPL, energy_uj=step * 30 * 200_000_000 % RAPL_RANGE)
        node.sampler.sample()
    assert node.stop_after(0)["counters"]["energy_joules"] == pytest.approx(200 * 3600)


@pytest.mark.parametrize(
    ("seconds", "microjoules", "reason"),
    [(1795, 9 * 10**10, "wrapped unseen"), (10, 5, "reset"), (10, "", "root"), (10, 10**9, "does not move")],
)
def test_doubtful_energy_is_withheld_with_the_reason(node, seconds, microjoules, reason):
    node.write(RAPL, energy_uj=10**9)
    node.sampler.start()
    node.write(RAPL, energy_uj=microjoules)
    seen = node.stop_after(seconds)
    assert not {"energy_joules", "power_watts"} & seen["counters"].keys()
    assert reason in seen["unavailable"]["energy_joules"]


def test_energy_that_only_root_may_read_is_unavailable_to_a_user(node, monkeypatch):
    (node.root / RAPL / "energy_uj").chmod(0)
    node.root.chmod(0o755)
    monkeypatch.chdir(node.root)
    sampler, me = Sampler("."), os.geteuid()
    os.seteuid(me or 65534)
    try:
        sampler.start()
        seen = sampler.stop()
    finally:
        os.seteuid(me)
    assert "for root" in seen["unavailable"]["energy_joules"]
    assert "cpu_user_seconds" in seen["counters"]


def test_zones_inside_a_package_are_not_counted_twice(node):
    others = {"intel-rapl:0:0": "core", "intel-rapl-mmio:0": "package-0", "intel-rapl:1": "psys"}
    for directory, name in others.items():
        node.zone(directory, name)
    node.sampler.start()
    for directory in ["intel-rapl:0", *others]:
        node.write(f"sys/class/powercap/{directory}", energy_uj=10**6)
    assert node.stop_after(1)["counters"]["energy_joules"] == 1


def test_a_broken_adapter_hides_no_other(node):
    node.port("irdma0", "Ethernet")
    shutil.rmtree(node.root / "sys/class/infiniband/irdma0/ports/1/counters")
    node.port("mlx5_1", "Ethernet")
    node.write(f"{PORT}/counters", port_xmit_wait="N/A (no PMA)")
    node.sampler.start()
    seen = node.stop_after(1)
    assert seen["devices"]["mlx5_1:1"]["kind"] == "roce"
    assert "tx_wait_ticks" not in seen["devices"]["mlx5_0:1"]
    assert "irdma0:1" in seen["unavailable"].keys() - seen["devices"].keys()


def test_a_reset_is_caught_even_if_the_counter_then_passes_its_old_value(node):
    node.netdevs(eth0=1000, eth1=0)
    node.sampler.start()
    node.netdevs(eth0=10, eth1=0)
    node.sampler.sample()
    node.netdevs(eth0=9000, eth1=50)
    seen = node.stop_after(1)
    assert "tx_bytes" not in seen["devices"]["eth0"]
    assert seen["devices"]["eth1"]["tx_bytes"] == 50
    assert "reset" in seen["unavailable"]["ethernet_tx_bytes"]


def test_a_saturated_counter_is_not_read_as_no_errors(node):
    node.write(f"{PORT}/counters", symbol_error=65535, link_downed=254, port_xmit_data=2**32 - 1)
    node.sampler.start()
    node.write(f"{PORT}/counters", link_downed=255)
    seen = node.stop_after(1)
    assert not {"symbol_errors", "link_downs", "tx_bytes"} & seen["devices"]["mlx5_0:1"].keys()
    sentence = flags({"n1": seen}, {})["link-errors"]
    assert "link losses" in sentence
    assert "symbol" not in sentence


def test_a_bond_is_not_added_to_its_members(node):
    node.netdevs(eth0=0, bond0=0)
    node.write("sys/class/net/bond0", type=1, lower_eth0="")
    node.sampler.start()
    node.netdevs(eth0=100, bond0=100)
    assert node.stop_after(1)["counters"]["ethernet_tx_bytes"] == 100


def test_frequency_and_memory_are_those_of_the_running_ranks(node):
    node.sampler.start()
    assert "ended before" in node.stop_after(1)["unavailable"]["cpu_frequency_hertz"]
    node.sampler.start()
    node.cpus({0: 0, 1: 3000})
    node.write(f"{CPU}/cpu0/cpufreq", scaling_cur_freq=800000)
    node.sampler.sample()
    node.write(f"{CPU}/cpu1/cpufreq", scaling_cur_freq=800000)
    counters = node.stop_after(30)["counters"]
    assert (counters["cpu_frequency_hertz"], counters["memory_used_bytes"]) == (2.4e9, 1024000)


def test_work_outside_the_runs_cpus_errors_and_throttling_are_flagged(node):
    node.sampler.start()
    node.cpus({0: 1000, 1: 800})
    quiet = json.loads(json.dumps(node.stop_after(10)))
    assert flags({"n1": quiet}, {"n1": {0, 1}}) == flags({"n1": quiet}, {}) == {}
    assert "n1 spent 8.0 CPU-seconds" in flags({"n1": quiet}, {"n1": {0}})["busy-node"]
    node.sampler.start()
    node.write(f"{PORT}/counters", symbol_error=3)
    for cpu in (0, 1):
        node.write(f"{CPU}/cpu{cpu}/thermal_throttle", core_throttle_count=2)
    raised = flags({"n1": node.stop_after(10)}, {"n1": {0}})
    assert "n1 mlx5_0:1 (symbol errors: 3)" in raised["link-errors"]
    assert "events: 2" in raised["throttled"]


def test_totals_hold_only_what_every_node_has():
    a = {"energy_joules": 5, "interrupts": 1, "temperature_celsius": 50, "cpu_frequency_hertz": 2e9}
    b = {"interrupts": 2, "temperature_celsius": 70, "cpu_frequency_hertz": 3e9}
    expected = {"interrupts": 3, "temperature_celsius": 70, "cpu_frequency_hertz": 2.5e9}
    assert total({"a": {"counters": a}, "b": {"counters": b}}) == expected
    assert total({"a": {"counters": a}, "lost": {}}) == total({}) == {}


def test_this_machine_accounts_for_every_counter():
    sampler = Sampler()
    sampler.start()
    time.sleep(0.05)
    sampler.sample()
    seen = sampler.stop()
    assert seen["counters"]["context_switches"] > 0
    assert seen["counters"].keys() <= COUNTERS.keys() - seen["unavailable"].keys()
    assert "cycles" in seen["counters"].keys() | seen["unavailable"].keys()


def test_perf_events_count_the_time_that_passed():
    began = time.monotonic()
    events = perf.Events([min(os.sched_getaffinity(0))], {"nanoseconds": (1, 0)})
    if events.unavailable:
        pytest.skip(f"perf events: {events.unavailable['nanoseconds']}")
    time.sleep(0.05)
    assert 0.04 < events.close()["nanoseconds"] / 1e9 < 1.1 * (time.monotonic() - began)
