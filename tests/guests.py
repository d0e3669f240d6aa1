"""The lab of virtual machines as its user meets it. The host sees none of its files, so campaigns are copied."""

import contextlib
import json
import subprocess
import tempfile
from pathlib import Path

import recorded
from bench.cluster import Deployment, checked, on_node, shell, wait_until

from shakedown.core.campaign import Campaign
from shakedown.lab import control, layout
from shakedown.paths import ROOT
from shakedown.plan.design import design
from shakedown.plan.write import write
from shakedown.spec import yamlfile
from shakedown.spec.site import Site

NODES = ("n1", "n2")
PYTHON = "/opt/python3.9/bin/python3"
KIT_HOME = layout.VM_SHARED / "tutorial"
TUNE = "/opt/shakedown-tune/tune"
# For a deployment that needs one MPI, and so half of the trial runs.
ONE_MPI = {
    "debian": yamlfile.read(ROOT / "inventories/lab/group_vars/vm.yml").data["shakedown_mpi"]["debian"]
}
LARGE = {"name": "pingpong", "size": "smoke", "parameters": {"min_bytes": 1 << 20, "max_bytes": 1 << 20}}
TINY_CG = {"name": "cg", "size": "smoke", "parameters": {"cells": "16x16x4"}}


def as_root(script, node="head"):
    return shell("sh", "-ec", script, node=node, user="root")


def inspect(what, node):
    """See guest_state.py."""
    script = Path(__file__).with_name("guest_state.py").read_text()
    return json.loads(shell(PYTHON, "-I", "-c", script, what, node=node, user="root"))


def differences(before, after):
    return {k: (before.get(k), after.get(k)) for k in {*before, *after} if before.get(k) != after.get(k)}


def wait_for_jobs(seconds=3000):
    shell("timeout", seconds, "sh", "-c", 'while [ -n "$(squeue --noheader)" ]; do sleep 3; done')


def node_states():
    return on_node("sinfo", "--noheader", "--Node", "--format=%T %E").stdout.splitlines()


def wait_for_idle(seconds=60):
    wait_until(lambda: node_states() == ["idle none"] * 2, "the nodes to be idle", seconds, pause=3)


def hang_up(*nodes):
    """SSH's shared connections don't notice a guest's reset."""
    for node in nodes:
        for user in ("root", layout.USER, layout.ADMIN):
            subprocess.run(
                ["ssh", "-F", layout.SSH_CONFIG, "-l", user, "-O", "exit", node], capture_output=True
            )


@contextlib.contextmanager
def booting(node):
    """What is done within resets the guest, and this waits until all its services have started again."""
    boot_id = ["cat", "/proc/sys/kernel/random/boot_id"]
    before = shell(*boot_id, node=node, user="root")
    yield

    def is_back():
        hang_up(node, *NODES)
        asked = ["timeout", "15", *control.ssh_command(node, boot_id, "root")]  # A reset leaves SSH waiting.
        answer = subprocess.run(asked, stdin=subprocess.DEVNULL, capture_output=True, text=True).stdout
        return answer not in ("", before)

    wait_until(is_back, f"{node} to boot", 600, pause=5)
    as_root("systemctl is-system-running --wait", node)


def verdicts(run):
    return {claim["claim"]: claim["verdict"] for claim in run["proof"]}


def claim(run, name):
    (found,) = [each for each in run["proof"] if each["claim"] == name]
    return found


def assert_all_proved(campaign):
    assert len(campaign.runs) == campaign.header["runs"], shell(
        "sh", "-c", f"tail {campaign.header['location']}/slurm/*"
    )
    doubts = [
        (
            run["workload"],
            run["factors"],
            run["status"],
            run["reason"],
            [c for c in run.get("proof", ()) if c["verdict"] != "proved"],
        )
        for run in campaign.runs
        if run["status"] != "ok" or set(verdicts(run).values()) != {"proved"}
    ]
    assert not doubts, "\n".join(map(str, doubts))


class Cluster(Deployment):
    def __init__(self, name, **variables):
        super().__init__(name, **variables)
        self.directory = layout.VM_SHARED / name
        self.variables["shakedown_dir"] = str(self.directory)
        self._scratch = tempfile.TemporaryDirectory(prefix="shakedown-test-")

    def wipe(self):
        shell("rm", "-rf", self.directory)

    def read(self, name):
        return json.loads(shell("cat", self.directory / name))

    @property
    def site(self):
        return self.read("site.json")

    def plan(self, study, files=None, site=None):
        sources = Path(tempfile.mkdtemp(dir=self._scratch.name))
        for name, content in {"study.yml": {"repeats": 1, **study}, **(files or {})}.items():
            (sources / name).write_text(json.dumps(content))
        planned = design(sources / "study.yml", Site.model_validate(site or self.site), {})
        header, made = write(planned, sources / "planned", f"{self.directory}/campaigns")
        shell("rm", "-rf", header["location"])
        packed = subprocess.run(
            ["tar", "-cC", made.parent, made.name], capture_output=True, check=True
        ).stdout
        unpack = control.ssh_command(
            "head", ["tar", "--warning=no-timestamp", "-xC", f"{self.directory}/campaigns"]
        )
        subprocess.run(unpack, input=packed, check=True)
        return Path(header["location"])

    def submit(self, campaign, *options):
        """By plain sbatch."""
        each = 'for script in "$0"/*.sbatch; do sbatch --parsable "$@" "$script"; done'
        return shell("sh", "-ec", each, campaign, *options).split()

    def fetch(self, campaign):
        return Campaign(control.fetch(str(campaign), Path(tempfile.mkdtemp(dir=self._scratch.name))))

    def finish(self, campaign, seconds=3000):
        wait_for_jobs(seconds)
        found = self.fetch(campaign)
        recorded.keep_campaign(found)
        return found

    def ask(self, action, campaign):
        """The campaign's own submit, status, cancel or resume."""
        return on_node(PYTHON, campaign / "runner.pyz", action, campaign)

    def deploy(self, *playbooks, **more):
        checked(self.play(*playbooks, **more))
