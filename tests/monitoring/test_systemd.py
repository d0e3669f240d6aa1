"""The units and their handlers. systemd-analyze and the services are real, and systemctl is a stand-in.

tests/vm/test_6_services.py has the services under a real systemd, which enforces the restrictions.
"""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import urllib.request
from pathlib import Path

import jinja2
import pytest
from monitoring_rig import ROOT, Site
from monitoring_roles import run_module

pytestmark = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="there is no systemd-analyze")


class SystemdSite(Site):
    def __init__(self, directory, programs):
        self.units, systemctl = directory / "units", directory / "bin/systemctl"
        self.units.mkdir()
        systemctl.parent.mkdir()
        stand_in = [sys.executable, str(Path(__file__).with_name("systemctl.py")), str(self.units)]
        systemctl.write_text(f'#!/bin/sh\nexec {shlex.join(stand_in)} "$@"\n')
        systemctl.chmod(0o755)
        path = f"{systemctl.parent}:{programs}"
        super().__init__(directory, path, {"n1": None}, monitoring_mode="systemd", ansible_become=False)

    def play(self, *arguments, **variables):
        return super().play(f"--extra-vars=monitoring_unit_dir={self.units}", *arguments, **variables)

    def pids(self):
        return {file.name.partition(".")[0]: int(file.read_text()) for file in self.units.glob("*.pid")}

    def restarted(self, before):
        return {name for name, pid in self.pids().items() if pid != before[name]}


@pytest.fixture(scope="module")
def site(tmp_path_factory, programs):
    site = SystemdSite(tmp_path_factory.mktemp("systemd"), programs)
    try:
        site.play()
        assert len(site.pids()) == 3
        yield site
    finally:
        (site.units / "broken").unlink(missing_ok=True)
        site.stop()
    assert not site.pids()


def analyze(*arguments):
    done = subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def exposure(unit):
    """From 0 to 10. A unit with no restrictions but an ordinary user and NoNewPrivileges is above 8."""
    if "--offline" not in analyze("--help"):
        pytest.skip("systemd-analyze rates a unit's file only from version 250")
    return float(
        re.search(r"exposure level for \S+ (\d+\.\d)", analyze("security", "--offline=true", unit))[1]
    )


def test_systemd_understands_every_line_and_rates_the_units_as_restricted(site):
    units = sorted(site.units.glob("*.service"))
    assert len(units) == 3
    assert "shakedown-" not in analyze("verify", *units)  # It only warns of a line that it ignores.
    assert max(map(exposure, units)) < 4


def test_systemd_understands_every_line_of_the_tuners_unit(tmp_path):
    template = (ROOT / "playbooks/roles/tuning/templates/restore.service.j2").read_text()
    unit = tmp_path / "shakedown-tune.service"
    unit.write_text(jinja2.Template(template, trim_blocks=True).render(tuning_program="/bin/true"))
    assert "shakedown-" not in analyze("verify", unit)


@pytest.mark.extended
def test_a_second_play_changes_nothing(site):
    before = site.pids()
    assert re.findall(r"changed=(\d+)", site.play()) == ["0", "0"]
    assert not site.restarted(before)


@pytest.mark.extended
def test_a_restart_that_a_failed_play_owed_is_made_by_the_next(site):
    before, change = site.pids(), {"prometheus_scrape_interval": "2s"}
    (site.units / "broken").touch()
    assert "Failed to connect to bus" in site.play("--limit=head", expect=2, **change)
    (site.units / "broken").unlink()
    written = (site.units / "shakedown-prometheus.service").stat().st_mtime_ns
    assert not site.restarted(before)

    site.play("--limit=head", shakedown_admin_user="admin", **change)  # This has its own handler.
    assert (site.units / "shakedown-prometheus.service").stat().st_mtime_ns == written
    assert site.restarted(before) == {"shakedown-prometheus"}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"{site.endpoints()['prometheus']}/api/v1/status/config") as answer:
        assert "scrape_interval: 2s" in json.load(answer)["data"]["yaml"]


def test_a_unit_that_systemd_rejects_never_replaces_the_good_one(site, programs):
    """systemd runs no program with a quote in its path."""
    unit, before = site.units / "shakedown-node-exporter.service", site.pids()
    good, program = unit.read_text(), site.shared / "bin/node_exporter"
    program.symlink_to(programs / "prometheus-node-exporter")
    log = site.play(expect=2, node_exporter_program=str(program))
    assert "shakedown-node-exporter.service was not written, since systemd-analyze says" in log
    assert unit.read_text() == good and not site.restarted(before)


def test_no_unit_is_installed_for_a_port_that_another_program_has(site):
    """It would take the port when that program restarts. The second play above shows that its own is no obstacle."""
    unit, before = site.units / "shakedown-node-exporter.service", site.pids()
    good = unit.read_text()
    with socket.create_server(("127.0.0.1", 0)) as theirs:
        port = theirs.getsockname()[1]
        log = site.play(expect=2, node_exporter_port=port)
    assert f"127.0.0.1 port {port} is taken by another program" in log
    assert unit.read_text() == good and not site.restarted(before)


