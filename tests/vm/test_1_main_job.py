"""ansible-playbook, plain sbatch, Prometheus and a report; and what the probe made of a real kernel."""

import os

import pytest
import recorded
from bench.cluster import on_node, prometheus, shell, wait_until
from guests import NODES, PYTHON, as_root, assert_all_proved, claim, inspect

from shakedown.lab import control, layout

pytestmark = pytest.mark.vm

TOOLS = {
    "config": "scontrol show config",
    "partitions": "scontrol show partitions",
    "nodes": "scontrol show nodes",
    "qos": "sacctmgr --parsable2 show qos",
    "associations": "sacctmgr --parsable2 show associations user=bench "
    "format=Account,Partition,QOS,DefaultQOS,MaxWall,MaxTRES,MaxSubmit,GrpTRES,GrpSubmit",
    "addresses": "srun --nodelist=n1 ip -json address",
    "ucx_info": "srun --nodelist=n1 ucx_info -d",
    "step": "srun --nodes=2 --exclusive sh -c '[ $SLURM_NODEID = 0 ] || env | grep ^SLURM_'",
    "step-thread-spec": "srun --nodes=2 --thread-spec=1 sh -c '[ $SLURM_NODEID = 0 ] || env | grep ^SLURM_'",
}


def test_the_guests_are_like_a_users_cluster(cluster):
    site, said = cluster.site, {name: shell("sh", "-c", command) for name, command in TOOLS.items()}
    recorded.keep("tools", said)
    recorded.keep("site", site)
    recorded.keep("tree-n1", inspect("tree", "n1"))
    assert site["node"]["cores"] == [["0-1", "2-3"], ["4-5", "6-7"]]
    assert [domain["cpus"] for domain in site["node"]["numa"]] == ["0-3", "4-7"]
    assert {d["name"]: d["under"] for d in site["devices"] if d["kind"] == "roce"} == {
        "rxe0:1": ["eth1"],
        "rxe1:1": ["eth2"],
    }
    assert {name: (mpi["model"], mpi["version"][:3]) for name, mpi in site["mpi"].items()} == {
        "debian": ("hybrid", "4.1"),
        "module": ("bind", "5.0"),
    }
    assert (site["container"]["mode"], site["python"]) == ("sif", PYTHON)
    assert shell(PYTHON, "--version").startswith("Python 3.9.")
    assert "proctrack/cgroup" in said["config"] and "accounting_storage/slurmdbd" in said["config"]
    assert shell("stat", "-fc", "%T", "/sys/fs/cgroup", node="n1").strip() == "cgroup2fs"
    assert "Permission denied" in on_node("ls", layout.VM_SHARED, node="n1", user="root").stderr
    assert on_node("sudo", "-n", "true").returncode


def test_nothing_leaves_the_guests(cluster):
    assert [as_root("ip route show default", node) for node in ("head", *NODES)] == [""] * 3
    with open(f"/proc/{control.supervisor_pid()}/net/dev") as devices:
        names = {line.partition(":")[0].strip() for line in devices if ":" in line}
    assert "lo" in names and not any(name.startswith(("eth", "tap", "veth")) for name in names)
    assert os.readlink(f"/proc/{control.supervisor_pid()}/ns/net") != os.readlink("/proc/self/ns/net")


def test_tcp_against_roce_and_default_against_quiet_is_proved_scraped_and_reported(cluster, demo):
    printed, report = demo
    (path,) = shell("sh", "-c", f"ls -d {cluster.directory}/campaigns/demo-vm-*").split()
    campaign = cluster.finish(path)
    assert_all_proved(campaign)
    assert len(campaign.runs) == 8
    for run in campaign.runs:
        lane = {"tcp": "tcp/eth1", "roce": "rc_verbs/rxe0:1"}[run["factors"]["interconnect"]]
        assert lane in claim(run, "interconnect")["detail"]
        assert ("kernel.watchdog=0" in claim(run, "tuning")["detail"]) == (
            run["factors"]["tuning"] == "quiet"
        )
        assert "timings tell nothing" in run["flags"]["lab"]
    results = f'shakedown_run_info{{campaign="{campaign.header["id"]}"}}'
    wait_until(lambda: len(prometheus(results)) == 8, "the results to be scraped", pause=3)
    sent = prometheus('node_network_transmit_bytes_total{device="eth1"} > 1e6')
    assert {each["metric"]["node"] for each in sent} == set(NODES)
    claims = sum(len(run["proof"]) for run in campaign.runs)
    assert f"{claims} of {claims} claims were proved, in 8 runs." in printed
    assert "Measured in the lab" in report.read_text()
