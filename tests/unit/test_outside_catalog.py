"""The workloads that run other people's programs must ask for what their parsers give."""

import subprocess
from pathlib import Path

import outputs
import pytest
import yaml

from shakedown.core.parsers import parse
from shakedown.spec import workload as workloads

CATALOG = Path(__file__).resolve().parents[2] / "jobs/workloads"
SIZES = [2**power for power in range(23)]


def osu(title, header, columns=1):
    return f"# OSU MPI {title} Test\n# Size {header}\n" + "".join(f"{n}{' 2.50' * columns}\n" for n in SIZES)


def imb(name):
    rows = "".join(f"{size} 10 2.50 2.50\n" for size in SIZES)
    header = "#bytes #repetitions t[usec] Mbytes/sec"
    return f"# Benchmarking {name}\n# #processes = 2\n{header}\n{rows}# All processes entering MPI_Finalize\n"


OUTPUTS = {
    "osu-latency": osu("Latency", "Latency (us)"),
    "osu-bw": osu("Bandwidth", "Bandwidth (MB/s)"),
    "osu-bibw": osu("Bi-Directional Bandwidth", "Bandwidth (MB/s)"),
    "osu-mbw-mr": osu("Multiple Bandwidth / Message Rate", "MB/s Messages/s", 2),
    "osu-allreduce": osu("Allreduce Latency", "Avg Latency(us)"),
    "osu-alltoall": osu("All-to-All Personalized Exchange Latency", "Avg Latency(us)"),
    **{f"imb-{name.lower()}": imb(name) for name in ("PingPong", "Allreduce", "Alltoall")},
    "stream-reference": outputs.stream(),
    **{name: outputs.CASES[name].text for name in ("hpl", "hpcc", "hpcg", "minife", "vasp", "namd", "wrf")},
    **{f"{name}-reference": outputs.CASES[name].text for name in ("hpccg", "snap", "milc")},
}


def load(name):
    return yaml.safe_load((CATALOG / f"{name}.yml").read_text())


@pytest.mark.parametrize("name", OUTPUTS)
def test_an_entry_has_the_name_and_the_metrics_that_its_parser_gives(name):
    workload = load(name)
    assert workloads.load(CATALOG / f"{name}.yml").name == name
    (result,) = parse(workload["parser"], OUTPUTS[name])
    assert (result.workload.removesuffix("-reference"), result.status) == (
        name.removesuffix("-reference"),
        "ok",
    )
    given = [(row["metric"], row["unit"], row.get("better"), row.get("at")) for row in result.measurements]
    for metric, rule in workload["metrics"].items():
        assert (rule.get("from", metric), rule["unit"], rule["better"], rule.get("at")) in given


@pytest.mark.parametrize(
    ("name", "report"), [("hpcg", "HPCG-Benchmark_3.1_noon.txt"), ("minife", "miniFE.9x9x9.P1_noon.yaml")]
)
@pytest.mark.parametrize("status", [0, 3])
def test_a_report_with_a_timestamp_gets_a_fixed_name_and_a_failure_is_passed_on(
    name, report, status, tmp_path
):
    workload = load(name)
    program = tmp_path / "stand in"
    program.write_text(f"#!/bin/sh\necho figures > {report}\nexit {status}\n")
    program.chmod(0o755)
    command = [word.format(program=program, n=9) for word in workload["command"]]
    assert subprocess.run(command, cwd=tmp_path).returncode == status
    assert (tmp_path / workload["output_file"]).exists() == (status == 0)
