"""Slurm's binding of several ranks and threads, on a lab whose nodes have two cores."""

import pytest
from bench.cluster import Deployment, checked

from shakedown.core.hostlist import expand_cpus
from shakedown.lab import control, namespaces

pytestmark = [pytest.mark.extended, pytest.mark.last]


def test_ranks_and_threads_get_cores_of_their_own(lab):
    control.down()
    namespaces.up(2, 2, "bookworm", print)
    deployment = Deployment("cores")
    deployment.wipe()
    checked(deployment.play("probe", "image"))
    layouts = {"layout": ["mpi", "rank-per-numa", "unbound", "core-spec"]}
    workloads = [{"name": "cg", "factors": layouts}, "stream", "memory-latency", "peak-flops", "os-noise"]
    study = {"name": "cores", "workloads": workloads, "factors": {"nodes": 1}, "size": "smoke", "repeats": 1}
    campaign = deployment.run(study)
    found = {}
    for run in campaign.runs:
        assert run["status"] == "ok", f"{run['workload']} {run['factors']}: {run['reason']}"
        (node,) = campaign.unpack(run["detail"])["nodes"].values()
        found[run["factors"].get("layout")] = [
            [expand_cpus(cpus) for cpus in rank["thread_cpus"]] for rank in node["ranks"]
        ]
    ([first],), ([second],) = found["mpi"]
    assert first != second
    assert found["rank-per-numa"] == [[[first], [second]]]
    assert found["unbound"] == [[[first, second]]] * 2
    if any("--core-spec=1" in script.read_text() for script in campaign.directory.glob("*.sbatch")):
        assert len(found["core-spec"]) == 1
