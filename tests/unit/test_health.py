"""Reading a node's health: from trees laid out as the kernel does it, and from this machine."""

import os
import subprocess

import pytest
from machines import Machine

from shakedown.node.runner import health

DEVINFO = """hca_id:\tmlx5_0
\ttransport:\t\t\tInfiniBand (0)
\tphys_port_cnt:\t\t\t2
\t\tport:\t1
\t\t\tstate:\t\t\tPORT_ACTIVE (4)
\t\t\tmax_mtu:\t\t4096 (5)
\t\t\tactive_mtu:\t\t2048 (4)
\t\t\tport_lid:\t\t7
\t\tport:\t2
\t\t\tactive_mtu:\t\t4096 (5)
"""


def test_a_node_tells_its_domains_ports_errors_and_mounts(tmp_path, monkeypatch):
    monkeypatch.setattr(health, "IDLE_SECONDS", 0.01)
    machine = Machine(tmp_path)
    machine.regular(sockets=2, cores=4, threads=2)
    machine.domain(0, "0-3,8-11", 64_000)
    machine.domain(1, "4-7,12-15", 48_000)
    machine.write("sys/devices/system/memory", block_size_bytes="80000000")
    for block, state in enumerate(("online", "offline", "offline")):
        machine.write(f"sys/devices/system/memory/memory{block}", state=state)
    for controller in (0, 1):
        machine.write(f"sys/devices/system/edac/mc/mc{controller}", ce_count=3, ue_count=controller)
    machine.port("mlx5_0")
    machine.port("mlx5_1", state="DOWN", link="Polling")
    machine.write("sys/class/infiniband/mlx5_0/ports/1/counters", link_downed=2)
    speeds = {"current_link_speed": "8.0 GT/s PCIe", "max_link_speed": "16.0 GT/s PCIe"}
    machine.write("sys/class/infiniband/mlx5_0/device", current_link_width=8, max_link_width=16, **speeds)
    machine.interface("eth0", speed=25000, mtu=9000, carrier_down_count=1)
    machine.write("sys/class/net/eth0/device", current_link_width=0, current_link_speed="Unknown")
    (tmp_path / "my data").mkdir()
    mounts = ["proc /proc proc rw 0 0", r"fs:/d /my\040data nfs4 ro,hard 0 0", "fs:/g /gone lustre rw 0 0"]
    machine.write("proc/self", mounts="\n".join(mounts))

    told = health.examine(tmp_path)
    assert told["numa"] == [{"cores": 4, "threads": 8, "memory_mb": mb} for mb in (64_000, 48_000)]
    assert (told["offline_memory_mb"], told["counts"]) == (4096, {"corrected": 6, "uncorrected": 1})
    fast, down, ethernet = (told["ports"][name] for name in ("mlx5_0:1", "mlx5_1:1", "eth0"))
    assert fast["pcie"] == {"width": 8, "speed": 8, "most_width": 16, "most_speed": 16}
    assert (fast["flaps"], fast["firmware"], down["trouble"]) == (2, "20.32.1010", "is down (polling)")
    assert (ethernet["gbit_s"], ethernet["mtu"], ethernet["flaps"], ethernet["pcie"]) == (25, 9000, 1, None)
    assert (told["mounts"], told["stuck_mounts"]) == ({"/my data": "ro", "/gone": "rw"}, ["/gone"])
    assert health.rdma_mtus(DEVINFO) == {"mlx5_0:1": 2048, "mlx5_0:2": 4096}


def test_a_busy_process_is_seen_whatever_its_name(tmp_path, monkeypatch):
    machine = Machine(tmp_path)
    machine.regular(sockets=1, cores=1, threads=1)
    line = "77 (a) b) R 1 77 77 0 -1 0 0 0 0 0 {} 0 0 0 20 0 1 0 5 0 0"
    machine.write("proc/77", stat=line.format(100))
    monkeypatch.setattr(health.time, "sleep", lambda _: machine.write("proc/77", stat=line.format(150)))
    assert [(each["pid"], each["name"]) for each in health.examine(tmp_path)["processes"]] == [(77, "a) b")]


@pytest.mark.parametrize("code", [0, 1])
def test_the_sites_nhc_is_run_so_that_it_can_drain_nothing(tmp_path, monkeypatch, code):
    said = "echo 'ERROR:  nhc:  Health check failed:  check_hw_ib:  No IB port is ACTIVE'"
    (tmp_path / "nhc").write_text(f'#!/bin/sh\necho "$@" > "$0.given"\n{said}\nexit {code}\n')
    subprocess.run(["chmod", "+x", tmp_path / "nhc"], check=True)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    assert health.nhc() == {"passed": not code, "said": "check_hw_ib: No IB port is ACTIVE" if code else ""}
    assert {"MARK_OFFLINE=0", "OFFLINE_NODE=true"} < set((tmp_path / "nhc.given").read_text().split())
