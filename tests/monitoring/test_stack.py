"""The playbook's real Prometheus and exporters on loopback, with TLS and a password, under a campaign."""

import contextlib
import hashlib
import os
import shlex
import shutil
import signal
import ssl
import subprocess
import tarfile
import threading
import time
import urllib.error
import urllib.request
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from dashboard_check import browsing, empty, tour
from monitoring_rig import PASSWORD, PASSWORD_HASH, Job, Site, busy, eventually, run_campaign
from node_tree import NodeTree

from shakedown.core.campaign import Campaign
from shakedown.monitor import series
from shakedown.monitor.prometheus import Prometheus

CPU = min(os.sched_getaffinity(0))


class Files(SimpleHTTPRequestHandler):
    def guess_type(self, path):
        return "text/plain"

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(directory):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=directory)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


@pytest.fixture(scope="module")
def mirror(tmp_path_factory, programs):
    """Release archives on loopback: one that starts the real node exporter, and a corrupt one."""
    directory = tmp_path_factory.mktemp("mirror")
    arch = {"x86_64": "amd64", "aarch64": "arm64"}[os.uname().machine]
    launcher = directory / "launcher"
    launcher.write_text(f'#!/bin/sh\nexec {shlex.quote(str(programs / "prometheus-node-exporter"))} "$@"\n')
    launcher.chmod(0o755)
    archive = directory / f"node_exporter-1.linux-{arch}.tar.gz"
    with tarfile.open(archive, "w:gz") as packed:
        packed.add(launcher, "release/node_exporter")
    (directory / f"grafana-1.linux-{arch}.tar.gz").write_text("not what was pinned")
    with serving(directory) as port:
        settings = {
            "download": True,
            "version": "1",
            "release_url": f"http://127.0.0.1:{port}",
            "sha256": {arch: hashlib.sha256(archive.read_bytes()).hexdigest()},
        }
        yield {
            f"{role}_{key}": value for role in ("node_exporter", "grafana") for key, value in settings.items()
        }


@pytest.fixture(scope="module")
def dcgm_exporter_port(tmp_path_factory):
    """A page in dcgm-exporter's form, on n1 alone, with a busy GPU and an idle one. It names its container's host."""
    directory = tmp_path_factory.mktemp("dcgm")
    values = {"GPU_UTIL": (98, 0), "SM_CLOCK": (1755, 345), "POWER_USAGE": (690.5, 70), "GPU_TEMP": (71, 30)}
    (directory / "metrics").write_text(
        "".join(
            f'DCGM_FI_DEV_{name}{{gpu="{gpu}",device="nvidia{gpu}",Hostname="0a1b2c"}} {value}\n'
            for name, own in values.items()
            for gpu, value in enumerate(own)
        )
    )
    with serving(directory) as port:
        yield port


@pytest.fixture(scope="module")
def stack(tmp_path_factory, programs, mirror, dcgm_exporter_port):
    directory = tmp_path_factory.mktemp("stack")
    cert, key = directory / "cert.pem", directory / "key.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=loopback"
    names = ["-addext", "subjectAltName=IP:127.0.0.1,IP:127.0.0.2", "-out", cert, "-keyout", key]
    subprocess.run(["openssl", *request.split(), *names], check=True, capture_output=True)
    (directory / "bin").mkdir()
    (directory / "bin/prometheus").symlink_to(programs / "prometheus")
    good, broken = NodeTree(directory / "good"), NodeTree(directory / "broken")
    (broken.root / "sys/class/infiniband/irdma0/ports/1").mkdir(parents=True)
    nodes = {
        "first": {"shakedown_node_name": "n1", "node_exporter_sysfs": str(good.root / "sys")},
        "n2": {"shakedown_address": "127.0.0.2", "node_exporter_sysfs": str(broken.root / "sys")},
    }
    site = Site(
        directory,
        directory / "bin",
        nodes,
        **mirror,
        node_exporter_arguments=[f"--path.procfs={good.root}/proc", "--no-collector.netdev.netlink"],
        prometheus_dcgm_exporter_port=dcgm_exporter_port,
        monitoring_cpus=CPU,
        monitoring_tls_cert=str(cert),
        monitoring_tls_key=str(key),
        monitoring_tls_ca=str(cert),
        monitoring_password=PASSWORD,
        monitoring_password_hash=PASSWORD_HASH,
    )
    try:
        log = site.play("-v", "--diff")
        prometheus = Prometheus.from_endpoints(site.endpoints())
        campaign = site.shared / "campaigns/nets-1"
        with busy(good):
            run_campaign(campaign, prometheus, good, ["n1", "n2"])
        yield SimpleNamespace(site=site, log=log, prometheus=prometheus, campaign=campaign, cert=cert)
    finally:
        site.stop()


