"""Shared nodes, and the limits of Slurm's accounting."""

import pytest
import recorded
from bench.cluster import on_node, wait_until
from guests import ONE_MPI, TINY_CG, Cluster, verdicts

pytestmark = pytest.mark.vm

NOTHING = {
    "name": "nothing",
    "command": ["echo", "took", "1"],
    "metrics": {"time": {"unit": "s", "better": "lower", "pattern": r"took (\d+)"}},
    "mpi": False,
    "runs_in": "host",
    "ranks": {"per_node": 1},
}


@pytest.fixture(scope="module")
def modest(as_found):
    """No whole nodes, and the QOS `debug`: ten minutes, one node, two jobs."""
    found = Cluster(
        "modest", shakedown_exclusive=False, shakedown_slurm_options={"qos": "debug"}, shakedown_mpi=ONE_MPI
    )
    found.deploy("probe", "image")
    return found


def test_on_shared_nodes_steps_that_take_every_core_or_thread_fit(modest):
    assert modest.site["container"]["shares_namespace"]
    factors = {"layout": ["mpi", "mpi-smt", "core-spec"], "nodes": 1}
    campaign = modest.run({"name": "shared", "workloads": [TINY_CG], "factors": factors})
    assert not any("--exclusive" in script.read_text() for script in campaign.directory.glob("*.sbatch"))
    assert {run["factors"]["layout"]: run["shape"]["ranks"] for run in campaign.runs} == {
        "mpi": 4,
        "mpi-smt": 8,
        "core-spec": 3,
    }
    assert all(set(verdicts(run).values()) == {"proved"} and run["status"] == "ok" for run in campaign.runs)


def test_a_plan_keeps_within_the_qos_and_submit_feeds_its_queue(modest):
    slurm = modest.site["slurm"]
    assert (slurm["max_minutes"], slurm["nodes"], slurm["max_submit"]) == (10, 1, 2)
    study = {"name": "qos", "workloads": "w.yml", "factors": {"nodes": [1, 2]}, "repeats": 3, "timeout": 3600}
    path = modest.plan(study, {"w.yml": NOTHING})
    header = modest.fetch(path).header
    assert [(array["blocks"], array["minutes"]) for array in header["arrays"]] == [(2, 10), (1, 10)]
    assert "a job can have 1 under the QOS debug" in header["skipped"][0]["reason"]
    assert any("You may queue 2 jobs under the QOS debug" in note for note in header["notes"])
    assert "The queue is full" in modest.ask("submit", path).stdout
    assert [run["status"] for run in modest.finish(path).runs] == ["ok"] * 3


def test_a_job_over_a_limit_is_told_the_real_reason_whether_denied_or_left_pending(cluster):
    """The plans are for a site that was probed before it had limits."""
    study, said = {"name": "over", "workloads": "w.yml", "factors": {"nodes": 1}, "timeout": 4 * 3600}, {}
    site = cluster.site
    site["slurm"] |= {"max_minutes": 720, "limited_by": {}}
    pending = cluster.plan(study, {"w.yml": NOTHING}, site)
    cluster.submit(pending)
    wait_until(lambda: "will never start" in cluster.ask("status", pending).stdout, "the reason", pause=2)
    status = cluster.ask("status", pending)
    assert status.returncode == 1
    assert "QOSMaxWallDurationPerJobLimit" in status.stdout and "Next: shakedown cancel" in status.stdout

    site["slurm"]["options"] = {"qos": "debug"}
    denied = cluster.ask("submit", cluster.plan(study, {"w.yml": NOTHING}, site))
    assert denied.returncode == 2 and "queue is full" not in denied.stdout
    assert "QOSMaxWallDurationPerJobLimit" in denied.stderr

    for name, option in {"time": "--time=11", "nodes": "--nodes=2", "submit": "--array=1-3"}.items():
        said[name] = on_node("sbatch", "--qos=debug", "--time=1", option, "--wrap=true").stderr
        assert "job submit limit" in said[name]
    recorded.keep("refusals", said)
