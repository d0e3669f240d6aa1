"""Slurm's commands, and what they print."""

from __future__ import annotations

import os
import re
import subprocess
import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from shakedown.core.errors import InputError

if TYPE_CHECKING:
    from shakedown.core.model.settings import SlurmSettingsDict
    from shakedown.core.model.site import SiteDict

# What a job's or a shell's environment would slip into a step as options.
_STEP_OPTIONS = re.compile(
    r"SRUN_|SLURM_(CPU_BIND|MEM_BIND|CPU_FREQ_REQ|DISTRIBUTION|HINT|MPI_TYPE|NTASKS|NPROCS|CPUS_PER_TASK"
    r"|TRES_PER_TASK|THREADS_PER_CORE|LABELIO|OVERCOMMIT|EXPORT_ENV|MEM_PER_CPU|STEP|PMI)"
)
# Why a job waits, if no other job's end can change that: it is over a limit by itself, or has no right to run.
_HOPELESS = re.compile(r"Per(Job|Node)(Limit)?$|^Partition(Time|Node)Limit|^QOSMin|^(QOS|Account)NotAllowed")


def will_never_start(reason: str) -> bool:
    return bool(_HOPELESS.search(reason))


def is_queue_full(error: str) -> bool:
    """Every refusal by accounting speaks of a "job submit limit". The line before it names the true one."""
    if named := re.search(r"\b(?:QOS|Assoc|Max)[A-Z]\w+", error):
        return "Submit" in named[0]
    signs = ("job submit limit", "temporarily unable to accept job", "Resource temporarily unavailable")
    return any(sign in error for sign in signs)


def step_environment(environment: Mapping[str, str]) -> dict[str, str]:
    kept = {name: value for name, value in environment.items() if not _STEP_OPTIONS.match(name)}
    return {**kept, "SLURM_EXPORT_ENV": "ALL"}


def submit_environment() -> dict[str, str]:
    """Submitting from inside a job would hand its shape to the new one."""
    return {
        name: value
        for name, value in os.environ.items()
        if name == "SLURM_CONF" or not name.startswith(("SLURM_", "SRUN_", "PMIX_RANK", "PMI_"))
    }


def call(command: Sequence[str], timeout: float = 120) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=submit_environment(),
            timeout=timeout,
            check=False,
        )
    except FileNotFoundError:
        raise InputError(f"{command[0]} is not on PATH; run this on a login node of the cluster") from None
    except subprocess.TimeoutExpired:
        raise InputError(f"{command[0]} gave no answer in {timeout:g} s; check `scontrol ping`") from None
    if done.returncode:
        raise InputError(f"{command[0]} failed: {done.stderr.strip()[-600:]}")
    return done


def submit(arguments: Sequence[str]) -> str:
    """The new job's id. Site plugins may print lines of their own."""
    printed = call(["sbatch", "--parsable", *arguments], 300).stdout  # At MaxJobCount it retries for 120 s.
    found = re.findall(r"^(\d+)(?:;\S+)?$", printed, re.MULTILINE)
    if not found:
        raise InputError(f"sbatch printed no job id, but: {printed.strip()[-300:]}")
    return str(found[-1])


def own_jobs() -> list[dict[str, str]]:
    """This user's jobs that have not ended, an array's tasks one by one."""
    listing = call(["squeue", "--me", "--noheader", "--array", "--format=%i|%K|%T|%r|%j"]).stdout
    keys = ("job", "task", "state", "reason", "name")
    return [dict(zip(keys, line.split("|", 4))) for line in listing.splitlines() if line.count("|") >= 4]


def wait_for(job: str, seconds: float) -> None:
    """Poll ever more gently, and cancel the job if we give up or are interrupted."""
    begun = time.monotonic()
    try:
        while waiting := [entry for entry in own_jobs() if entry["job"] == job]:
            waited = time.monotonic() - begun
            if will_never_start(waiting[0]["reason"]):
                raise InputError(
                    f"job {job} can never start ({waiting[0]['reason']}); "
                    "choose another shakedown_partition, or another qos or account in shakedown_slurm_options"
                )
            if waited > seconds:
                raise InputError(
                    f"job {job} is still {waiting[0]['state']} ({waiting[0]['reason']}) after {seconds:g} s; "
                    "raise shakedown_queue_minutes, or choose an emptier partition or a reservation"
                )
            time.sleep(min(0.5 + waited / 20, 30))
    except BaseException:
        call(["scancel", job])
        raise


def parse_config(text: str) -> dict[str, str]:
    """`scontrol show config`. Unset values are left out."""
    pairs = re.findall(r"^(\w+)[ \t]*= ?(.*?)\s*$", text, re.MULTILINE)
    return {key: value for key, value in reversed(pairs) if value not in ("(null)", "")}


def parse_entities(text: str, first_key: str) -> list[dict[str, str]]:
    """`scontrol show nodes` or `partitions`, whose values may hold spaces and equals signs."""
    entities = []
    for chunk in re.split(rf"^[ \t]*(?={first_key}=)", text, flags=re.MULTILINE)[1:]:
        pairs = re.findall(r"(?<!\S)([A-Z][\w/:]*)=(.*?)(?=\s+[A-Z][\w/:]*=|\s*$)", chunk, re.MULTILINE)
        entities.append({key: value for key, value in reversed(pairs) if value != "(null)"})
    return entities


def parse_mpi_plugins(text: str) -> list[str]:
    """`srun --mpi=list`, in the old layout (on standard error) or the new."""
    return sorted(set(re.findall(r"^(?:srun:)?[ \t]*(\w+)[ \t\r]*$", text, re.MULTILINE)))


def parse_minutes(limit: str) -> int | None:
    """A time limit as Slurm prints it, [days-]hours:minutes:seconds; None if there is none."""
    match = re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):\d+", limit)
    return int(match[1] or 0) * 1440 + int(match[2] or 0) * 60 + int(match[3]) if match else None


def job_options(slurm: SlurmSettingsDict) -> list[str]:
    """What every job at a site asks for."""
    options = [f"--partition={slurm['partition']}"] if slurm["partition"] else []
    sets_memory = slurm["options"].keys() & {"mem", "mem-per-cpu", "mem-per-gpu"}
    options += ["--exclusive"] if slurm["exclusive"] else []
    options += ["--mem=0"] if slurm["exclusive"] and not sets_memory else []
    return options + [
        f"--{name}={value}" if value else f"--{name}" for name, value in slurm["options"].items()
    ]


def share(site: SiteDict, options: Sequence[str] = ()) -> list[str]:
    """A shared node gives only what is asked for, in Slurm's CPUs, which may be hardware threads. An exclusive
    one is laid out by each run's srun; and a job whose `options` reserve CPUs is exclusive."""
    if site["slurm"]["exclusive"] or any("-spec=" in option for option in options):
        return []
    node = site["node"]
    cores = sum(map(len, node["cores"]))
    each = node["slurm_cpus"] // cores if node["slurm_cpus"] else node["threads_per_core"]
    return [f"--ntasks-per-node={cores}", *([f"--cpus-per-task={each}"] if each > 1 else [])]
