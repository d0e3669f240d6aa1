"""These tests resume the guests afresh, deploy to them by the demo, and stop them. Files run in order.

With SHAKEDOWN_KEEP_LAB=1 they use guests and a deployment that are there, and leave them.
"""

import json
import os
import subprocess
import sys

import pytest
from bench.cluster import checked, on_node, shell
from guests import KIT_HOME, NODES, TUNE, Cluster, inspect, wait_for_jobs

from shakedown.lab import control, layout
from shakedown.lab.vm import guests
from shakedown.paths import ROOT

KEEP = bool(os.environ.get("SHAKEDOWN_KEEP_LAB"))


@pytest.fixture(scope="session")
def as_found():
    """Each guest's files and services, before anything is deployed."""
    if os.geteuid():
        pytest.fail("the lab needs root; run these tests with `make test-vm`", pytrace=False)
    if not KEEP:
        control.down()
    guests.up(print)
    kept = layout.CONFIG / "as-found.json"  # It lasts as long as the guests do.
    if not kept.exists():
        for node in NODES:  # The disk has a minimal grub.cfg, where an installed Debian has update-grub's.
            shell("/usr/sbin/update-grub", node=node, user="root")
        kept.write_text(json.dumps({node: inspect("files", node) for node in ("head", *NODES)}))
    yield json.loads(kept.read_text())
    if not KEEP:
        control.down()


@pytest.fixture(scope="session")
def demo(as_found, tmp_path_factory):
    """What the demo printed, and its report. It runs the whole of site.yml."""
    report = tmp_path_factory.mktemp("demo") / "report.html"
    command = ["make", "demo", f"DEMO=--vm --no-grafana --out {report}"]
    done = subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return checked(done), report


@pytest.fixture(scope="session")
def cluster(as_found, request):
    """The demo's deployment."""
    if not KEEP or on_node("test", "-e", TUNE, node="n1").returncode:
        request.getfixturevalue("demo")
    return Cluster("shakedown")


@pytest.fixture(scope="session")
def installed(cluster, tmp_path_factory):
    """The bin directory of a kit that the ordinary user has installed on the head."""
    tmp_path = tmp_path_factory.mktemp("kit")
    (tmp_path / "site.json").write_text(json.dumps(cluster.site))
    options = [f"--set={name}_download=false" for name in ("prometheus", "node_exporter", "grafana")]
    options += [f"--set=shakedown_cache_dir={layout.HOME}", "--site", tmp_path / "site.json"]
    bundle = [sys.executable, "-m", "shakedown", "bundle", *options, "--out", tmp_path / "kit.tar"]
    checked(subprocess.run(bundle, capture_output=True, text=True))
    shell("sh", "-c", 'rm -rf "$0"; mkdir "$0"', KIT_HOME)
    with (tmp_path / "kit.tar").open() as kit:
        unpack = ["tar", "--warning=no-timestamp", "-xC", str(KIT_HOME)]
        subprocess.run(control.ssh_command("head", unpack), stdin=kit, check=True)
    shell("sh", KIT_HOME / "shakedown-kit/install.sh")
    return KIT_HOME / "shakedown-kit/env/bin"


@pytest.fixture(autouse=True)
def no_job_is_left():
    yield
    if control.state():
        on_node("scancel", "--me")
        wait_for_jobs(600)
