"""What the monitoring tests share: campaigns written as a job writes them, and the playbook on loopback."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

from node_tree import PORT, RAPL

from shakedown.core import records
from shakedown.core.counters import Sampler, total
from shakedown.pack import node_program

ROOT = Path(__file__).resolve().parents[1]
PASSWORD = "only for $this test"
PASSWORD_HASH = "$2b$04$CqP95W3TJg0nYsgJr94uJurWBcp5v7mhN2y7Tg6HYVmgXK3Pa3uta"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(look, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.2)
    return found


class Job:
    """One attempt at a block of a campaign, which is made if it is new."""

    def __init__(self, campaign, attempt="b1-1", hosts=("n1",), planned=4):
        self.hosts, self.path = list(hosts), campaign / "records" / f"{attempt}.jsonl"
        if not campaign.exists():
            self.path.parent.mkdir(parents=True)
            (campaign / "manifest.jsonl").write_text("{}\n" * planned)
            (campaign / "campaign.json").write_text(
                json.dumps({"format": 1, "id": campaign.name, "name": "nets"})
            )
        self.write("begin", block="b1", attempt=attempt, job="7", hosts=self.hosts, time=time.time())

    def write(self, kind, **fields):
        with self.path.open("ab") as file:
            file.write(records.encode(kind, fields))

    def start(self, run, **factors):
        self.run, self.began = (
            {"run": run, "workload": "cg", "factors": factors, "hosts": self.hosts},
            time.time(),
        )
        self.write("start", **self.run, time=self.began)

    def finish(self, value=1.0, status="ok", **more):
        result = {"metric": "rate", "value": value, "unit": "GFLOP/s", "better": "higher"}
        curve = {**result, "value": -1, "at": {"bytes": 8}}
        times = {"started": self.began, "seconds": time.time() - self.began}
        outcome = {"block": "b1", "attempt": "1", "status": status, "measurements": [result, curve]}
        self.write("run", **{**self.run, **times, **outcome, **more})

    def end(self):
        self.write("end", time=time.time(), outcome="complete")


@contextlib.contextmanager
def busy(tree, after_each=lambda: None):
    """Keep a node tree's counters rising."""
    done = threading.Event()

    def work():
        began = time.monotonic()
        while not done.wait(0.1):
            ticks = int(100 * (time.monotonic() - began))
            tree.cpus({0: ticks, 1: 0}, ticks)
            tree.netdevs(eth0=10**4 * ticks)
            tree.write(f"{PORT}/counters", port_xmit_data=10**6 * ticks, port_rcv_data=10**6 * ticks)
            tree.write(RAPL, energy_uj=10**6 * ticks)
            after_each()

    worker = threading.Thread(target=work)
    worker.start()
    try:
        yield
    finally:
        done.set()
        worker.join()


def run_campaign(campaign, prometheus, tree, hosts, job=None):
    """Four runs of eight: one that lasts until Prometheus has watched it, two instant ones, one invalid."""
    job, sampler = job or Job(campaign, hosts=hosts, planned=8), Sampler(tree.root)
    watched = 'shakedown_node:cpu_busy:ratio{node="n1"}'
    eventually(lambda: prometheus.query(f"count_over_time({watched}[5m:1s]) >= 3"))
    sampler.start()
    job.start("r1", interconnect="ib")
    during = f'({watched} and on (node) shakedown_node_run{{run="r1"}})'
    eventually(lambda: prometheus.query(f"count_over_time({during}[5m:1s]) >= 4"))
    counters = total({"n1": sampler.stop()})
    job.finish(10, counters=counters)
    for run, level, value in (("r2", "ib", 12), ("r3", 'tcp "a\\b"', 4)):
        job.start(run, interconnect=level)
        job.finish(value, counters=counters)
    job.start("r4", interconnect="ib")
    job.finish(9000, "invalid", reason="a world\nof one")
    job.end()
    eventually(lambda: prometheus.query('shakedown_run_info{run="r4"}'))


class Site:
    """A shared directory with an awkward name, and an inventory whose hosts are all this machine."""

    def __init__(self, directory, programs, nodes, **variables):
        self.directory, self.nodes, self.path = directory, nodes, f"{programs}:{os.environ['PATH']}"
        self.shared = directory / "it's shared"
        (self.shared / "bin").mkdir(parents=True)
        (self.shared / "bin/shakedown-node.pyz").write_bytes(node_program())
        services = ("node_exporter", "results_exporter", "prometheus", "grafana")
        self.variables = {
            "ansible_connection": "local",
            "ansible_python_interpreter": sys.executable,
            "ansible_pipelining": True,
            "shakedown_dir": str(self.shared),
            "shakedown_python": sys.executable,
            "shakedown_node_program": str(self.shared / "bin/shakedown-node.pyz"),
            "shakedown_node_program_sha256": "1",
            "shakedown_address": "127.0.0.1",
            "monitoring_cache_dir": str(directory / "cache"),
            "prometheus_scrape_interval": "1s",
            **{f"{service}_port": free_port() for service in services},
            **{f"{service}_download": False for service in ("node_exporter", "prometheus", "grafana")},
            **variables,
        }

    def play(self, *arguments, expect=0, playbook=ROOT / "playbooks/monitoring.yml", **variables):
        groups = {"compute": {"hosts": self.nodes}, "monitoring": {"hosts": {"head": None}}}
        inventory = self.directory / "inventory.json"
        inventory.write_text(
            json.dumps({"all": {"vars": {**self.variables, **variables}, "children": groups}})
        )
        ansible = os.environ.get("SHAKEDOWN_TEST_ANSIBLE", Path(sys.executable).with_name("ansible-playbook"))
        done = subprocess.run(
            [ansible, "-i", inventory, playbook, *arguments],
            env={**os.environ, "PATH": self.path, "no_proxy": "127.0.0.1", "LC_ALL": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == expect, done.stdout[-6000:]
        return done.stdout

    def pids(self):
        files = self.shared.glob("monitoring/run/*/*.json")
        return {f"{file.parent.name}/{file.stem}": json.loads(file.read_text())["pid"] for file in files}

    def endpoints(self):
        return json.loads((self.shared / "monitoring/endpoints.json").read_text())

    def stop(self):
        return self.play(monitoring_state="stopped") if self.pids() else ""