# The tree's counters that never rise. A graph leaves out a line that stays at zero.
AT_ZERO = (
    "Link errors",
    "Ports with errors",
    "Packets dropped",
    "TCP segments sent again",
    "Ticks waiting to send",
    "Cores slowed for heat",
    "Time with a task kept waiting",
    "Pages placed off their NUMA domain",
    "Transparent huge pages",
)
NOT_IN_THIS_CAMPAIGN = ("Time left", "Counters that differ most", "Changes", "Proof")


def test_the_dashboards_show_what_the_real_rules_and_exporters_give(stack):
    eventually(lambda: stack.prometheus.query("shakedown_effect and on () shakedown_history_result"))
    with browsing(stack.prometheus) as browser:
        seen = tour(browser, "nets-1", "r1")
    home = seen["Campaign"]
    assert home["Results"].rows("Configuration", "Median") == [
        ("interconnect=ib", 11),
        ('interconnect=tcp "a\\b"', 4),
    ]
    assert home["What has gone wrong"].rows("Reason") == [("a world\nof one",)]
    assert home["Progress"].figure == "50%"
    assert seen["Compare"]["Against"].rows("Level", "Ratio") == [('tcp "a\\b"', pytest.approx(4 / 11))]
    assert {"n1 mlx5_0:1", "n1 eth0"} <= set(seen["Run"]["Sent"].lines)
    assert set(seen["Run"]["GPU power"].lines) == {"n1 GPU 0", "n1 GPU 1"}
    for name in ("Run", "Fabric", "Nodes and noise"):
        assert list(seen[name]["Not measured"].lines) == ["nothing: every counter is there"]
    devices = {line.split()[1] for line in seen["Fabric"]["Sent"].lines}
    assert {device for device in devices if ":" in device} == {"mlx5_0:1"}
    assert {name.partition("/")[2] for name in empty(seen)} <= {*AT_ZERO, *NOT_IN_THIS_CAMPAIGN}


def test_a_sites_dcgm_exporter_gives_each_gpu_a_line_in_its_unit(stack):
    expected = {
        "GPU in use": {"n1 GPU 0": 0.98},
        "Frequency of busy GPUs, the lowest": {"n1 GPU 0": 1.755e9},
        "GPU power": {"n1 GPU 0": 690.5, "n1 GPU 1": 70},
        "GPU temperature": {"n1 GPU 0": 71, "n1 GPU 1": 30},
    }
    with browsing(stack.prometheus) as browser:
        page = browser.open("nodes")
    for title, lines in expected.items():
        shown = {" ".join(name.split()): line[-1][1] for name, line in page[title].lines.items()}
        assert shown == pytest.approx(lines), title


def test_a_ports_bytes_are_counted_once_in_bytes(stack):
    def value(expr):
        return float(stack.prometheus.query(expr)[0]["value"][1])

    words = int(
        (
            stack.site.directory / "good/sys/class/infiniband/mlx5_0/ports/1/counters/port_xmit_data"
        ).read_text()
    )
    assert words > 0
    eventually(lambda: value('node_infiniband_port_data_transmitted_bytes_total{node="n1"}') == 4 * words)


def test_an_adapter_that_blinds_the_node_exporter_is_reported_at_deployment(stack):
    assert stack.log.count('"msg": "The node exporter can\'t read one of') == 1
    assert not stack.prometheus.query('shakedown_port:transmit_bytes:irate{node="n2", kind="rdma"}')


def test_only_the_listed_collectors_run(stack):
    found = stack.prometheus.query('node_scrape_collector_success{node="n1"}')
    assert len(found) == 12
    assert not {"filesystem", "netclass", "systemd"} & {series["metric"]["collector"] for series in found}


