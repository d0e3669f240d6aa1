"""Monitoring under systemd, removal, and the end of the lab. Each undoes what the tests before it need."""

import contextlib
import os
import re
import signal
from pathlib import Path

import pytest
from bench.cluster import checked, on_node, prometheus, shell, wait_until
from guests import NODES, as_root, booting, differences, inspect, wait_for_idle

from shakedown.lab import control, layout

pytestmark = pytest.mark.vm

SERVICES = (
    ("head", "prometheus"),
    ("head", "results-exporter"),
    ("n1", "node-exporter"),
    ("n2", "node-exporter"),
)


def main_pid(node, service):
    return int(as_root(f"systemctl show -P MainPID shakedown-{service}", node))


def main_pids():
    return {each: main_pid(*each) for each in SERVICES}


def can_write(node, service, directory):
    """As the service's user, with the service's view of the file system."""
    inside = ["nsenter", "--mount", "--target", main_pid(node, service), "runuser", "-u", layout.USER, "--"]
    script = 'test -d "$0" && if test -w "$0"; then echo yes; else echo no; fi'
    return shell(*inside, "sh", "-c", script, directory, node=node, user="root") == "yes\n"


@pytest.mark.parametrize(("node", "service"), SERVICES)
def test_the_kernel_holds_a_service_to_its_restrictions(cluster, node, service):
    status = as_root(f"cat /proc/{main_pid(node, service)}/status", node)
    assert {"NoNewPrivs:\t1", "Seccomp:\t2", f"CapBnd:\t{0:016}"} <= set(status.splitlines())
    shell("test", "-w", cluster.directory / "campaigns", node=node)
    assert not can_write(node, service, cluster.directory / "campaigns")
    if node == "head":
        data = cluster.directory / "monitoring/prometheus-data"
        assert can_write(node, service, data) == (service == "prometheus")


def test_the_restrictions_cost_the_node_exporter_no_collector(cluster):
    """All those for which the guests have what it takes."""
    working = prometheus('node_scrape_collector_success{node="n1"} == 1')
    wanted = {"cpu", "meminfo", "netdev", "netstat", "stat", "textfile", "vmstat"}
    assert wanted <= {series["metric"]["collector"] for series in working}


def test_the_exporters_analysis_runs_under_its_restrictions(cluster, installed):
    """The guests can't see the Python that ran the playbook, so for a while the unit is given the kit's."""
    assert prometheus('shakedown_finding{text=~".*results_exporter_python names, can.t be run here.*"}')
    unit, restart = "shakedown-results-exporter.service", "systemctl daemon-reload; systemctl restart {}"
    as_root(
        f"mkdir -p /run/systemd/system/{unit}.d; (echo '[Service]'; echo ExecStart=; "
        f"sed -n 's|^ExecStart=.*|& --python={installed}/python|p' /etc/systemd/system/{unit}) "
        f"> /run/systemd/system/{unit}.d/python.conf; {restart.format(unit)}"
    )
    try:
        verdicts = 'shakedown_effect{verdict=~"better|worse|same|undecided"}'
        wait_until(lambda: prometheus(verdicts), "the first analysis", 900, pause=5)
        assert "Seccomp:\t2" in as_root(f"cat /proc/{main_pid('head', 'results-exporter')}/status")
    finally:
        as_root(f"rm -r /run/systemd/system/{unit}.d; {restart.format(unit)}")


def test_a_second_play_changes_nothing_but_makes_a_restart_that_an_earlier_one_owed(cluster):
    before = main_pids()
    assert set(re.findall(r"changed=(\d+)", checked(cluster.play("monitoring")))) == {"0"}
    assert main_pids() == before

    # As a play leaves it that ends before its handler: the unit's file is new, and the process is not.
    unit = "/etc/systemd/system/shakedown-prometheus.service"
    as_root(
        f"cp {unit} /root/unit; sed -i s/REVISION=/REVISION=old/ {unit}; systemctl daemon-reload; "
        f"systemctl restart shakedown-prometheus; cat /root/unit > {unit}; rm /root/unit"
    )
    before = main_pids()
    cluster.deploy("monitoring")
    assert [each for each, pid in main_pids().items() if pid != before[each]] == [("head", "prometheus")]


def test_slurmd_is_restarted_only_if_a_play_ended_before_its_handlers(cluster):
    def started():
        return [as_root("systemctl show -P InvocationID slurmd", node) for node in NODES]

    before, mark = started(), "/var/lib/shakedown-tune.reload"
    assert "RUNNING HANDLER" not in checked(cluster.play("tuning"))
    as_root(f"touch {mark}", "n2")
    assert "RUNNING HANDLER [tuning : Have Slurm reload" in checked(cluster.play("tuning"))
    assert [now == then for now, then in zip(started(), before, strict=True)] == [True, False]
    assert on_node("test", "-e", mark, node="n2").returncode == 1
    wait_for_idle(300)


def scraped_since(moment):
    with contextlib.suppress(OSError):
        return len(prometheus(f"up == 1 and timestamp(up) > {moment}")) == 4
    return False


def test_monitoring_survives_a_reboot_of_the_head_and_of_a_node(cluster):
    for node in ("n1", "head"):
        with booting(node):
            on_node("systemctl", "reboot", "--no-block", node=node, user="root")
    moment = int(shell("date", "+%s"))
    wait_until(
        lambda: scraped_since(moment), "both nodes, the results and the history to be scraped", 600, pause=5
    )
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
