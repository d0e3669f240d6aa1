"""Energy through real collectors and a real Slurm, whose nodes are shown a replayed Cray meter."""

import threading
import time

import pytest
from bench.cluster import Deployment, checked, shell, wait_until

from shakedown.core import results
from shakedown.lab import control, layout, namespaces

pytestmark = [pytest.mark.extended, pytest.mark.last, pytest.mark.timeout(1800)]

HOME = layout.SHARED / "meter"
IDLE, BUSY = 100, 400  # Watts.
# In the node's own mount namespace, /sys becomes a directory that has the same entries, and one more.
SHOW = f"""
mkdir /run/sys; for entry in /sys/*; do mkdir /run$entry; mount --rbind $entry /run$entry; done
ln -s {HOME}/cray /run/sys/cray; mount --rbind /run/sys /sys
"""
ACCOUNT = """
sed -i 's,^JobAcctGatherType=.*,JobAcctGatherType=jobacct_gather/linux,' /etc/slurm/slurm.conf
echo AcctGatherEnergyType=acct_gather_energy/pm_counters >> /etc/slurm/slurm.conf
pid=$(cat /run/$0.pid); kill $pid; while kill -0 $pid 2> /dev/null; do sleep 0.2; done
/usr/sbin/$0 < /dev/null > /dev/null 2>&1
"""
STEP = {
    "name": "step",
    "command": [
        "sh",
        "-c",
        f"sleep 8; touch {HOME}/busy; sleep {{seconds}}; rm {HOME}/busy; echo took {{seconds}}",
    ],
    "parameters": {"seconds": 1},
    "metrics": {"time": {"unit": "s", "better": "lower", "pattern": r"took (\d+)"}},
    "mpi": False,
    "runs_in": "host",
    "ranks": {"per_node": 1},
}


def feed(over):
    counters, joules, then = HOME / "cray/pm_counters", 1e6, time.monotonic()
    while not over.wait(0.1):
        watts, now = BUSY if (HOME / "busy").exists() else IDLE, time.monotonic()
        joules, then = joules + watts * (now - then), now
        for name, text in ("energy", f"{joules:.0f} J"), ("power", f"{watts} W"):
            with (counters / name).open("r+") as file:  # In place, since Slurm may keep it open.
                file.write(f"{text} {time.time() * 1e6:.0f} us\n")


@pytest.fixture(scope="module")
def metered(lab):
    control.down()
    namespaces.up(2, 1, "bookworm", print)
    (counters := HOME / "cray/pm_counters").mkdir(parents=True, exist_ok=True)
    HOME.chmod(0o777)
    counters.chmod(0o755)
    for name in "energy", "power":
        (counters / name).write_text("1000000\n")
    over = threading.Event()
    threading.Thread(target=feed, args=(over,), daemon=True).start()
    try:
        for node in "head", *control.compute_nodes():
            shell(
                "sh",
                "-ec",
                SHOW + ACCOUNT,
                "slurmctld" if node == "head" else "slurmd",
                node=node,
                user="root",
            )
        wait_until(lambda: shell("sinfo", "--noheader", "--format=%T") == "idle\n", "the nodes")
        deployment = Deployment("energy")
        deployment.wipe()
        checked(deployment.play("probe", "image"))
        yield deployment
    finally:
        over.set()
        control.down()
        namespaces.up(2, 1, "bookworm", print)


def run_of(deployment, name, workload):
    study = {"name": name, "workloads": [workload], "factors": {"nodes": 1}, "energy": True, "repeats": 1}
    (run,) = deployment.run(study | {"timeout": 300}, {"step.yml": STEP}).runs
    assert run["status"] == "ok", run["reason"]
    return run


def assert_counted(run, source, seconds):
    energy, before = (results.find(run["measurements"], name) for name in ("energy", "startup_energy"))
    assert energy, run["flags"]
    assert (energy["source"], energy["value"]) == (source, pytest.approx(BUSY * seconds, rel=0.04))
    assert before["value"] == pytest.approx(IDLE * (run["seconds"] - seconds), abs=BUSY * 1.5)


def test_the_nodes_meter_gives_the_timed_part_and_withholds_a_short_one(metered):
    assert metered.site["node"]["meters"] == ["pm_counters"]
    assert_counted(
        run_of(metered, "own", {"name": "step.yml", "parameters": {"seconds": 12}}), "pm_counters", 12
    )
    assert (
        "use a larger size" in run_of(metered, "short", {"name": "cg", "size": "smoke"})["flags"]["no-energy"]
    )
    solver = run_of(metered, "solver", {"name": "cg", "parameters": {"cells": "64x64x64", "solves": 100}})
    assert results.find(solver["measurements"], "power")["value"] == pytest.approx(IDLE, rel=0.03), solver[
        "flags"
    ]


def test_slurm_is_asked_where_only_root_may_read_the_meter(metered):
    (HOME / "cray/pm_counters").chmod(0o700)
    run = run_of(metered, "slurm", {"name": "step.yml", "parameters": {"seconds": 50}})
    assert_counted(run, "slurm/pm_counters", 50)
