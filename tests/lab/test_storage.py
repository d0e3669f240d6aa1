"""The storage benchmark through Slurm and the container, on the host's disk and in the nodes' memory."""

import pytest
from bench.cluster import kill_everything, on_node, shell, wait_until

from shakedown.core.levels.filesystem import PREFIX


@pytest.fixture(scope="module")
def study(deployed):
    home = deployed.directory
    kind = shell("findmnt", "--noheadings", "--output=FSTYPE", "--target", home, node="n1").split()[-1]
    named = {
        "disk": {"directory": str(home), "type": kind},
        "memory": {"directory": "/dev/shm", "type": "tmpfs"},
    }
    return {"name": "storage", "filesystems": named, "size": "smoke", "repeats": 1}


def left(node, directory):
    return [name for name in shell("ls", "-A", directory, node=node).splitlines() if name.startswith(PREFIX)]


def test_each_file_system_is_proved_and_a_read_from_the_cache_is_refuted(deployed, study):
    factors = {"filesystem": "all", "param.evict": ["true", "false"]}
    runs = deployed.run(study | {"workloads": "storage-stream", "factors": factors}).runs
    doubts = {
        tuple(run["factors"].values()): [c["claim"] for c in run["proof"] if c["verdict"] == "refuted"]
        for run in runs
    }
    assert doubts == {
        ("disk", "true"): [],
        ("disk", "false"): ["uncached"],
        ("memory", "true"): [],
        ("memory", "false"): [],
    }
    assert sum(run["status"] == "ok" for run in runs) == 3
    assert not left("n1", deployed.directory) + left("n2", "/dev/shm")


@pytest.mark.extended
def test_what_a_job_left_that_was_killed_outright_goes_with_the_next_run(deployed, study):
    slow = {"name": "storage-stream", "parameters": {"transfer": 1, "seconds": 100, "mb_per_node": 256}}
    (job,) = deployed.submit(deployed.plan(study | {"workloads": slow, "factors": {"filesystem": "memory"}}))
    wait_until(lambda: on_node("sh", "-c", f"ls /dev/shm/{PREFIX}*/*/data.*", node="n2").stdout, "its files")
    kill_everything(shell("squeue", "--noheader", "--format=%A", "--jobs", job).strip())
    wait_until(lambda: not shell("squeue", "--noheader"), "the job to end")
    assert left("n2", "/dev/shm")
    after = deployed.run(
        study | {"name": "after", "workloads": "storage-metadata", "factors": {"filesystem": "memory"}}
    )
    assert [run["status"] for run in after.runs] == ["ok"]
    assert not left("n1", "/dev/shm") + left("n2", "/dev/shm")