@pytest.mark.extended
def test_under_selinux_systemd_runs_a_system_program_which_becomes_the_service(tmp_path, programs):
    """Only SELinux's presence is pretended."""
    site = SystemdSite(tmp_path, programs)
    (tmp_path / "enforce").write_text("1")
    try:
        site.play(f"--extra-vars=monitoring_selinux_dir={tmp_path}")
        units = sorted(site.units.glob("*.service"))
        assert [re.search('^ExecStart="(.*?)"', unit.read_text(), re.M)[1] for unit in units] == [
            "/usr/bin/nice"
        ] * 3
        assert "shakedown-" not in analyze("verify", *units)
        pid = site.pids()["shakedown-prometheus"]
        assert Path(f"/proc/{pid}/exe").samefile(programs / "prometheus")
        assert os.getpriority(os.PRIO_PROCESS, pid) == os.getpriority(os.PRIO_PROCESS, 0)
    finally:
        site.stop()


def shown_units(site, **variables):
    """The settings that check mode shows for each service."""
    log = site.play("--check", "--diff", **variables)
    units = re.findall(r"^\+Description=Shakedown (\S+)\n((?:\+.*\n)+)", log, re.M)
    return {name: dict(re.findall(r"^\+(\w+)=(.*)", lines, re.M)) for name, lines in units}


@pytest.mark.extended
def test_restrictions_make_room_for_added_collectors_and_can_be_turned_off(tmp_path, programs):
    site = SystemdSite(tmp_path, programs)
    site.nodes = {
        "n1": {"node_exporter_collectors": ["timex"], "node_exporter_arguments": ["--collector.filesystem"]}
    }
    site.variables["monitoring_hardening"] = "{{ inventory_hostname == 'n1' }}"
    units = shown_units(site)
    assert units["node-exporter"]["SystemCallFilter"] == "@system-service adjtimex clock_adjtime"
    assert "ProtectSystem" not in units["node-exporter"]
    assert not {"SystemCallFilter", "ProtectSystem"} & units["prometheus"].keys()


def has_local_disk():
    command = ["findmnt", "--target=/var/lib", "--types=ext4,xfs,btrfs"]
    return subprocess.run(command, capture_output=True).returncode == 0


@pytest.mark.extended
def test_on_a_local_disk_prometheus_can_write_its_data_and_nothing_else(tmp_path, programs):
    if not has_local_disk() or programs.is_relative_to("/tmp"):
        pytest.skip("/var/lib must be on a local disk, and the checkout outside /tmp")
    shared = '/var/lib/my "100%" shared'  # Check mode doesn't make it.
    units = shown_units(SystemdSite(tmp_path, programs), shakedown_dir=shared)
    settings = units["prometheus"]
    assert [settings[name] for name in ("ProtectSystem", "ProtectHome", "PrivateTmp", "ReadWritePaths")] == [
        "strict",
        "read-only",
        "true",
        r'"/var/lib/my \"100%%\" shared/monitoring/prometheus-data"',
    ]
    assert "ReadWritePaths" not in units["node-exporter"] | units["results-exporter"]
    unit = tmp_path / "shakedown-prometheus.service"
    lines = [f"{name}={value}" for name, value in settings.items()]
    unit.write_text("\n".join(["[Service]", *lines[list(settings).index("User") :]]))
    assert "shakedown-" not in analyze("verify", unit)


def unit_facts(**arguments):
    facts = run_module("monitoring_unit_facts", _ansible_check_mode=True, **arguments)
    return facts["protect_system"], facts["private_tmp"]


def test_restrictions_never_hide_or_lock_what_a_service_uses(tmp_path):
    strongest = "strict" if has_local_disk() else "full"
    assert unit_facts(reads=["/home/me/campaigns", "--port=1", "/tmpfiles"]) == ("strict", True)
    assert unit_facts(reads=["--config.file=/var/tmp/a.yml"]) == ("strict", False)
    assert unit_facts(writes=["/var/lib/new/data"]) == (strongest, True)
    assert unit_facts(writes=["/dev/shm/data"]) == ("full", True)  # No local disk, as NFS is none.
    assert unit_facts(writes=["/var/lib/data"], reads=["/tmp/shared"]) == ("full", False)
    assert unit_facts(writes=["/usr/workspace/data", "/dev/shm/data"]) == ("false", True)
    (tmp_path / "link").symlink_to("/usr/workspace")
    assert unit_facts(writes=[f"{tmp_path}/link/data", "/dev/shm/data"])[0] == "false"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can run a validator as another user")
def test_root_validates_a_unit_as_the_user_who_will_run_it(tmp_path):
    """So a program that root can't see, as under root_squash, is accepted. Here it is the other way round."""
    program, unit = shutil.copy("/bin/true", tmp_path), tmp_path / "a.service"
    tmp_path.chmod(0o700)

    def write(command):
        entry = {"path": str(unit), "content": f"[Service]\nExecStart={command}\n", "mode": "0644"}
        files = [entry | {"validate": ["systemd-analyze", "verify"]}]
        return run_module("shakedown_files", files=files, validate_as="nobody")

    assert write("/bin/true")["changed"]
    assert "Permission denied" in write(program)["msg"]
    assert "/bin/true" in unit.read_text()
