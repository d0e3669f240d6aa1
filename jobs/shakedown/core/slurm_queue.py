"""One cluster's queue: all of the user's jobs there, whatever the shell's variables or the site would hide."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from shakedown.core import slurm
from shakedown.core.errors import InputError
from shakedown.core.slurm import NoAnswer

if TYPE_CHECKING:
    from shakedown.core.model.site import SlurmDict

T = TypeVar("T")
PATIENCE_SECONDS = 1800  # A controller that has been silent for this long is given up.
CONFIGURATION = ("SLURM_CONF", "SLURM_CONF_SERVER")

FAILED_STATES = ("FAILED", "TIMEOUT", "OUT_OF_MEMORY", "NODE_FAIL", "BOOT_FAIL", "DEADLINE")
_ENDED_STATES = (*FAILED_STATES, "COMPLETED", "CANCELLED", "PREEMPTED", "REVOKED")
_HELD_STATES = ("REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT")
_HELD = re.compile(r"JobHeld|JobHoldMaxRequeue|requeued.(in.)?held")
# No other job's end can change these: it is over a limit by itself, has no right to run, or asks for too much.
_HOPELESS = re.compile(
    r"Per(Job|Node)(Limit)?$|^Partition(TimeLimit|NodeLimit|Config)|^QOSMin|^(QOS|Account)NotAllowed"
    r"|^Invalid(Account|QOS)|^BadConstraints|^DependencyNeverSatisfied|^ReservationDeleted"
)
_QUIET_SECONDS = 10  # Of waiting, before the reason is told.
_BETWEEN = "\x1f"  # Names, reasons and paths may hold any printable character.
_TIME = "%Y-%m-%dT%H:%M:%S"


class Job(NamedTuple):
    """A job, or one task of an array."""

    id: str  # 12, or 12_3.
    state: str
    reason: str = ""
    name: str = ""
    script: str = ""
    submitted: float = 0
    cluster: str = ""  # Empty for the one that the commands reach by themselves.

    @property
    def number(self) -> str:
        """The id of the job, or of the whole array."""
        return self.id.partition("_")[0]

    @property
    def task(self) -> int | None:
        task = self.id.partition("_")[2]
        return int(task) if task.isdigit() else None

    @property
    def has_ended(self) -> bool:
        return self.state in _ENDED_STATES

    @property
    def is_held(self) -> bool:
        return self.state in _HELD_STATES or (self.state == "PENDING" and bool(_HELD.search(self.reason)))

    @property
    def will_never_start(self) -> bool:
        return self.state == "PENDING" and bool(_HOPELESS.search(self.reason))

    @property
    def release_command(self) -> str:
        cluster = f" --clusters={self.cluster}" if self.cluster else ""
        return f"scontrol{cluster} release {self.number}"


def is_full(error: str) -> bool:
    """Every refusal by accounting speaks of a "job submit limit". The line before it names the true one."""
    if named := re.search(r"\b(?:QOS|Assoc|Max)[A-Z]\w+", error):
        return "Submit" in named[0]
    signs = ("job submit limit", "temporarily unable to accept job", "Resource temporarily unavailable")
    return any(sign in error for sign in signs)


def patiently(ask: Callable[[], T], say: Callable[[str], None] = lambda _: None) -> T:
    """Ask again for as long as Slurm gives no answer, up to PATIENCE_SECONDS."""
    begun, pause = time.monotonic(), 1
    while True:
        try:
            return ask()
        except NoAnswer as silence:
            if time.monotonic() - begun > PATIENCE_SECONDS:
                raise
            if pause == 1:
                say(f"{silence}. Trying again, for up to {PATIENCE_SECONDS // 60} minutes")
            time.sleep(pause)
            pause = min(2 * pause, 30)


def client_environment() -> dict[str, str]:
    """How this shell reaches Slurm, for the site file: where the commands are, and which cluster they ask."""
    found = {name: os.environ[name] for name in CONFIGURATION if name in os.environ}
    sbatch = shutil.which("sbatch")
    return {"PATH": os.path.dirname(sbatch), **found} if sbatch else found


@cache  # All of an array's tasks have the same time.
def _seconds(text: str) -> float:
    try:
        return time.mktime(time.strptime(text, _TIME))
    except ValueError:
        return 0


class Queue:
    def __init__(self, options: Mapping[str, str], client_env: Mapping[str, str] | None = None) -> None:
        """`options` are the site's for sbatch, and `client_env` is what `client_environment` gave the probe."""
        self.clusters = (options.get("clusters") or options.get("cluster") or "").split(",")
        self._env = env = slurm.submit_environment(options)
        if client_env:
            env["PATH"] = os.pathsep.join(filter(None, [env.get("PATH"), client_env.get("PATH")]))
        # Where the file is gone, Slurm's commands would wait a minute for it.
        if client_env and os.path.exists(client_env.get("SLURM_CONF", "/")):
            for name in CONFIGURATION:
                env.pop(name, None)
            env.update({name: client_env[name] for name in CONFIGURATION if name in client_env})

    @classmethod
    def of(cls, described: SlurmDict) -> Queue:
        return cls(described["options"], described["client_env"])

    def has(self, program: str) -> bool:
        """Is this command of Slurm's on this machine?"""
        return bool(shutil.which(program, path=self._env.get("PATH")))

    def _call(self, cluster: str, program: str, *arguments: str, timeout: float = 120) -> str:
        command = [program, *([f"--clusters={cluster}"] if cluster else []), *arguments]
        return slurm.call(command, timeout, self._env).stdout

    def show(self, what: str, timeout: float = 120) -> str:
        """`scontrol show`, hidden partitions and their nodes included."""
        return self._call(self.clusters[0], "scontrol", "--all", "show", what, timeout=timeout)

    def nodes_of(self, job: str) -> tuple[str, str]:
        """Anyone's job's state and host list, from the controller or else from accounting."""
        questions = (
            ("squeue", "--all", "--states=all", "--noheader", "--format=%T|%N"),
            ("sacct", "--noheader", "--parsable2", "--allocations", "--format=State,NodeList"),
        )
        for question in questions:
            try:
                lines = self._call(self.clusters[0], *question, f"--jobs={job}").splitlines()
            except NoAnswer:
                raise
            except InputError:
                continue
            if rows := [line.split("|") for line in lines if line.count("|") == 1]:
                lists = (nodes for _, nodes in rows if nodes not in ("", "None assigned"))
                return rows[-1][0].partition(" ")[0], ",".join(lists)
        return "", ""

    def jobs(self) -> list[Job]:
        """This user's jobs, an array's tasks one by one. Slurm remembers those that have ended for some minutes."""
        columns, found = _BETWEEN.join(("%i", "%T", "%r", "%j", "%o", "%V")), []
        for cluster in self.clusters:
            asked = ["--me", "--all", "--states=all", "--array", "--noheader", f"--format={columns}"]
            for line in self._call(cluster, "squeue", *asked).split("\n"):
                if line.count(_BETWEEN) == 5:
                    number, state, reason, name, script, submitted = line.split(_BETWEEN)
                    found.append(Job(number, state, reason, name, script, _seconds(submitted), cluster))
        return found

    def accounted(self, names: Collection[str], since: float) -> list[Job]:
        """This user's jobs of these names, as accounting has them. There are none where it is off."""
        asked = ["--noheader", "--parsable2", "--allocations", "--format=JobID,State,Submit,JobName"]
        asked += [f"--name={','.join(names)}", f"--starttime={time.strftime(_TIME, time.localtime(since))}"]
        found = []
        for cluster in self.clusters:
            with contextlib.suppress(InputError):
                for line in self._call(cluster, "sacct", *asked).splitlines():
                    if line.count("|") == 3:
                        number, state, submitted, name = line.split("|")
                        state = state.partition(" ")[0]  # "CANCELLED by 1000"
                        found.append(Job(number, state, "", name, "", _seconds(submitted), cluster))
        return found

    def submit(self, name: str, arguments: Sequence[str]) -> Job:
        """`name` is the one that the arguments or the script give the job. Site plugins may print lines too."""
        known = {job.number for job in patiently(self.jobs)}

        def attempt() -> Job:
            try:  # At MaxJobCount it retries for 120 s.
                printed = slurm.call(["sbatch", "--parsable", *arguments], 300, self._env).stdout
            except NoAnswer:  # It may be only the answer that was lost.
                for job in patiently(self.jobs):
                    if job.name == name and job.number not in known:
                        return job._replace(id=job.number)
                raise
            found = re.findall(r"^(\d+)(?:;(\S+))?$", printed, re.MULTILINE)
            if not found:
                raise InputError(f"sbatch printed no job id, but: {printed.strip()[-300:]}")
            number, cluster = found[-1]
            return Job(number, "PENDING", name=name, cluster=cluster if any(self.clusters) else "")

        return patiently(attempt)

    def cancel(self, jobs: Iterable[Job]) -> list[str]:
        """End these jobs, each array whole, and return their ids."""
        by_cluster: dict[str, set[str]] = {}
        for job in jobs:
            by_cluster.setdefault(job.cluster, set()).add(job.number)
        for cluster, numbers in by_cluster.items():
            self._call(cluster, "scancel", *sorted(numbers))
        return sorted(number for numbers in by_cluster.values() for number in numbers)

    def cancel_tasks(self, jobs: Iterable[Job]) -> None:
        """End these tasks, and not the rest of their arrays."""
        for job in jobs:
            self._call(job.cluster, "scancel", job.id)

    def _look_at(self, job: Job) -> Job | None:
        same = (each for each in self.jobs() if (each.id, each.cluster) == (job.id, job.cluster))
        return next(same, None)

    def wait_for(self, job: Job, seconds: float, say: Callable[[str], None] = lambda _: None) -> str:
        """Poll ever more gently, and return the state that it ended in, if Slurm still knows.

        The job is cancelled if we give up or are interrupted.
        """
        begun, told = time.monotonic(), ""
        try:
            while (now := patiently(lambda: self._look_at(job))) and not now.has_ended:
                waited = time.monotonic() - begun
                if now.will_never_start:
                    raise InputError(
                        f"job {job.id} can never start ({now.reason}); "
                        "choose another shakedown_partition, or another qos or account in shakedown_slurm_options"
                    )
                if now.is_held and "JobHeld" not in now.reason:  # A person's hold may yet be lifted.
                    raise InputError(
                        f"job {job.id} could not be launched, and Slurm held it ({now.reason}); "
                        "`sinfo -R` names a node whose prolog failed"
                    )
                if waited > seconds:
                    raise InputError(
                        f"job {job.id} is still {now.state} ({now.reason}) after {seconds:g} s; "
                        "raise shakedown_queue_minutes, or choose an emptier partition or a reservation"
                    )
                if now.state == "PENDING" and waited > _QUIET_SECONDS and now.reason != told:
                    say(f"Job {job.id} waits in the queue ({(told := now.reason)}).")
                time.sleep(min(0.5 + waited / 20, 30))
        except BaseException:
            with contextlib.suppress(NoAnswer):
                self.cancel([job])
            raise
        return now.state if now else ""
