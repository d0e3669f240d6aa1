"""What other people's clusters have: Lmod, a login node for two clusters, and ports that differ."""

import json

import pytest
import shells
from bench.cluster import on_node, shell, wait_until
from guests import LARGE, ONE_MPI, PYTHON, as_root, assert_all_proved, claim
from mishaps import STEP

from shakedown.spec.site import Settings

pytestmark = pytest.mark.vm

MODULEFILES = "/etc/lmod/modules"
SOUTH = "/run/south/slurm.conf"
START_SOUTH = f"""
install -d -o slurm /run/south
cat > {SOUTH} << END
ClusterName=south
SlurmctldHost=head
SlurmctldPort=6917
SlurmUser=slurm
StateSaveLocation=/run/south
SlurmctldPidFile=/run/south/pid
SlurmctldLogFile=/run/south/log
MailProg=/bin/true
MessageTimeout=60
SelectType=select/cons_tres
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=head
NodeName=s1 NodeAddr=127.0.0.1 Port=6918 State=FUTURE
PartitionName=south Nodes=s1 Default=YES
END
sacctmgr --immediate add cluster south
SLURM_CONF={SOUTH} /usr/sbin/slurmctld
"""


def test_no_run_and_no_probe_depends_on_what_lmod_had_loaded(cluster):
    shells.install(MODULEFILES)
    try:
        shells.assert_the_same_from_each(cluster, PYTHON)
    finally:
        shells.remove(MODULEFILES)


@pytest.fixture
def in_the_south(cluster):
    """Runs a command in a shell whose own cluster is another one, which has no nodes."""
    as_root(START_SOUTH)

    def run(*command):
        return on_node("env", f"SLURM_CONF={SOUTH}", *command)

    try:
        wait_until(lambda: "south" in run("sinfo").stdout, "the second controller", pause=2)
        yield run
    finally:
        as_root("kill $(cat /run/south/pid); while [ -e /run/south/pid ]; do sleep 1; done; rm -r /run/south")
        as_root("sacctmgr --immediate delete cluster south")


def test_on_a_login_node_of_two_clusters_each_block_is_queued_once_on_the_right_one(cluster, in_the_south):
    study = {"name": "clusters", "workloads": "step.yml", "factors": {"nodes": 1, "param.x": 1}, "repeats": 2}
    usual = cluster.plan(study, {"step.yml": STEP})

    def ask(action, campaign):
        done = in_the_south(PYTHON, campaign / "runner.pyz", action, campaign)
        return done.stdout + done.stderr

    settings = Settings(directory=str(usual), slurm={"options": {"clusters": "lab"}}, mpi=ONE_MPI).as_dict()
    probe = in_the_south(
        "sh", "-c", 'printf %s "$0" | "$1" "$2/runner.pyz" probe', json.dumps(settings), PYTHON, usual
    )
    assert probe.returncode == 0, probe.stderr
    site = cluster.site | {"slurm": json.loads(shell("cat", usual / "probe.json"))["slurm"]}
    assert (site["slurm"]["cluster"], site["slurm"]["client_env"]["SLURM_CONF"]) == ("lab", SOUTH)
    remote = cluster.plan(study, {"step.yml": STEP}, site)

    occupier = shell(
        "sbatch", "--parsable", "-N2", "--exclusive", "-t60", "-o/dev/null", "--wrap=sleep 3000"
    ).strip()
    for campaign, where in ((remote, " on lab\n"), (usual, "\n")):
        said = ask("submit", campaign)
        assert said.startswith("Submitted 2 blocks") and said.endswith(where), said
        assert in_the_south("squeue", "--noheader").stdout == ""
        assert "Nothing to submit" in ask("submit", campaign) and "2 queued" in ask("status", campaign)
        assert "Cancelled job" in ask("cancel", campaign)
        assert shell("squeue", "--noheader", "--format=%i").split() == [occupier]
    shell("scancel", occupier)
    ask("submit", remote)
    assert [run["status"] for run in cluster.finish(remote).runs] == ["ok"] * 2


def test_each_rank_gets_the_port_on_its_own_socket_and_the_far_one_is_refuted(cluster):
    nearest = {"transport": "rc", "kind": "roce", "nearest": True}
    levels = {"nearest": nearest, "first": nearest | {"env": {"UCX_NET_DEVICES": "rxe0:1"}}}
    factors = {"interconnect": list(levels), "layout": ["socket-0", "socket-1"]}
    campaign = cluster.run(
        {"name": "nearest", "workloads": [LARGE], "interconnects": levels, "factors": factors}
    )
    runs = {(run["factors"]["interconnect"], run["factors"]["layout"]): run for run in campaign.runs}
    for socket in (0, 1):
        found = claim(runs["nearest", f"socket-{socket}"], "interconnect")
        assert found["verdict"] == "proved", found
        assert f"at NUMA distance 10; UCX reports rc_verbs/rxe{socket}:1;" in found["detail"]
    assert runs["first", "socket-1"]["status"] == "invalid"
    assert (
        "used rxe0:1, at NUMA distance 20 from CPU 4, and not rxe1:1" in runs["first", "socket-1"]["reason"]
    )


def test_a_node_whose_port_has_another_name_runs_on_that_one(cluster):
    as_root("rdma dev set rxe0 name rxe7", "n2")
    try:
        campaign = cluster.run({"name": "renamed", "workloads": [LARGE], "factors": {"interconnect": "roce"}})
    finally:
        as_root("rdma dev set rxe7 name rxe0", "n2")
    assert_all_proved(campaign)
    assert claim(campaign.runs[0], "interconnect")["detail"].endswith("rxe0:1 is rxe7:1 on n2")
