"""The lab as a user meets it, for the end-to-end tests and the benchmarks."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import time
import urllib.parse
import urllib.request
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from shakedown.core import results
from shakedown.core.campaign import Campaign
from shakedown.core.schema import Measurement, Run
from shakedown.lab import control, layout, namespaces
from shakedown.paths import ROOT
from shakedown.spec import catalog, yamlfile

T = TypeVar("T")


def wait_until(condition: Callable[[], T], what: str, seconds: float = 120, pause: float = 0.3) -> T:
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds:g} s for {what}")
        time.sleep(pause)
    return found


def checked(done: subprocess.CompletedProcess[str]) -> str:
    if done.returncode:
        raise RuntimeError(
            f"{done.args} exited with {done.returncode}:\n{done.stdout[-4000:]}{done.stderr[-2000:]}"
        )
    return done.stdout


def on_node(
    *command: object, node: str = "head", user: str = layout.USER
) -> subprocess.CompletedProcess[str]:
    words = control.ssh_command(node, list(map(str, command)), user)
    return subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)


def shell(*command: object, node: str = "head", user: str = layout.USER) -> str:
    return checked(on_node(*command, node=node, user=user))


def kill_everything(job: str) -> None:
    """The collectors too, so nothing but the epilog is left to restore."""
    for node in reversed(control.compute_nodes()):
        listing = shell("scontrol", "listpids", job, node=node, user="root").splitlines()[1:]
        on_node("kill", "-KILL", *(pid for line in listing if int(pid := line.split()[0]) > 1), node=node)


def prometheus(expression: str, at: float | None = None) -> list[dict[str, Any]]:
    query = urllib.parse.urlencode({"query": expression, **({"time": at} if at else {})})
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"{prometheus_url()}/api/v1/query?{query}", timeout=30) as answer:
        return list(json.load(answer)["data"]["result"])


def prometheus_url() -> str:
    return f"http://127.0.0.1:{control.running()['ports']['prometheus']}"


class Deployment:
    """A shakedown_dir of its own on the running lab. `variables` replace those of inventories/lab."""

    def __init__(self, name: str, **variables: Any) -> None:
        self.directory = layout.SHARED / name
        self.variables = {"shakedown_dir": str(self.directory), "grafana_download": False, **variables}
        if str(layout.COMMANDS) not in os.environ["PATH"].split(":"):
            os.environ["PATH"] = f"{layout.COMMANDS}:{os.environ['PATH']}"

    def wipe(self) -> None:
        shutil.rmtree(self.directory, ignore_errors=True)

    def play(
        self, *playbooks: str, options: tuple[str, ...] = (), **more: Any
    ) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-m", "ansible", "playbook", "-i", "inventories/lab", *options]
        command += ["-e", json.dumps(self.variables | more), *(f"playbooks/{name}.yml" for name in playbooks)]
        return subprocess.run(
            command, cwd=ROOT, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )

    @property
    def site(self) -> dict[str, Any]:
        return dict(json.loads((self.directory / "site.json").read_text()))

    def plan(
        self,
        study: Mapping[str, Any],
        files: Mapping[str, Any] | None = None,
        site: Mapping[str, Any] | None = None,
    ) -> Path:
        """`files` go beside the study, as text or as data. `site` stands in for the probed one."""
        sources, out = (self.directory / part / str(study["name"]) for part in ("studies", "campaigns"))
        shutil.rmtree(out, ignore_errors=True)
        sources.mkdir(parents=True, exist_ok=True)
        for name, content in {"study.yml": study, "site.json": site or self.site, **(files or {})}.items():
            (sources / name).write_text(
                content if isinstance(content, str) else json.dumps(content, indent=1)
            )
        command: list[Path | str] = [
            "plan",
            sources / "study.yml",
            "--site",
            sources / "site.json",
            "--out",
            out,
        ]
        checked(
            subprocess.run(
                [sys.executable, "-m", "shakedown", *command], capture_output=True, text=True, check=False
            )
        )
        for path in (out, *out.rglob("*")):
            os.chown(path, layout.UID, layout.UID)
        return out

    @staticmethod
    def shipped(name: str, **changes: Any) -> dict[str, Any]:
        return {**yamlfile.read(catalog.find_study(name)).data, **changes}

    def submit(self, campaign: Path, *options: str) -> list[str]:
        """By plain sbatch, as the ordinary user. Returns the job ids."""
        scripts = sorted(campaign.glob("*.sbatch"))
        return [shell("sbatch", "--parsable", *options, script).strip() for script in scripts]

    def finish(self, campaign: Path, seconds: float = 600) -> Campaign:
        """Wait on the head, where looking costs the nodes' cores least."""
        shell(
            "timeout",
            seconds,
            "sh",
            "-c",
            'while [ -n "$(squeue --noheader --format=%i)" ]; do sleep 0.5; done',
        )
        return Campaign(campaign)

    def run(
        self,
        study: Mapping[str, Any],
        files: Mapping[str, Any] | None = None,
        site: Mapping[str, Any] | None = None,
    ) -> Campaign:
        campaign = self.plan(study, files, site)
        self.submit(campaign)
        return self.finish(campaign)


def measurement(run: Run, metric: str) -> Measurement:
    """A headline figure if there is one, or else the first point of the curve."""
    if run["status"] != "ok":
        raise RuntimeError(f"{run['workload']} {run['factors']} is {run['status']}: {run['reason']}")
    return min(
        (each for each in results.one_each(run["measurements"]) if each["metric"] == metric),
        key=lambda each: "at" in each,
    )


@contextlib.contextmanager
def fresh_lab(*playbooks: str, **variables: Any) -> Iterator[Deployment]:
    control.down()
    namespaces.up(2, 1, "bookworm", lambda _: None)
    try:
        deployment = Deployment("bench", **variables)
        deployment.wipe()
        checked(deployment.play("probe", "image", *playbooks))
        yield deployment
    finally:
        control.down()
