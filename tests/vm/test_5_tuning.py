"""Root's host-wide profiles, and a node's whole state after every way that a job can end."""

import json

import pytest
import recorded
from bench.cluster import kill_everything, on_node, shell, wait_until
from guests import (
    NODES,
    TINY_CG,
    TUNE,
    as_root,
    assert_all_proved,
    booting,
    claim,
    differences,
    hang_up,
    inspect,
    wait_for_idle,
    wait_for_jobs,
)

from shakedown.lab.vm import guests

pytestmark = pytest.mark.vm

THP = "/sys/kernel/mm/transparent_hugepage"
# Some of what each profile must do, as the kernel's own files show it.
EFFECTS = {
    "throughput": {"/proc/sys/vm/zone_reclaim_mode": "1", "/proc/sys/kernel/numa_balancing": "0"},
    "quiet": {
        f"{THP}/enabled": "always madvise [never]",
        "/proc/sys/kernel/watchdog": "0",
        "/proc/sys/vm/stat_interval": "120",
        "/proc/sys/vm/compaction_proactiveness": "0",
    },
    "everything": {
        f"{THP}/enabled": "always [madvise] never",
        f"{THP}/defrag": "always [defer] defer+madvise madvise never",
        "/proc/sys/vm/dirty_bytes": "100000000",
        "/proc/sys/vm/nr_hugepages": "64",
        "/sys/class/net/eth2/mtu": "2200",
    },
    "by-tuned": {"/etc/tuned/active_profile": "latency-performance", "/proc/sys/vm/swappiness": "10"},
    "no-smt": {"/sys/devices/system/cpu/online": "0,2,4,6"},
}


def settings(node):
    """irqbalance moves interrupts as it likes, so they are compared where it is stopped."""
    found = inspect("settings", node)
    return {k: v for k, v in found.items() if "irqbalance.service" not in found or "/irq/" not in k}


@pytest.fixture(scope="module")
def usual(cluster):
    as_root("systemctl stop irqbalance", "n2")
    yield {node: settings(node) for node in NODES}
    as_root("systemctl start irqbalance", "n2")


def assert_restored(usual):
    wait_for_jobs(600)
    wait_for_idle()
    assert {node: differences(usual[node], settings(node)) for node in NODES} == {"n1": {}, "n2": {}}


def test_profiles_that_need_hardware_that_the_guests_lack_are_skipped_with_the_reason(cluster):
    offered = cluster.site["privileged"]
    assert {name for name, reason in offered["profiles"].items() if not reason} == set(EFFECTS)
    assert "no idle states" in offered["profiles"]["low-latency"]
    assert "no scaling_governor" in offered["profiles"]["powersave"]


@pytest.mark.parametrize("profile", EFFECTS)
def test_a_profile_holds_in_the_kernel_and_the_epilog_restores_all(usual, profile):
    """Reading every sysctl meanwhile, as this does, is what upsets the watchdog's."""
    hold = f"srun sudo -n {TUNE} apply {profile} && touch tuned && sleep 600"
    shell("rm", "-f", "tuned")
    job = shell(
        "sbatch", "--parsable", "--nodes=2", "--exclusive", "--output=tuning.out", "--wrap", hold
    ).strip()
    shell("timeout", 300, "sh", "-c", 'while [ ! -e tuned -a -n "$(squeue --noheader)" ]; do sleep 2; done')
    assert [json.loads(line)["ok"] for line in shell("cat", "tuning.out").splitlines()[:2]] == [True, True]
    for node in NODES:
        found = inspect("settings", node)
        assert {name: found[name].strip() for name in EFFECTS[profile]} == EFFECTS[profile]
        if cpus := {"quiet": "0\n", "everything": "0-1\n"}.get(profile):
            assert "irqbalance.service" not in found
            assert sum(value == cpus for name, value in found.items() if "/irq/" in name) >= 6
    shell("scancel", job)
    assert_restored(usual)