def test_a_release_is_used_only_if_its_checksum_is_the_pinned_one(stack):
    if (
        shutil.which("prometheus-node-exporter")
        or shutil.which("node_exporter")
        or Path("/usr/share/grafana").exists()
    ):
        pytest.skip("an installed program is used in place of a fetched one")
    assert [path.name.partition("-")[0] for path in stack.site.shared.glob("monitoring/programs/*")] == [
        "node_exporter"
    ]
    endpoints = stack.site.endpoints()
    assert endpoints["grafana"] is None
    assert "checksum" in endpoints["grafana_note"]
    assert "\n" not in endpoints["grafana_note"]
    assert len(list(stack.site.shared.glob("monitoring/grafana/dashboards/*.json"))) == 6


def test_every_service_asks_for_the_password_and_none_leaks(stack):
    trust = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=stack.cert))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), trust)
    for service in ("node_exporter", "results_exporter", "prometheus"):
        with pytest.raises(urllib.error.HTTPError, match="401"):
            opener.open(f"https://127.0.0.1:{stack.site.variables[f'{service}_port']}/metrics")
    secrets = [
        "only for $",
        PASSWORD_HASH,
        (stack.site.shared / "monitoring/secrets/grafana-admin").read_text(),
    ]
    files = [path for path in (stack.site.shared / "monitoring").rglob("*") if path.is_file()]
    public = b"".join(path.read_bytes() for path in files if path.stat().st_mode & 0o044)
    commands = b"".join(Path(f"/proc/{pid}/cmdline").read_bytes() for pid in stack.site.pids().values())
    assert not [secret for secret in secrets if secret.encode() in public + commands + stack.log.encode()]


def test_services_keep_to_the_housekeeping_cpu(stack):
    assert [os.sched_getaffinity(pid) for pid in stack.site.pids().values()] == [{CPU}] * 4


def test_no_service_can_gain_privileges(stack):
    states = [Path(f"/proc/{pid}/status").read_text() for pid in stack.site.pids().values()]
    assert ["NoNewPrivs:\t1" in state for state in states] == [True] * 4


def test_without_promtool_the_playbook_warns_and_goes_on(stack):
    assert ("There is no promtool here" in stack.log) == (shutil.which("promtool") is None)


def test_promtool_accepts_the_configuration(stack, programs):
    config = stack.site.shared / "monitoring/prometheus/prometheus.yml"
    subprocess.run([programs / "promtool", "check", "config", config], check=True)


def test_saved_series_cover_just_the_run_and_need_no_prometheus_after(stack, cli, monkeypatch):
    assert "1 now, 0 before" in cli("monitor", "save", stack.campaign).stdout
    assert "0 now, 1 before" in cli("monitor", "save", stack.campaign).stdout
    campaign = Campaign(stack.campaign)
    sent = [
        s
        for s in series.load(campaign)["r1"]
        if s["labels"].get("device") == "mlx5_0:1" and s["unit"] == "B/s"
    ]
    assert [s["labels"]["node"] for s in sent] == ["n1"]
    assert max(value for _, value in sent[0]["points"]) > 0
    assert all(0 < second <= campaign.runs[0]["seconds"] for second, _ in sent[0]["points"])
    shutil.rmtree(stack.campaign / "series")
    monkeypatch.setattr(series, "MOST_NODES", 1)
    series.save(campaign, stack.prometheus)
    assert {s["labels"]["over_nodes"] for s in series.load(campaign)["r1"]} == {"mean", "highest"}


def test_results_recorded_while_prometheus_was_down_arrive_and_nothing_else_changes(stack):
    before = stack.site.pids()
    os.kill(before["head/prometheus"], signal.SIGKILL)
    job = Job(stack.campaign, "b2-1")
    job.start("meanwhile", interconnect="ib")
    job.finish(77)
    job.end()
    time.sleep(0.2)
    log = stack.site.play()
    assert log.count("changed: [") == 1
    assert {name for name, pid in stack.site.pids().items() if pid != before[name]} == {"head/prometheus"}
    found = eventually(lambda: stack.prometheus.query('shakedown_result{run="meanwhile"}'))
    assert float(found[0]["value"][1]) == 77


def test_stopping_leaves_no_process(stack):
    pids = stack.site.pids().values()
    assert len(pids) == 4
    stack.site.stop()
    assert not [pid for pid in pids if Path(f"/proc/{pid}/exe").exists()]
    assert not (stack.site.shared / "monitoring/endpoints.json").exists()
