"""The lab's isolation, and that it leaves nothing behind. The tests that stop it run after all others."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from bench.cluster import on_node, shell, wait_until

from shakedown.lab import control, layout

NAMESPACES = ("uts", "net", "ipc", "pid", "mnt")
SETTINGS = ("net/ipv4/ip_forward", "kernel/hostname", "vm/nr_hugepages", "net/core/somaxconn")


def namespaces():
    """Of every process on the machine."""
    found = set()
    for link in (path for kind in NAMESPACES for path in Path("/proc").glob(f"[0-9]*/ns/{kind}")):
        try:
            found.add(os.readlink(link))
        except OSError:
            continue
    return found


def host():
    interfaces = sorted(os.listdir("/sys/class/net"))
    return (
        Path("/proc/self/mountinfo").read_text(),
        interfaces,
        [Path("/proc/sys", s).read_text() for s in SETTINGS],
    )


def test_each_node_has_namespaces_and_directories_of_its_own(lab):
    links = [f"/proc/self/ns/{kind}" for kind in NAMESPACES]
    seen = [name for node in ("head", "n1", "n2") for name in shell("readlink", *links, node=node).split()]
    assert len({*seen, *map(os.readlink, links)}) == 4 * len(NAMESPACES)
    marks = [f"{directory}/only-n1" for directory in ("/etc", "/run", "/var", "/tmp", "/dev/shm")]
    shared = layout.SHARED / "seen-by-all"
    shell("touch", *marks, shared, node="n1", user="root")
    assert on_node("ls", *marks, shared, node="n2").stdout.split() == [str(shared)]
    assert not any(map(os.path.exists, marks))
    shared.unlink()


def test_the_user_is_ordinary_and_even_root_cannot_write_the_hosts_settings(lab):
    assert shell("id", "-u").strip() == str(layout.UID)
    assert on_node("sudo", "-n", "true").returncode
    for path in ("/proc/sys/vm/swappiness", "/sys/kernel/mm/transparent_hugepage/enabled"):
        assert shell("findmnt", "-no", "VFS-OPTIONS", "--target", path, node="n1", user="root").startswith(
            "ro,"
        )


@pytest.fixture
def clean_host(lab):
    """Checks that the machine ends as it began, with no lab."""
    control.down()
    before, known = host(), namespaces()
    yield
    wait_until(
        lambda: control.supervisor_pid() is None and namespaces() <= known, "the lab's namespaces to go", 30
    )
    assert host() == before


@pytest.mark.last
def test_more_nodes_than_cores_are_marked_as_oversubscribed(deployed, clean_host, cli):
    nodes = len(layout.read_machine().cores) + 1
    if nodes > 9:
        pytest.skip("this machine has too many cores to oversubscribe them quickly")
    assert "oversubscribed" in cli("lab", "up", "--nodes", nodes).stdout
    site = deployed.site
    site["slurm"]["nodes"], site["node"]["shares_cores"] = nodes, True
    study = {"name": "crowd", "workloads": "cg", "size": "smoke", "factors": {"nodes": nodes}, "repeats": 1}
    (run,) = deployed.run(study, site=site).runs
    assert run["status"] == "ok", run["reason"]
    assert "oversubscribed" in run["flags"]
    assert "stop it first" in cli("lab", "up", expect=2).stderr
    assert "is down" in cli("lab", "down").stdout
    assert "No lab" in cli("lab", "down").stdout


@pytest.mark.last
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_start_that_is_cut_short_leaves_nothing(clean_host, how):
    starting = subprocess.Popen([sys.executable, "-m", "shakedown", "lab", "up", "--nodes", "8"])
    pid = wait_until(control.supervisor_pid, "the supervisor")
    wait_until(lambda: "n2-eth0" in Path(f"/proc/{pid}/net/dev").read_text(), "the lab to be half-way up")
    starting.send_signal(how)
    assert starting.wait() != 0
    assert control.state() is None