def test_each_profile_is_proved_in_a_run_and_smt_off_skips_the_layouts_that_need_it(cluster, usual):
    factors = {"tuning": ["throughput", "everything", "no-smt"], "nodes": 1, "layout": "mpi"}
    with_threads = TINY_CG | {"as": "with-threads", "factors": {"tuning": "no-smt", "layout": "mpi-smt"}}
    campaign = cluster.run({"name": "profiles", "workloads": [TINY_CG, with_threads], "factors": factors})
    assert_all_proved(campaign)
    assert len(campaign.runs) == 3
    assert [skip["reason"] for skip in campaign.header["skipped"]] == [
        "the layout uses hardware threads, and 'no-smt' turns them off"
    ]
    assert_restored(usual)


ENDINGS = {
    "failure": (None, "FAILED"),
    "time-out": (lambda job: as_root(f"scontrol update JobId={job} EndTime=now+2"), "TIMEOUT"),
    "scancel": (lambda job: shell("scancel", job), "CANCELLED"),
    "sigkill": (kill_everything, "FAILED"),
}


def start_tuned_run(cluster, script, profile="everything"):
    workload = {
        "name": "hold",
        "command": ["sh", "-c", script],
        "metrics": {"time": {"unit": "s", "better": "lower", "pattern": r"took (\d+)"}},
        "mpi": False,
        "runs_in": "host",
        "ranks": {"per_node": 1},
    }
    study = {
        "name": "ending",
        "workloads": "w.yml",
        "factors": {"tuning": profile, "nodes": 2},
        "timeout": 900,
    }
    (job,) = cluster.submit(cluster.plan(study, {"w.yml": workload}), "--no-requeue")
    if "sleep" in script:
        wait_until(lambda: on_node("pgrep", "-fx", "sleep 900", node="n2").stdout, "the run", 400, pause=3)
        assert [shell("cat", "/sys/class/net/eth2/mtu", node=node) for node in NODES] == ["2200\n"] * 2
    return job


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_whole_state_is_restored_however_a_tuned_run_ends(cluster, usual, ending):
    interrupt, state = ENDINGS[ending]
    job = start_tuned_run(cluster, "sleep 900" if interrupt else "exit 3")
    if interrupt:
        interrupt(job)
    assert_restored(usual)
    assert f"JobState={state} " in shell("scontrol", "show", "job", job)


def test_the_whole_state_is_restored_after_a_power_cut(cluster, usual):
    """tuned's profile is the one setting that outlives a boot."""
    job = start_tuned_run(cluster, "sleep 900", "by-tuned")
    with booting("n1"):
        guests.cut_power("n1")
    assert differences(usual["n1"], settings("n1")) == {}
    shell("scancel", job)  # Slurm doesn't miss so young a job when its node comes back, so no epilog has run.
    assert_restored(usual)


def test_tickless_by_a_reboot_and_back(cluster):
    tunings = {"stock": {"feature": "stock"}}
    factors = {"tuning": ["stock", "tickless"], "layout": ["mpi", "unbound"], "nodes": 1}
    study = {"name": "boot", "workloads": [TINY_CG], "tunings": tunings, "factors": factors, "nodelist": "n2"}
    path = cluster.plan(study)
    header = cluster.fetch(path).header
    (skip,) = header["skipped"]
    assert skip["factors"] | {"tuning": "tickless", "layout": "unbound"} == skip["factors"]
    stock, tickless = (path / array["file"] for array in header["arrays"])
    shell("sbatch", tickless)
    wait_for_jobs(1200)
    hang_up("n2")
    assert shell("cat", "/sys/devices/system/cpu/nohz_full", node="n2") == "1-7\n"

    # Planned for the node as it was probed, so only the proof can tell.
    unbound = {"name": "isolated", "workloads": [TINY_CG], "factors": {"layout": "unbound", "nodes": 1}}
    (run,) = cluster.run(unbound | {"nodelist": "n2"}).runs
    assert run["status"] == "invalid" and "all ran on CPU" in run["reason"]
    recorded.keep("tree-tickless", inspect("tree", "n2"))

    shell("sbatch", stock)
    campaign = cluster.finish(path)
    hang_up("n2")
    assert_all_proved(campaign)
    assert {claim(run, "tuning")["detail"] for run in campaign.runs} == {
        "booted with nohz_full; booted with isolcpus",
        "booted without isolcpus; booted without nohz_full",
    }
