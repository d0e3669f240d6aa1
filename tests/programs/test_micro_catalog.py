import pytest
import yaml
from bench.programs import ROOT, SOURCE

from shakedown.core import formula
from shakedown.core.results import main_metric

PROGRAMS = {source.stem for source in SOURCE.glob("micro/*.c")}
CATALOG = [yaml.safe_load(path.read_text()) for path in sorted(ROOT.glob("jobs/workloads/*.yml"))]
OURS = [one for one in CATALOG if one.get("kind") == "micro" and one.get("parser") == "shakedown"]


def smoke_command(workload, given, **changed):
    parameters = workload["parameters"] | workload["sizes"]["smoke"]["parameters"] | changed
    texts = {name: str(value) for name, value in parameters.items()}
    parameters |= formula.as_words(workload.get("computed", {}), {"ranks_per_node": "4"} | given | texts)
    return workload["command"].format(**parameters).split()


def test_every_program_is_in_the_catalog():
    assert {workload["command"].split()[0] for workload in OURS} == PROGRAMS


@pytest.mark.parametrize("workload", OURS, ids=lambda workload: workload["name"])
def test_the_smoke_size_gives_the_promised_metrics_under_the_sanitizers(run, pretend, workload, tmp_path):
    command = smoke_command(workload, {"memory_mb": "800"})
    ranks, threads = (2, 2) if workload.get("threads") == "fill" else (4, 1)
    result = run(
        *command, ranks=ranks, threads=threads, sanitize=True, env=pretend(node_ranks=1), cwd=tmp_path
    )
    compared = [m for m in result.measurements if "at" not in m and "better" in m]
    assert result.workload == workload["name"]
    assert {m["metric"]: {"unit": m["unit"], "better": m["better"]} for m in compared} == {
        name: {"unit": rule["unit"], "better": rule["better"]} for name, rule in workload["metrics"].items()
    }
    by_node = {rule["by_node"] + "_by_node" for rule in workload["metrics"].values() if "by_node" in rule}
    assert by_node <= {m["metric"] for m in result.measurements}
    assert main_metric(m["metric"] for m in compared) == main_metric(workload["metrics"])


def test_another_mpi_builds_and_runs_them(run):
    assert run("bandwidth", "--seconds", 0.01, "--max-bytes", 8, ranks=2, mpi="mpich").ranks == 2
