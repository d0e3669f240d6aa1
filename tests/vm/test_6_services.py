"""Monitoring under systemd, removal, and the end of the lab. Each undoes what the tests before it need."""

import contextlib
import os
import signal
from pathlib import Path

import pytest
from bench.cluster import on_node, prometheus, shell, wait_until
from guests import booting, differences, inspect, wait_for_idle

from shakedown.lab import control, layout

pytestmark = pytest.mark.vm


def scraped_since(moment):
    with contextlib.suppress(OSError):
        return len(prometheus(f"up == 1 and timestamp(up) > {moment}")) == 3
    return False


def test_monitoring_survives_a_reboot_of_the_head_and_of_a_node(cluster):
    for node in ("n1", "head"):
        with booting(node):
            on_node("systemctl", "reboot", "--no-block", node=node, user="root")
    moment = int(shell("date", "+%s"))
    wait_until(lambda: scraped_since(moment), "both nodes and the results to be scraped", 600, pause=5)
    assert shell("systemctl", "show", "-P", "User", "shakedown-prometheus") == f"{layout.USER}\n"
    assert prometheus("count(last_over_time(shakedown_run_info[6h]))")
    wait_for_idle(300)


def test_removal_leaves_the_guests_as_it_found_them(cluster, as_found):
    cluster.deploy("remove")
    assert {node: differences(files, inspect("files", node)) for node, files in as_found.items()} == {
        node: {} for node in as_found
    }
    assert shell("ls", cluster.directory).split() == ["campaigns", "monitoring"]
    assert shell("srun", "--nodes=2", "hostname").split() in (["n1", "n2"], ["n2", "n1"])
    wait_for_idle()


def in_namespace(name):
    found = []
    for link in Path("/proc").glob("[0-9]*/ns/pid"):
        with contextlib.suppress(OSError):
            found += [int(link.parts[2])] if os.readlink(link) == name else []
    return found


@pytest.mark.parametrize("crash", [False, True])
def test_lab_down_leaves_nothing_but_the_homes(as_found, cli, crash):
    cli("lab", "up", "--vm")
    assert "stop it first" in cli("lab", "up", expect=2).stderr
    mounts, namespace = (
        Path("/proc/self/mounts").read_text(),
        os.readlink(f"/proc/{control.supervisor_pid()}/ns/pid"),
    )
    guests = [pid for pid in in_namespace(namespace) if pid != control.supervisor_pid()]
    assert len(guests) == 3
    assert "campaigns" in cli("lab", "shell", "--node", "n2", "--", "ls", "shakedown").stdout
    if crash:
        os.kill(guests[1], signal.SIGKILL)
        wait_until(lambda: not in_namespace(namespace), "the other guests to go with it", 30)
    cli("lab", "down")
    assert in_namespace(namespace) == []
    assert not layout.CONFIG.exists() and not layout.VM_RUNNING.exists()
    assert Path("/proc/self/mounts").read_text() == mounts
