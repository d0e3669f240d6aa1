"""A program of one's own, rebuilt and deployed by the playbooks `image` and `plan`, against a full build.

The full build is those playbooks on the default image, with an empty cache and without the program.
"""

import json
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from bench import own_workload
from bench.cluster import Deployment, checked, measurement
from bench.harness import Row, paired
from shakedown.lab import control, layout, namespaces

ROUNDS, CHANGES = 2, 2


class _Site:
    def __init__(self, scratch: Path) -> None:
        self._scratch, self._edition, self.cache = scratch, 0, scratch / "cache"
        self._deployment = Deployment("rebuild", shakedown_cache_dir=str(self.cache))

    def start_afresh(self) -> None:
        shutil.rmtree(self.cache, ignore_errors=True)
        self._deployment.wipe()
        checked(self._deployment.play("probe"))

    def _deploy(self, workload: str, own: list[str]) -> float:
        """The seconds until there is a campaign of `workload` to submit."""
        study = self._scratch / "study.yml"
        study.write_text(
            json.dumps({"name": "s", "workloads": [workload], "factors": {"nodes": 2}, "repeats": 1})
        )
        image, begun = {"bundles": ["hpcc"], "workloads": own}, time.monotonic()
        checked(self._deployment.play("image", "plan", shakedown_image=image, shakedown_studies=[str(study)]))
        return time.monotonic() - begun

    def deploy_the_default(self) -> float:
        return self._deploy("pingpong", [])

    def change_and_deploy(self) -> float:
        self._edition += 1
        own = str(own_workload.write(self._scratch, str(self._edition)))
        return self._deploy(own, [own])

    def require_the_last_change_to_run(self) -> None:
        campaigns = (self._deployment.directory / "campaigns").iterdir()
        newest = max(campaigns, key=lambda path: (path / "plan.json").stat().st_mtime)
        self._deployment.submit(newest)
        (run,) = self._deployment.finish(newest).runs
        if (ran := measurement(run, "edition")["value"]) != self._edition:
            raise RuntimeError(f"edition {self._edition} was deployed, and edition {ran:g} ran")


def measure(rounds: int = ROUNDS) -> Iterator[Row]:
    full: list[float] = []
    added: list[float] = []
    changed: list[float] = []
    with tempfile.TemporaryDirectory(prefix="rebuild.", dir=layout.HOME) as scratch:
        site = _Site(Path(scratch))
        for _ in range(rounds):
            site.start_afresh()
            full.append(site.deploy_the_default())
            added.append(site.change_and_deploy())
            changed += [site.change_and_deploy() for _ in range(CHANGES)]
            site.require_the_last_change_to_run()
        before_each = [seconds for seconds in full for _ in range(CHANGES)]
        yield paired("rebuild: a changed program", "s", changed, "full build", before_each, "at most", 0.25)
        yield paired("rebuild: the first program added", "s", added, "full build", full, "at most", None)
        shutil.rmtree(site.cache / "images")
        whole = [site.deploy_the_default()] * len(changed)
        yield paired("rebuild: a changed program", "s", changed, "packages cached", whole, "at most", None)


def rows() -> Iterator[Row]:
    control.down()
    namespaces.up(2, 1, "bookworm", lambda _: None)
    try:
        yield from measure()
    finally:
        control.down()
