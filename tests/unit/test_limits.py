"""Accounting's limits, from what sacctmgr and sbatch printed on the lab's virtual machines and at other sites."""

import pytest
import recorded

from shakedown.core import slurm, slurm_queue
from shakedown.core.errors import InputError
from shakedown.node.probe import cluster, limits
from shakedown.spec.site import SlurmSettings


@pytest.fixture(scope="module")
def said():
    return recorded.read("tools")


def limited(said, qos="", of_partition=None, table=None, count=2, **association):
    (partition,) = slurm.parse_entities(said["partitions"], "PartitionName")
    nodes = slurm.parse_entities(said["nodes"], "NodeName")[:1] * count
    partition |= {"QoS": of_partition} if of_partition else {}
    own = [row | association for row in limits.parse_table(said["associations"])]
    policy = limits.choose(limits.parse_table(table or said["qos"]), own, "benchmarks", partition, qos)
    described = cluster.describe_slurm(
        SlurmSettings().model_dump(), slurm.parse_config(said["config"]), partition, nodes
    )
    found = limits.apply(policy, described, count, nodes[:1])
    return found["max_minutes"], found["nodes"], found["max_submit"], found["limited_by"].get("minutes")


def test_the_users_usual_qos_limits_jobs_unless_another_is_asked_for(said):
    assert limited(said, count=9) == (120, 2, 40, "the QOS normal")
    assert limited(said, "Debug") == (10, 1, 2, "the QOS debug")
    with pytest.raises(InputError, match="no qos 'debag'; did you mean 'debug'"):
        limited(said, "debag")


def test_the_partitions_qos_comes_first_and_the_association_last(said):
    assert limited(said, "debug", of_partition="normal") == (120, 2, 40, "the QOS normal")
    over = said["qos"].replace("DenyOnLimit", "OverPartQOS")
    assert limited(said, "debug", "normal", over) == (10, 1, 2, "the QOS debug")
    assert limited(said, MaxWall="00:05:00")[0] == 120
    no_wall = said["qos"].replace("02:00:00", "")
    assert limited(said, table=no_wall, MaxWall="00:05:00")[::3] == (5, "the account benchmarks")
    assert limited(said, table=no_wall)[::3] == (720, None)


def test_only_a_flag_lets_a_qos_outlast_the_partition(said):
    longer = said["qos"].replace("00:10:00", "2-00:00:00")
    assert limited(said, "debug", table=longer)[::3] == (720, None)
    assert limited(said, "debug", table=longer.replace("DenyOnLimit", "PartitionTimeLimit"))[0] == 2880


def test_a_limit_below_one_whole_node_is_refused(said):
    with pytest.raises(InputError, match="the QOS debug allows no job on a whole node"):
        limited(said, "debug", table=said["qos"].replace("node=1", "cpu=4"))


@pytest.mark.parametrize(
    ("file", "qos", "nodes"),
    [
        ("qos-parsable2", "normal1", 5000),
        ("qos-parsable2", "normal3", 512 // 8),
        ("qos-parsable2", "normal5", 16384 // 8),
        ("qos-parsable-trailing-bar", "rebug-accounta", 5000),
    ],
)
def test_other_sites_limits_on_cpus_count_in_whole_nodes(said, samples, file, qos, nodes):
    table = (samples / f"more-outputs/tools/sacctmgr/{file}.txt").read_text()
    assert limited(said, qos, table=table, count=5000)[1] == nodes


def test_only_a_limit_on_queued_jobs_is_a_full_queue():
    refusals = recorded.read("refusals")
    assert {name: slurm_queue.is_full(text) for name, text in refusals.items()} == {
        "time": False,
        "nodes": False,
        "submit": True,
    }


@pytest.mark.parametrize(
    ("reason", "never"),
    [
        *(
            (name, True)
            for name in ("QOSMaxWallDurationPerJobLimit", "AssocMaxNodePerJobLimit", "PartitionTimeLimit")
        ),
        *(
            (name, False)
            for name in ("QOSMaxJobsPerUserLimit", "QOSGrpNodeLimit", "JobArrayTaskLimit", "Priority")
        ),
    ],
)
def test_a_job_that_waits_its_turn_is_told_from_one_that_never_starts(reason, never):
    assert slurm_queue.Job("1", "PENDING", reason).will_never_start == never
