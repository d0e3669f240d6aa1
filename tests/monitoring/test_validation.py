"""A configuration that promtool rejects never replaces the one that Prometheus runs with."""

import shutil

import pytest
from monitoring_rig import PASSWORD, PASSWORD_HASH, ROOT, Site

from shakedown.monitor.prometheus import Prometheus

SECURED = {"monitoring_password": PASSWORD, "monitoring_password_hash": PASSWORD_HASH}


def configuration(site):
    files = [*site.shared.glob("monitoring/prometheus/*"), *site.shared.glob("monitoring/run/*/*.web.yml")]
    return {file.name: file.read_text() for file in files}


@pytest.fixture(scope="module")
def running(tmp_path_factory, programs):
    site = Site(tmp_path_factory.mktemp("validation"), programs, {"n1": None}, **SECURED)
    try:
        site.play()
        yield site
    finally:
        site.stop()


def refusal(site, *arguments, **variables):
    """What the play said, once it is certain that the play changed no configuration and restarted nothing."""
    before, pids = configuration(site), site.pids()
    assert len(before) == 5
    log = site.play("-vvv", "--diff", *arguments, expect=2, **variables)
    assert (configuration(site), site.pids()) == (before, pids)
    assert Prometheus.from_endpoints(site.endpoints()).query("up")
    assert PASSWORD_HASH not in log
    return log


def test_a_bad_configuration_also_keeps_out_the_good_rules_that_came_with_it(running):
    bad = {"prometheus_alertmanagers": ["http://127.0.0.1:9093/"], "prometheus_scrape_interval": "2s"}
    log = refusal(running, "--limit=head", **bad)
    assert "prometheus.yml was not written" in log and "is not a valid hostname" in log


def test_a_bad_rule_is_refused(running, tmp_path):
    source = shutil.copytree(ROOT / "monitoring", tmp_path / "monitoring")
    rules = source / "prometheus/recording.yml"
    rules.write_text(rules.read_text().replace("irate(", "irrate(", 1))
    log = refusal(running, "--limit=head", f"--extra-vars=monitoring_source={source}")
    assert "shakedown.rules.yml was not written" in log and "irrate" in log


def test_a_missing_certificate_never_reaches_a_node_exporter(running):
    log = refusal(running, monitoring_tls_cert="/absent/host.pem", monitoring_tls_key="/absent/host.key")
    assert "node-exporter.web.yml was not written" in log and "/absent/host.pem" in log


def test_a_missing_certificate_never_reaches_prometheus(tmp_path, programs):
    """The results exporter comes first and needs the certificate too, so the role runs alone."""
    site = Site(
        tmp_path, programs, {"n1": None}, monitoring_tls_cert="/absent/a", monitoring_tls_key="/absent/b"
    )
    playbook = tmp_path / "prometheus.yml"
    playbook.write_text("- {hosts: monitoring, gather_facts: false, roles: [prometheus]}")
    (tmp_path / "roles").symlink_to(ROOT / "playbooks/roles")
    log = site.play(playbook=playbook, expect=2, results_exporter_address="127.0.0.1")
    assert "/web.yml was not written" in log and "/absent/a" in log
    assert not configuration(site)


def test_a_hash_that_is_not_bcrypts_is_refused_even_without_promtool(running):
    log = refusal(running, monitoring_password_hash=f":{PASSWORD_HASH}", monitoring_promtool="/absent")
    assert "monitoring_password_hash is not a bcrypt hash" in log


@pytest.mark.extended
def test_a_promtool_that_the_inventory_names_must_exist(running):
    assert "monitoring_promtool is /absent" in refusal(running, "--limit=head", monitoring_promtool="/absent")
