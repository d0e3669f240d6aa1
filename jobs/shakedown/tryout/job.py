"""Planning one run, launching it in a job or in the user's allocation, and following its output."""

import codecs
import contextlib
import json
import os
import shlex
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from shakedown.browse import run_page
from shakedown.core import formatting, hostlist, records, slurm, walltime
from shakedown.core.errors import InputError
from shakedown.core.model.workload import WorkloadDict
from shakedown.core.run import failures
from shakedown.core.run.assessment import exited_badly
from shakedown.core.schema import RunResult
from shakedown.core.slurm_queue import Queue
from shakedown.node.probe.jobs import QUEUE_MINUTES, require_login_node, run_job
from shakedown.node.runner.single import LIVE, OUTCOME
from shakedown.plan import checks, sbatch
from shakedown.plan.design import Design, design_of
from shakedown.plan.write import write
from shakedown.spec.site import Site
from shakedown.spec.yamlfile import Document
from shakedown.tryout import matches

TRIES = "tries"  # In the site's directory.
_FOR_PARSER = "@shakedown "  # Such lines repeat the others.
_POLL_SECONDS = 0.2

Say = Callable[[str], None]


class Tried(NamedTuple):
    workload: WorkloadDict
    record: RunResult
    output: str
    saved: Path


def _allocated() -> list[str]:
    is_in_job = "SLURM_JOB_ID" in os.environ
    return hostlist.expand(os.environ.get("SLURM_JOB_NODELIST", "")) if is_in_job else []


def _design(site: Site, workload: str, levels: Mapping[str, str]) -> Design:
    study = {"name": "try", "workloads": [workload], "factors": dict(levels), "repeats": 1}
    if hosts := _allocated():
        limits = {"nodes": len(hosts), "limited_by": {"nodes": "the allocation that you are in"}}
        site = site.model_copy(update={"slurm": site.slurm.model_copy(update=limits)})
    return design_of(Document("try", study), site, {})


class _Follower(threading.Thread):
    """Prints a file's lines as they come. It is opened each time, since only that makes NFS look afresh."""

    def __init__(self, path: Path, say: Say) -> None:
        super().__init__(daemon=True)
        self._path, self._say, self._done = path, say, threading.Event()
        self._decoder, self._offset, self._rest = codecs.getincrementaldecoder("utf-8")("replace"), 0, ""

    def _catch_up(self) -> None:
        with contextlib.suppress(FileNotFoundError), self._path.open("rb") as file:
            if file.seek(0, os.SEEK_END) < self._offset:  # It was launched again, without the witness.
                self._offset = 0
            file.seek(self._offset)
            while chunk := file.read(1 << 20):
                *lines, self._rest = (self._rest + self._decoder.decode(chunk)).split("\n")
                if shown := [
                    line.rstrip("\r").rpartition("\r")[2]
                    for line in lines
                    if not line.startswith(_FOR_PARSER)
                ]:
                    self._say("\n".join(shown))
            self._offset = file.tell()

    def run(self) -> None:
        while not self._done.wait(_POLL_SECONDS):
            self._catch_up()

    def finish(self) -> None:
        self._done.set()
        self.join()
        self._catch_up()
        if self._rest:
            self._say(self._rest)


def _launch(planned: Design, directory: Path, say: Say) -> str:
    """What the runner itself printed."""
    site, (config,) = planned.plan["site"], planned.configs
    command = [site["python"], "-I", str(directory / "runner.pyz"), "try", str(directory)]
    what = f"{formatting.labelled(config.workload, config.factors)} on {formatting.count(config.shape.nodes, 'node')}"
    if _allocated():
        say(f"Running {what}, in job {os.environ['SLURM_JOB_ID']}.")
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        return (done.stdout + done.stderr).decode(errors="replace")
    wanted = walltime.minutes([walltime.Duration(0, config.timeout)])
    minutes = min(wanted, site["slurm"]["max_minutes"] or wanted)
    say(f"Running {what}, in a job of up to {minutes} minutes. Ctrl-C cancels it.")
    options = [f"--nodes={config.shape.nodes}", f"--time={minutes}", *slurm.share(site, config.shape.options)]
    settings, queue = sbatch.with_features(site["slurm"], config.shape.features), Queue.of(site["slurm"])
    options += config.shape.options
    return run_job(queue, settings, str(directory), "try", options, command, QUEUE_MINUTES, say)


def run(site: Site, workload: str, levels: Mapping[str, str], say: Say) -> Tried:
    require_login_node(site.directory)
    planned, home = _design(site, workload, levels), Path(site.directory, TRIES)
    for remark in (*(note for note in planned.notes if note not in site.notes), *checks.doubts(planned)):
        say(remark)
    home.mkdir(exist_ok=True)
    directory = Path(tempfile.mkdtemp(prefix=".", dir=home))
    ((name, described),) = planned.plan["workloads"].items()
    follower = _Follower(directory / LIVE, say)
    try:
        write(planned, directory)
        follower.start()
        try:
            complaint = _launch(planned, directory, say)
        finally:
            follower.finish()
        if OUTCOME not in os.listdir(directory):  # Listing it makes NFS forget that the file was not there.
            raise InputError(f"the run was not made: {complaint.strip().removeprefix('shakedown: ')[-800:]}")
        outcome = json.loads((directory / OUTCOME).read_bytes())
    finally:
        shutil.rmtree(directory, ignore_errors=True)
    if described["alone"] or described["server"]:
        say(outcome["output"].rstrip())
    records.replace(home / f"{name}.out", outcome["output"].encode(errors="replace"))
    return Tried(described, outcome["record"], outcome["output"], home / f"{name}.out")


def page(tried: Tried) -> Iterator[str]:
    """The verdict comes last, where the eye is."""
    record, reason = tried.record, tried.record.get("reason", "")
    was_launched, crashed = "command" in record, exited_badly(reason) or record["status"] == "timeout"
    if was_launched and not (crashed and not record["measurements"]):
        yield from run_page.proofs(record)
        yield from run_page.section("Metrics", list(matches.lines(tried.workload, record, tried.output)))
    yield from ("", *run_page.verdict(record, failures.telling_line(tried.output) if crashed else ""))
    if was_launched and not crashed and record["status"] != "ok":
        yield f"To try other patterns on its output, add: --output {shlex.quote(str(tried.saved))}"
