"""One campaign and one probe, each from a shell with modules loaded, from a clean one, and from cron's."""

import json

from bench.cluster import shell

from shakedown.spec.site import Settings

SHELLS = {
    "loaded": ["bash", "-lc", 'module load tool/1 stray/1 && exec "$@"', "bash"],
    "clean": ["bash", "-lc", 'exec "$@"', "bash"],
    "cron": ["sh", "-c", 'exec env -i HOME="$HOME" LOGNAME="$LOGNAME" PATH=/usr/bin:/bin "$@"', "sh"],
}
MODULES = {
    "tool/1": "prepend-path PATH /opt/tool/bin\nprepend-path LD_LIBRARY_PATH /opt/tool/lib\nsetenv TOOL_HOME /opt/tool",
    "stray/1": "prepend-path LD_LIBRARY_PATH /opt/stray/lib\nsetenv UCX_TLS none\nsetenv OPAL_PREFIX /opt/stray",
}
TOOL = 'echo "has $TOOL_HOME,$UCX_TLS,$OPAL_PREFIX,$PATH,$LD_LIBRARY_PATH"; echo took 1'
WORKLOAD = {
    "name": "tool",
    "command": "tool",
    "modules": ["tool/1"],
    "runs_in": "host",
    "mpi": False,
    "ranks": {"per_node": 1},
    "metrics": {"time": {"unit": "s", "better": "lower", "pattern": r"took (\d+)"}},
}
_INSTALL = """
mkdir -p /opt/tool/bin /opt/tool/lib "$0/tool" "$0/stray"
printf '#%%Module\\n%s\\n' "$1" > "$0/tool/1"
printf '#%%Module\\n%s\\n' "$2" > "$0/stray/1"
printf '#!/bin/sh\\n%s\\n' "$3" > /opt/tool/bin/tool
chmod 755 /opt/tool/bin/tool
ln -sf /usr/bin/mpirun.openmpi /opt/tool/bin/mpirun
"""


def install(modulefiles):
    for node in ("head", "n1", "n2"):
        shell("sh", "-ec", _INSTALL, modulefiles, *MODULES.values(), TOOL, node=node, user="root")


def remove(modulefiles):
    for node in ("head", "n1", "n2"):
        shell("rm", "-r", "/opt/tool", f"{modulefiles}/tool", f"{modulefiles}/stray", node=node, user="root")


def assert_the_same_from_each(deployment, python):
    study = {"name": "shells", "workloads": "tool.yml", "factors": {"nodes": 1}, "repeats": len(SHELLS)}
    campaign = deployment.plan(study, {"tool.yml": WORKLOAD})
    for task, started in enumerate(SHELLS.values()):
        shell(*started, "sbatch", f"--array={task}", campaign / "b00001-1n.sbatch")
    finished = deployment.finish(campaign)
    assert [(run["status"], run["reason"]) for run in finished.runs] == [("ok", "")] * len(SHELLS)
    (had,) = {line for run in finished.runs for line in finished.output(run).splitlines() if "has " in line}
    assert had.startswith("has /opt/tool,,,/opt/tool/bin:") and ",/opt/tool/lib" in had and "stray" not in had
    assert not any("inherited_environment" in run["provenance"] for run in finished.runs)

    settings = Settings(directory=str(campaign), mpi={"tool": {"modules": ["tool/1"]}}).as_dict()
    probe = ["sh", "-ec", 'printf %s "$0" | "$1" "$2/runner.pyz" probe >&2; cat "$2/probe.json"']
    found = [
        json.loads(shell(*each, *probe, json.dumps(settings), python, campaign)) for each in SHELLS.values()
    ]
    assert all((each["mpi"], each["container"]) == (found[0]["mpi"], found[0]["container"]) for each in found)
    assert found[0]["mpi"]["tool"]["env"] == {
        "LD_LIBRARY_PATH": "/opt/tool/lib",
        "PATH": "/opt/tool/bin",
        "TOOL_HOME": "/opt/tool",
    }
