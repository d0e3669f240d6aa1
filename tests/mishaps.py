"""Things that go wrong on a cluster, done to the lab's own nodes."""

import contextlib

from bench.cluster import on_node, shell, wait_until

STEP = {
    "name": "step",
    "runs_in": "host",
    "mpi": False,
    "command": ["sh", "-c", 'while [ -e "$GATE" ] && [ {x} = 2 ]; do sleep 0.1; done; echo took 1.{x}'],
    "parameters": {"x": 0, "gate": ""},
    "env": {"GATE": "{gate}"},
    "metrics": {"time": {"unit": "s", "better": "lower", "pattern": r"took (\S+)"}},
}


def kill(pattern, node, signal="KILL"):
    """Whether there was such a process. A lab node sees only its own."""
    pid = on_node("pgrep", "--oldest", "--full", pattern, node=node).stdout.strip()
    return bool(pid) and not on_node("kill", f"-{signal}", pid, node=node).returncode


def kill_node(node):
    """End Slurm's daemons and the jobs' processes there, and spare slurmctld its five minutes' wait."""
    in_jobs = on_node("sh", "-c", "grep -lz ^SLURM_JOB_ID= /proc/[0-9]*/environ", node=node).stdout
    pids = shell("ps", "-C", "slurmd,slurmstepd", "-o", "pid=", node=node).split()
    pids += [path.split("/")[2] for path in in_jobs.split()]
    on_node("kill", "-KILL", *pids, node=node, user="root")
    shell("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=no answer", user="root")


def revive_node(node):
    if on_node("pgrep", "--exact", "slurmd", node=node).returncode:
        shell("/usr/sbin/slurmd", "-c", node=node, user="root")

    def is_up():
        on_node("scontrol", "update", f"NodeName={node}", "State=RESUME", user="root")
        return shell("sinfo", "--noheader", f"--nodes={node}", "--format=%t").strip() in ("idle", "alloc")

    wait_until(is_up, f"{node} to return")


def hurry():
    """A job that was put back waits two minutes."""
    for job in shell("squeue", "--noheader", "--states=PENDING", "--format=%A").split():
        on_node("scontrol", "update", f"JobId={job}", "StartTime=now", user="root")


def restart_controller():
    shell("scontrol", "shutdown", "slurmctld", user="root")
    start = "while pgrep -x slurmctld > /dev/null; do sleep 0.2; done; /usr/sbin/slurmctld"
    shell("sh", "-c", start, user="root")


@contextlib.contextmanager
def slurm_setting(line, files):
    for name, text in files.items():
        shell("sh", "-c", 'printf %s "$1" > "/etc/slurm/$0"', name, text, user="root")
    shell("sh", "-c", 'echo "$0" >> /etc/slurm/slurm.conf', line, user="root")
    try:
        shell("scontrol", "reconfigure", user="root")
        yield
    finally:
        shell("sed", "-i", "$d", "/etc/slurm/slurm.conf", user="root")
        shell("scontrol", "reconfigure", user="root")
