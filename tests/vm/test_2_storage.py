"""NFS against a node's own disk and its memory."""

import subprocess

import pytest
from bench.cluster import on_node, shell, wait_until
from guests import NODES, claim, wait_for_jobs

from shakedown.core.levels.filesystem import PREFIX
from shakedown.lab import control, layout

pytestmark = pytest.mark.vm

NFS = layout.VM_SHARED / "storage"
FILESYSTEMS = {
    "nfs": {"directory": str(NFS), "type": "nfs", "mount": "/home"},
    "disk": {"directory": "/var/tmp", "type": "ext4"},
    "memory": {"directory": "/dev/shm", "type": "tmpfs"},
}
STUDY = {"filesystems": FILESYSTEMS, "size": "smoke", "factors": {"nodes": 2, "ranks_per_node": 1}}


def on(name, filesystem, label=None, **parameters):
    return {
        "name": name,
        "as": label or name,
        "factors": {"filesystem": filesystem},
        "parameters": parameters,
    }


def left():
    places = [each["directory"] for each in FILESYSTEMS.values()]
    return [
        on_node("find", *places, "-maxdepth", 1, "-name", f"{PREFIX}*", node=node).stdout for node in NODES
    ]


@pytest.fixture(autouse=True)
def directory(cluster):
    shell("mkdir", "-p", NFS)


def test_each_is_proved_and_a_cache_or_a_wrong_label_is_refuted(cluster):
    workloads = [
        on("storage-stream", list(FILESYSTEMS)),
        on("storage-records", "nfs", mb_per_node=2),
        on("storage-metadata", "nfs"),
        on("storage-stream", "disk", "cached", evict=False),
        on("storage-stream", "mislabelled", "mislabelled"),
    ]
    named = FILESYSTEMS | {"mislabelled": {"directory": "/var/tmp", "type": "nfs"}}
    campaign = cluster.run({**STUDY, "name": "storage", "workloads": workloads, "filesystems": named})
    runs = {(run["workload"], run["factors"]["filesystem"]): run for run in campaign.runs}
    assert "% of what was read lay in the page cache" in runs["cached", "disk"]["reason"]
    assert "/var/tmp is on ext4 (/), not on nfs" in runs["mislabelled", "mislabelled"]["reason"]
    assert {runs.pop(key)["status"] for key in (("cached", "disk"), ("mislabelled",) * 2)} == {"invalid"}
    assert len(runs) == 5
    for (workload, _), run in runs.items():
        assert run["status"] == "ok", run["reason"] + campaign.output(run)
        names = "filesystem", "synced", *["uncached"] * (workload != "storage-metadata")
        assert {claim(run, name)["verdict"] for name in names} == {"proved"}
    assert claim(runs["storage-stream", "nfs"], "filesystem")["detail"] == "head:/home on /home (nfs4)"
    assert (
        claim(runs["storage-stream", "nfs"], "uncached")["detail"] == "each rank read what another node wrote"
    )
    assert left() == ["", ""]


def test_a_byte_that_is_flipped_on_the_server_fails_the_run(cluster):
    """The head changes the first byte of a rank's file, while the ranks are still writing."""
    flip = f"""
    until file=$(ls {NFS}/{PREFIX}*/*/data.1 2> /dev/null) && [ -s "$file" ]; do sleep 0.2; done
    printf '\\\\%o' $(( $(od -An -N1 -tu1 "$file") ^ 1 )) | xargs -0 printf | dd of="$file" conv=notrunc status=none
    """
    slow = on("storage-stream", "nfs", direct=True, transfer=4096, seconds=8, mb_per_node=512)
    with subprocess.Popen(control.ssh_command("head", ["timeout", "600", "sh", "-c", flip])):
        (run,) = cluster.run({**STUDY, "name": "flipped", "workloads": [slow]}).runs
    assert run["status"] == "failed" and "wrong answer: 1 of " in run["reason"], run["reason"]


@pytest.mark.parametrize("filesystem", ["nfs", "disk"])
def test_scancel_leaves_no_file(cluster, filesystem):
    slow = on("storage-stream", filesystem, transfer=16, seconds=600, mb_per_node=256)
    (job,) = cluster.submit(cluster.plan({**STUDY, "name": "cancelled", "workloads": [slow], "timeout": 900}))
    files = f"ls {FILESYSTEMS[filesystem]['directory']}/{PREFIX}*/*/data.1"
    wait_until(lambda: on_node("sh", "-c", files, node="n2").stdout, "its files", 600, pause=2)
    shell("scancel", job)
    wait_for_jobs()
    assert left() == ["", ""]
