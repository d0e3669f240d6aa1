"""What the tuner asks Slurm, since it can't trust its caller: who holds this node, and will the epilog run?"""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from shakedown.tuner.host import Host, TunerRefusal

# No field is one that a user writes, such as a job's name or comment.
_FORMAT = "%A|%U|%T|%h|%P|%v|%X"
_STATES = "RUNNING,SUSPENDED,STOPPED,CONFIGURING,COMPLETING"
_UNSET = ("", "(null)", "N/A", "*")


class Job(NamedTuple):
    id: str
    uid: str
    state: str
    sharing: str
    partition: str
    reservation: str
    specialized: str


def setting(config: str, key: str) -> list[str]:
    """From `scontrol show config`, which numbers the values of a key that may repeat."""
    found = re.findall(rf"^{key}(?:\[\d+\])?[ \t]*=[ \t]*(.*?)\s*$", config, re.MULTILINE)
    return [value for value in found if value not in _UNSET]


def takes_several_epilogs(config: str) -> bool:
    version = re.findall(r"\d+", "".join(setting(config, "SLURM_VERSION")))
    return tuple(map(int, version[:2])) >= (24, 5)


def epilogs_in(slurm_conf: str) -> list[str]:
    bare = re.sub(r"#.*", "", slurm_conf)
    return re.findall(r"(?<!\S)Epilog[ \t]*=[ \t]*\"?([^\s\"]+)", bare, re.IGNORECASE)


def _field(text: str, key: str) -> str:
    """Take the first match, since a node's comment and reason come later and are free text."""
    found = re.search(rf"(?<!\S){key}=(\S*)", text)
    return found[1] if found else ""


class SlurmClient:
    def __init__(self, host: Host) -> None:
        self._host = host

    def _ask(self, *arguments: str) -> str:
        try:
            return self._host.run(*arguments)
        except OSError as error:
            raise TunerRefusal(
                f"Slurm can't be asked ({error}); check tuning_slurm_bin and tuning_slurm_conf"
            ) from None

    @cached_property
    def _config(self) -> str:
        return self._ask("scontrol", "show", "config")

    @cached_property
    def name(self) -> str:
        if self._host.config.node:
            return self._host.config.node
        hostname = os.uname().nodename.partition(".")[0]
        names = self._ask("scontrol", "show", "aliases", hostname).split() or [hostname]
        if len(names) > 1:
            raise TunerRefusal(
                f"this machine is several Slurm nodes ({', '.join(names)}), so no job has it alone"
            )
        return names[0]

    @cached_property
    def _node(self) -> str:
        return self._ask("scontrol", "--all", "show", "node", self.name)

    def addresses(self) -> list[str]:
        """The addresses of the node and of the controllers, which Slurm writes as host or host(address)."""
        controllers = [
            entry.rstrip(")").rpartition("(")[2] for entry in setting(self._config, "SlurmctldHost")
        ]
        if not controllers:
            raise TunerRefusal(
                "`scontrol show config` names no SlurmctldHost, so Slurm's interface can't be told"
            )
        own = [_field(self._node, "NodeAddr") or self.name, _field(self._node, "BcastAddr")]
        return list(filter(None, [*controllers, *setting(self._config, "SlurmctldAddr"), *own]))

    def exclusive_job(self, uid: int) -> Job:
        """The user's job, if it has this node to itself and Slurm will put no other beside it."""
        listing = self._ask(
            "squeue",
            "--all",
            "--noheader",
            f"--nodelist={self.name}",
            f"--states={_STATES}",
            f"--format={_FORMAT}",
        )
        rows = [line.strip().split("|") for line in listing.splitlines() if line.strip()]
        if any(len(row) != len(Job._fields) for row in rows):
            raise TunerRefusal(f"squeue's answer is not understood: {listing[:200]!r}")
        jobs = [Job(*("" if word in _UNSET else word for word in row)) for row in rows]
        job = next((job for job in jobs if job.uid == str(uid) and job.state == "RUNNING"), None)
        if not job:
            raise TunerRefusal(f"you have no running job on {self.name}; ask from inside an exclusive job")
        # Specialized cores are allocated to nobody, and their job always has the whole node.
        allocated, usable = _field(self._node, "CPUAlloc"), _field(self._node, "CPUEfctv")
        whole = job.specialized or int(allocated) >= int(usable or _field(self._node, "CPUTot"))
        if len(jobs) > 1 or job.sharing != "NO" or not whole:
            raise TunerRefusal(
                f"job {job.id} doesn't hold {self.name} exclusively; submit it with --exclusive"
            )
        partition = self._ask("scontrol", "--all", "show", "partition", job.partition)
        if re.fullmatch(r"FORCE(?!:1$).*", _field(partition, "OverSubscribe")):
            raise TunerRefusal(f"partition {job.partition} forces jobs to share nodes; use another")
        if "SUSPEND" in _field(partition, "PreemptMode").upper():
            raise TunerRefusal(
                f"partition {job.partition} may suspend the job and start another on the tuned node; use another"
            )
        return job

    def _lines(self, name: str, depth: int = 0) -> Iterator[str]:
        for line in self._host.read_or_empty(name).splitlines():
            included = re.match(r"\s*include\s+([^\s#]+)", line, re.IGNORECASE)
            if included and depth < 8:
                pattern = included[1].replace("%c", "".join(setting(self._config, "ClusterName")))
                for other in self._host.glob(posixpath.join(posixpath.dirname(name), pattern)):
                    yield from self._lines(other, depth + 1)
            else:
                yield line

    def require_epilog(self) -> None:
        """Refuse unless Slurm will run the epilog that restores the node.

        slurmd can't be asked, so its configuration file is read. The controller's view of the configuration
        shows whether Slurm has reloaded that file.
        """
        ours, conf = f"{self._host.config.directory}/epilog", self._host.slurm_conf()
        local = epilogs_in("\n".join(self._lines(conf))) if conf else []
        views = {
            "the controller's configuration": setting(self._config, "Epilog"),
            conf or self._host.config.slurm_conf: local
            if takes_several_epilogs(self._config)
            else local[-1:],
        }
        for where, patterns in views.items():
            scripts = {
                script for pattern in patterns if pattern[0] == "/" for script in self._host.glob(pattern)
            }
            reached = scripts & {ours, self._host.config.drop_in}
            if not (reached and all(os.access(self._host.path(name), os.X_OK) for name in {ours, *reached})):
                raise TunerRefusal(
                    f"the epilog that restores the node is not in force: {where} doesn't run {ours}; "
                    "see 'The epilog' in docs/administration.md"
                )
        if not "".join(setting(self._config, "SlurmdUser")).endswith("(0)"):
            raise TunerRefusal("slurmd doesn't run as root, so its epilog could not restore the node")

    def drain(self, reason: str) -> None:
        self._ask("scontrol", "update", f"NodeName={self.name}", "State=DRAIN", f"Reason={reason}")
