"""The playbook's other modes: no access to the nodes, a site's own stack, systemd, and check mode."""

import json
import subprocess

import pytest
import yaml
from dashboard_check import browsing, tour
from monitoring_rig import Job, Site, busy, eventually, run_campaign
from node_tree import NodeTree

from shakedown.core.counters import relay
from shakedown.monitor.prometheus import Prometheus

# Any attempt to connect to this node fails.
OUT_OF_REACH = {"n1": {"ansible_connection": "ssh", "ansible_ssh_executable": "/bin/false"}}


def test_the_dashboards_work_on_counters_relayed_through_files(tmp_path, programs):
    site = Site(tmp_path, programs, OUT_OF_REACH, node_exporter_mode="relay")
    try:
        log = site.play()
        port, endpoints = site.variables["prometheus_port"], site.endpoints()
        assert f"ssh -N -L {port}:127.0.0.1:{port} head" in log
        assert endpoints["relay"] is True
        prometheus, tree = Prometheus(endpoints["prometheus"]), NodeTree(tmp_path / "n1")
        campaign = site.shared / "campaigns/nets-1"
        job = Job(campaign, planned=8)
        with busy(tree, lambda: relay.publish(job.path, {"n1": relay.snapshot(tree.root)})):
            run_campaign(campaign, prometheus, tree, ["n1"], job)
        with browsing(prometheus) as browser:
            seen = tour(browser, "nets-1", "r1")
        assert list(seen["Nodes and noise"]["Not measured"].lines) == ["time to scrape"]
        watts = sorted(value for _, value in seen["Run"]["Package power"].lines["n1"])
        assert 50 < watts[len(watts) // 2] < 200  # The tree's counter gains 100 J a second.
        eventually(lambda: not prometheus.query("shakedown_node:power_watts:irate"))
    finally:
        site.stop()


@pytest.mark.extended
def test_joining_a_sites_stack_only_adds_files(tmp_path, programs):
    theirs = tmp_path / "provisioning/datasources"
    theirs.mkdir(parents=True, mode=0o750)
    (theirs / "site.yml").write_text("theirs")
    site = Site(
        tmp_path,
        programs,
        OUT_OF_REACH,
        node_exporter_mode="existing",
        prometheus_mode="existing",
        prometheus_site_node_job="cluster",
        prometheus_site_user="no-such-user",  # A real one could not enter the test's private directory.
        grafana_site_user="no-such-user",
        grafana_mode="files",
        grafana_provisioning_dir=str(theirs.parent),
    )
    try:
        site.play()
        assert list(site.pids()) == ["head/results-exporter"]
    finally:
        site.stop()
    assert (theirs.stat().st_mode & 0o777, (theirs / "site.yml").read_text()) == (0o750, "theirs")
    assert (
        json.loads((theirs / "shakedown.yml").read_text())["datasources"][0]["jsonData"]["timeInterval"]
        == "1s"
    )
    written = site.shared / "monitoring/prometheus"
    jobs = yaml.safe_load((written / "shakedown.scrape.yml").read_text())["scrape_configs"]
    assert [job["job_name"] for job in jobs] == ["shakedown-results", "shakedown-history"]
    assert 'job=\\"cluster\\"' in (written / "shakedown.rules.yml").read_text()
    for kind, file in (("rules", "shakedown.rules.yml"), ("config", "shakedown.scrape.yml")):
        subprocess.run([programs / "promtool", "check", kind, written / file], check=True)


@pytest.mark.extended
def test_check_mode_shows_the_systemd_units_and_touches_nothing(tmp_path, programs):
    site = Site(
        tmp_path, programs, {"n1": None}, monitoring_mode="systemd", monitoring_cpus="0", ansible_become=False
    )
    log = site.play("--check", "--diff")
    assert log.count("+CPUAffinity=0\n") >= 3
    assert f'"exporter" "{site.shared}/campaigns"' in log
    assert [path.name for path in site.shared.iterdir()] == ["bin"]


def test_a_missing_program_is_an_error_with_the_cure(tmp_path, programs):
    site = Site(tmp_path, programs, {"n1": None}, node_exporter_program=str(tmp_path / "absent"))
    assert "absent is not a program. Install it" in site.play(expect=2)
    assert not site.pids()
