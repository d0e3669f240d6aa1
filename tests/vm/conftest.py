"""These tests resume the guests afresh, deploy to them as the inventory says, and stop them. Files run in order.

With SHAKEDOWN_KEEP_LAB=1 they use guests and a deployment that are there, and leave them.
"""

import json
import os

import pytest
from bench.cluster import on_node
from guests import NODES, Cluster, inspect, wait_for_jobs

from shakedown.lab import control, layout
from shakedown.lab.vm import guests

KEEP = bool(os.environ.get("SHAKEDOWN_KEEP_LAB"))
# With `smt`, and `tuned`, which takes a minute to switch, these are all the knobs that the guests have.
# They have no frequency control and no idle states, and virtio no coalescing.
EVERYTHING = {
    "thp": "madvise",
    "thp_defrag": "defer",
    "numa_balancing": 0,
    "zone_reclaim": 1,
    "sysctl.kernel.watchdog": 0,
    "sysctl.vm.dirty_bytes": 100_000_000,
    "mtu.eth2": 2200,
    "irq_affinity": "0-1",
    "drop_caches": "on",
    "huge_pages": 64,
}
PROFILES = [
    *("throughput", "low-latency", "quiet", "powersave"),
    {"everything": {"settings": EVERYTHING}, "no-smt": {"settings": {"smt": "off"}}},
    {"by-tuned": {"settings": {"tuned": "latency-performance", "mtu.eth2": 2200}}},
]


@pytest.fixture(scope="session")
def as_found():
    """Each guest's files and services, before anything is deployed."""
    if os.geteuid():
        pytest.fail("the lab needs root; run these tests with `make test-vm`", pytrace=False)
    if not KEEP:
        control.down()
    guests.up(print)
    kept = layout.CONFIG / "as-found.json"  # It lasts as long as the guests do.
    if not kept.exists():
        kept.write_text(json.dumps({node: inspect("files", node) for node in ("head", *NODES)}))
    yield json.loads(kept.read_text())
    if not KEEP:
        control.down()


@pytest.fixture(scope="session")
def cluster(as_found):
    """The whole of site.yml."""
    found = Cluster("tests", shakedown_tuning_profiles=PROFILES)
    if not KEEP or on_node("test", "-e", found.directory / "site.json").returncode:
        found.wipe()
        found.deploy("site")
    return found


@pytest.fixture(autouse=True)
def no_job_is_left():
    yield
    if control.state():
        on_node("scancel", "--me")
        wait_for_jobs(600)
