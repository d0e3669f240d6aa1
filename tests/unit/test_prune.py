"""`shakedown prune`, on campaigns that the planner wrote and a block runner ran."""

import fcntl
import json
import os
import shutil
import subprocess
import time

import pytest
from click.testing import CliRunner
from local_cluster import deployed_site, start_task

from shakedown.cli.prune import prune_command
from shakedown.core import slurm
from shakedown.core.errors import InputError
from shakedown.core.integrity import fingerprint, sha256
from shakedown.core.slurm_queue import Queue
from shakedown.plan.design import design
from shakedown.plan.write import write

WORKLOAD = {
    "name": "step",
    "command": "echo {says}",
    "parameters": {"says": "took 1"},
    "metrics": {"time": {"unit": "s", "better": "lower", "pattern": r"took (\d+)"}},
    "mpi": False,
    "runs_in": "host",
    "ranks": {"per_node": 1},
}


class Shared:
    """A shakedown_dir, to which each `deploy` brings a new image."""

    def __init__(self, top):
        self.top, self.directory = top, top / "my site"
        (self.directory / "images").mkdir(parents=True)
        self.site = deployed_site(self.directory)

    def copy(self, content):
        (sif := self.top / "new.sif").write_text(content)
        return sif.rename(self.directory / f"images/{sha256(sif)}.sif")

    def deploy(self, content):
        root = (sif := self.copy(content)).with_suffix(".root")
        (root / "opt").mkdir(parents=True)
        (root / "opt/program").write_bytes(os.urandom(1 << 20))
        (root / "outside").symlink_to(self.top)
        root.with_suffix(".root.fingerprint").write_text(fingerprint(root))
        for image in self.site.images.values():
            image.path, image.sha256 = str(sif), sif.stem
            image.unpacked, image.fingerprint = str(root), fingerprint(root)
        (self.directory / "site.json").write_text(self.site.model_dump_json())
        return sif.stem

    def plan(self, out, **changes):
        study = {"name": "s", "workloads": "w.yml", "factors": {"nodes": 2}, "repeats": 1} | changes
        for name, content in {"w.yml": WORKLOAD, "s.yml": study}.items():
            (self.top / name).write_text(json.dumps(content))
        return write(design(self.top / "s.yml", self.site, {}), self.directory / out)[1]

    def prune(self, *words):
        arguments = ["--site", self.directory / "site.json", *words]
        done = CliRunner().invoke(prune_command, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return " ".join(done.output.split())

    @property
    def images(self):
        return {name.lstrip(".")[:64] for name in os.listdir(self.directory / "images")}


@pytest.fixture
def shared(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setattr(Queue, "has", lambda *_: False)
    return Shared(tmp_path)


def test_it_lists_first_and_then_removes_only_what_nothing_uses(shared):
    unused, planned = shared.deploy("first"), shared.deploy("second")
    shared.plan("campaigns/networks")
    current = shared.deploy("third")
    (shared.directory / f"images/.{unused}.root.4711/bin").mkdir(parents=True)
    (shared.directory / f"images/{unused}.root/opt").chmod(0o555)
    (shared.directory / "images/mine.sif").touch()

    listed = shared.prune()
    assert shared.images == {unused, planned, current, "mine.sif"}
    keeps, removes = listed.split(" remove ")
    assert "site.json uses it" in keeps and "may still run it: networks" in keeps
    assert removes.startswith(unused[:12]) and "Add --delete to free 1.0" in removes

    assert "Removed 1 image" in shared.prune("--delete", "--finished")
    assert shared.images == {planned, current, "mine.sif"}
    assert (shared.top / "s.yml").exists(), "a link out of the image was followed"
    assert "nothing to remove" in shared.prune("--delete")


@pytest.mark.parametrize(
    ("out", "named"),
    [
        ("campaigns/a/b/c/deep", ()),
        ("patrol/one", ()),
        ("../here/c", ()),
        ("../far/c", ("../far",)),
        ("../c", ("../c",)),
    ],
)
def test_a_campaign_keeps_its_image_wherever_it_is_found(shared, out, named):
    shared.deploy("first")
    planned = shared.deploy("second")
    shared.plan(out)
    current = shared.deploy("third")
    shared.prune(*named, "--delete")
    assert shared.images == {planned, current}


def run(campaign):
    (script,) = campaign.glob("*.sbatch")
    start_task(script, job=1).wait(60)
    return script


def test_a_finished_campaign_keeps_its_image_unless_asked_and_while_a_retry_may_wait(shared, monkeypatch):
    done = shared.deploy("first")
    run(campaign := shared.plan("campaigns/done"))
    old = shared.deploy("second")
    script = run(shared.plan("campaigns/failed", factors={"nodes": 2, "param.says": "nothing"}))
    current = shared.deploy("third")
    assert "--finished would free" in shared.prune("--delete")
    assert shared.images == {done, old, current}
    shared.prune("--finished", "--delete")
    assert shared.images == {old, current}, "without squeue, a retry can't be ruled out"

    def squeue(command, *_):
        if not state:
            raise slurm.NoAnswer("squeue got no answer")
        line = "\x1f".join(["7_0", state, "None", "retry", str(script), "2026-01-01T00:00:00"])
        return subprocess.CompletedProcess(command, 0, line)

    monkeypatch.setattr(Queue, "has", lambda *_: True)
    monkeypatch.setattr(slurm, "call", squeue)
    for state, left in {"PENDING": {old, current}, "": {old, current}, "COMPLETED": {current}}.items():
        shared.prune("--finished", "--delete")
        assert shared.images == left, state
    assert any((campaign / "records").iterdir())


DAMAGE = {
    "a cut header": lambda c: (c / "campaign.json").write_text("{"),
    "no header": lambda c: (c / "campaign.json").unlink(),
    "no plan": lambda c: (c / "plan.json").unlink(),
    "an emptied plan": lambda c: (c / "plan.json").write_text("{}"),
    "a link to a disk that is away": lambda c: (shutil.rmtree(c), c.symlink_to(c.with_name("away"))),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_campaign_that_cannot_be_read_keeps_every_image(shared, damage):
    images = {shared.deploy("first"), shared.deploy("second")}
    DAMAGE[damage](shared.plan("campaigns/hurt"))
    images.add(shared.deploy("third"))
    with pytest.raises(InputError, match=r"No image is removed, since .*campaigns/hurt may need"):
        shared.prune("--delete", "--finished")
    assert shared.images == images


def test_a_deployment_in_progress_keeps_its_image_when_copied_and_while_its_trial_waits(shared):
    again = shared.deploy("an earlier version, deployed again")
    (shared.directory / ".trial.99.json").write_text(json.dumps({"site": shared.site.as_dict()}))
    current = shared.deploy("current")
    os.utime(copied := shared.copy("just copied"), (time.time() + 1,) * 2)
    said = shared.prune("--delete")
    assert shared.images == {again, current, copied.stem}
    assert "a deployment is proving it" in said and "newer than site.json" in said


def test_an_old_copy_of_the_site_file_does_not_cost_the_present_image(shared):
    old = shared.deploy("first")
    shutil.copy(shared.directory / "site.json", shared.top)
    current = shared.deploy("second")
    shared.prune("--site", shared.top / "site.json", "--delete")
    assert shared.images == {old, current}


def test_the_cache_loses_only_last_steps_that_are_not_kept_and_none_during_a_build(shared):
    base = shared.top / "cache/images/bookworm-openmpi-0123456789ab"
    for step, content in {"": "base", "packages-1": "packages", "own-1": "first", "own-2": "second"}.items():
        (base / step).mkdir(parents=True)
        (base / step / "shakedown.sif").write_text(content)
    shared.deploy("first"), shared.deploy("second")
    with (shared.top / "cache/build.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with pytest.raises(InputError, match="is being built"):
            shared.prune("--cache", shared.top / "cache", "--delete")
    shared.prune("--cache", shared.top / "cache", "--delete")
    assert sorted(os.listdir(base)) == ["own-2", "packages-1", "shakedown.sif"]
