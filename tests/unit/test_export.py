import csv
import io
import json
import random

import outputs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shakedown.core import records, spreadsheet
from shakedown.core.campaign import Campaign
from shakedown.transfer import exporting, importing, masking

AWKWARD = '=HYPERLINK("x"), +1;\n\'@é'


def make_runs():
    noise = random.Random(5)
    for block in range(6):
        speed = noise.uniform(1, 3)
        for level, cost in (("old", 1.0), (AWKWARD, 0.9)):
            for profiled in (False, True):
                seconds = speed * cost * (1 + profiled) * noise.uniform(0.99, 1.01)
                yield {
                    "run": f"{block}-{cost}-{profiled}",
                    "block": f"b{block % 3}",
                    "attempt": str(block // 3),
                    "workload": "cg",
                    "factors": {"mpi": level, "status": "-1", "env.UCX_TLS": "rc,sm"},
                    "status": "ok",
                    "profiled": profiled,
                    "hosts": ["cn1.example.org", "cn10"],
                    "shape": {"nodes": 2, "ranks": 4, "threads": 1, "cores_per_node": 2},
                    "provenance": {"image": "/home/someuser/cn1/x.sif"},
                    "proof": [{"claim": "binding", "verdict": "unknown", "detail": ""}],
                    "measurements": [
                        {"metric": "time", "value": seconds, "unit": "s", "better": "lower"},
                        {"metric": "wait", "value": -1.5, "unit": "s"},
                        {
                            "metric": "latency",
                            "value": seconds,
                            "unit": "us",
                            "better": "lower",
                            "at": {"bytes": 8},
                        },
                        {
                            "metric": "link",
                            "value": 2.0,
                            "unit": "GB/s",
                            "better": "higher",
                            "at": {"node": "cn10"},
                        },
                    ],
                }
    failed = {"status": "timeout", "reason": "stuck on login7", "measurements": []}
    yield {
        "run": "late",
        "block": "b9",
        "attempt": "0",
        "workload": "cg",
        "factors": {"mpi": "old"},
        **failed,
    }


@pytest.fixture
def campaign(tmp_path):
    directory = tmp_path / "original"
    (directory / "records").mkdir(parents=True)
    (directory / "campaign.json").write_text('{"format": 1, "id": "c1", "name": "original"}')
    (directory / "records/b.jsonl").write_bytes(b"".join(records.encode("run", run) for run in make_runs()))
    return directory


def export(campaign, kind):
    path = campaign.with_suffix(f".{kind}")
    path.write_bytes(exporting.WRITERS[kind](exporting.rows(Campaign(campaign))))
    return path


def essence(directory):
    runs = Campaign(directory).runs
    pairs = [(run["block"], run["attempt"]) for run in runs]
    kept = ("workload", "factors", "status", "reason", "measurements", "hosts", "shape", "provenance")
    return [
        ([run.get(key) for key in kept], bool(run.get("profiled")), pairs.index(pair))
        for run, pair in zip(runs, pairs, strict=True)
    ]


@pytest.mark.parametrize("kind", exporting.WRITERS)
def test_an_export_imports_as_the_same_runs_with_the_same_pairs(campaign, tmp_path, kind):
    importing.import_files([export(campaign, kind)], tmp_path / "copy")
    assert essence(tmp_path / "copy") == essence(campaign)


def test_an_export_compares_as_its_campaign_does(campaign, tmp_path, cli):
    cli("export", campaign, "--out", tmp_path / "out.parquet")
    importing.import_files([tmp_path / "out.parquet"], tmp_path / "copy")
    before, after = (
        json.loads(
            cli("compare", path, "--by", "mpi", "--baseline", "old", "--format", "json", expect=None).stdout
        )
        for path in (campaign, tmp_path / "copy")
    )
    assert any(row["verdict"] == "better" and row["paired"] for row in before)
    assert after == before


def test_an_export_adds_nothing_to_its_own_campaign_or_to_its_twin_in_another_format(campaign, tmp_path):
    (tmp_path / "log").write_text(outputs.stream(threads=1) + outputs.stream(threads=2))
    importing.import_files([tmp_path / "log"], campaign, {"os": "a"})
    files = [export(campaign, kind) for kind in exporting.WRITERS]
    assert [len(outcome.added) for outcome in importing.import_files(files, campaign)] == [0, 0, 0]
    assert [len(outcome.added) for outcome in importing.import_files(files, tmp_path / "copy")] == [27, 0, 0]


def test_csv_has_curve_columns_a_row_for_an_empty_run_and_no_formula(campaign, cli):
    rows = list(csv.DictReader(io.StringIO(cli("export", campaign, "--format", "csv").stdout)))
    assert [row["at.bytes"] for row in rows[:4]] == ["", "", "8", ""]
    assert (rows[-1]["status"], rows[-1]["metric"], rows[-1]["value"]) == ("timeout", "", "")
    assert {cell for row in rows for cell in row.values() if cell.startswith(tuple("=+-@"))} == {"-1.5"}


@given(st.text("'=+-@\ta1"))
def test_defused_text_is_no_formula_and_comes_back_exactly(text):
    assert not spreadsheet.defuse(text).startswith(tuple("=+-@\t"))
    assert spreadsheet.restore(spreadsheet.defuse(text)) == text


def test_a_mask_hides_every_host_and_user_and_keeps_them_distinct(campaign, cli):
    masked = cli("export", campaign, "--format", "json", "--mask").stdout
    plain = export(campaign, "json").read_text()
    for name in ("cn1", "example.org", "someuser", "login7"):
        assert name in plain
        assert name not in masked
    rows = json.loads(masked)
    assert [row["value"] for row in rows] == [row["value"] for row in json.loads(plain)]
    assert (rows[3]["run.hosts"], rows[3]["at.node"]) == ("host-1 host-2", "host-2")


def test_a_mask_hides_the_local_user_in_a_level_but_not_inside_a_word():
    assert masking.mask([{"build": "sam-tuned same"}], {"sam"}) == [{"build": "user-1-tuned same"}]


def test_parquet_is_not_poured_onto_the_terminal(campaign, cli):
    assert "--out" in cli("export", campaign, "--format", "parquet", expect=2).stderr
