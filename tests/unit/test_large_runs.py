"""What changes when a run is large: reduced evidence, long output, and the exported hosts."""

import io

import evidence
import pytest
from bench import large_runs
from bench.fleets import Fleet
from bench.synthetic import write_runs
from sites import configuration

from shakedown.core.campaign import Campaign
from shakedown.core.factors import prove
from shakedown.core.model.evidence import Observed
from shakedown.core.parsers import parse
from shakedown.core.proofs.reduction import reduce
from shakedown.core.proofs.tally import taken_by_others
from shakedown.core.run.assessment import describe_flags
from shakedown.node.runner import outputs
from shakedown.paths import ROOT
from shakedown.transfer import exporting, importing


@pytest.mark.parametrize(
    "cpus", [("0", "1", "2", "3"), ("0", "0", "2", "3"), ("0", "1", "2"), ("0-7", "0-7", "0-7", "0-7")]
)
@pytest.mark.parametrize("layout", ["default", "cyclic", "unbound"])
def test_reduced_evidence_gives_the_same_claims_and_flags(cpus, layout):
    config = configuration("cg", nodes=2, ranks_per_node=4, layout=layout)
    whole = evidence.nodes(cpus, busy_cpus={"0": 9.0, "9": 8.0})
    for rank in (rank for node in whole.values() for rank in node["ranks"]):
        rank["cpu_seconds"] = 1.0
    reduced = {host: reduce(config, host, node) for host, node in whole.items()}
    assert not any(node["ranks"] or node["busy_cpus"] for node in reduced.values())
    assert prove(config, Observed(reduced)) == prove(config, Observed(whole))
    assert describe_flags(config, reduced) == describe_flags(config, whole)
    assert "busy-node" in describe_flags(config, reduced)
    assert taken_by_others(reduced["b"]) == taken_by_others(whole["b"])


@pytest.mark.parametrize("most_read", [10**9, 3000])
def test_no_result_is_lost_from_the_middle_of_a_long_output(monkeypatch, most_read):
    monkeypatch.setattr(outputs, "MOST_KEPT", 1000)
    monkeypatch.setattr(outputs, "MOST_READ", most_read)
    line = '@shakedown {{"kind":"measurement","metric":"m","value":{0},"unit":"s"}}\na table row, {0}\n'
    begin = '@shakedown {"kind":"begin","format":1,"benchmark":"b","ranks":2,"threads":1,"parameters":{}}\n'
    text = (
        begin
        + "".join(map(line.format, range(500)))
        + '@shakedown {"kind":"end","passed":true,"detail":""}\n'
    )
    read = outputs.read(io.BytesIO(text.encode()))
    assert (read == text) == (most_read > len(text))
    for kept in (read, outputs.abridged(read)):
        (run,) = parse("shakedown", kept)
        assert (run.status, [each["value"] for each in run.measurements]) == ("ok", list(range(500)))
    assert outputs.abridged(read).count("a table row") < 30


def test_an_export_grows_with_the_nodes_and_keeps_the_hosts(tmp_path):
    def exported(count):
        fleet = Fleet([f"n{place:04}" for place in range(count)])
        write_runs(tmp_path / str(count), [fleet.run("stream", fleet.nodes)])
        return fleet.nodes, exporting.to_csv(exporting.rows(Campaign(tmp_path / str(count))))

    (_, small), (nodes, large) = exported(20), exported(200)
    assert len(large) < 11 * len(small)
    heading, *rows = large.splitlines(keepends=True)
    (tmp_path / "sorted.csv").write_bytes(b"".join([heading, *reversed(rows)]))
    importing.import_files([tmp_path / "sorted.csv"], tmp_path / "again")
    assert [run["hosts"] for run in Campaign(tmp_path / "again").runs] == [nodes]


def test_past_64_nodes_the_runner_gets_reduced_evidence_and_proves_the_same():
    run = large_runs.measure(ROOT, 66).run
    claims = {claim["claim"]: claim for claim in run["proof"]}
    assert {claims[name]["verdict"] for name in ("world-size", "hosts", "binding")} == {"proved"}
    assert claims["hosts"]["detail"].startswith(
        "128 ranks on each of n00000, n00001, n00002, n00003 and 62 more"
    )
