"""A parser is one module and one line that registers it."""

import pytest

from shakedown.core import parsers
from shakedown.core.campaign import Campaign
from shakedown.spec import workload
from shakedown.transfer import importing

MODULE = r"""
from shakedown.core.parsers.reading import Program, RunBuilder, count, first


def read(text: str) -> list[RunBuilder]:
    run = RunBuilder("toy", "ok", ranks=count("ranks: ", text))
    if "Toy done" not in text:
        run.stop_short(text, "'Toy done'")
    run.need("time", first(r"^elapsed: (\S+) s", text), "s", "lower")
    return [run]


PROGRAM = Program(read, opens=(r"Toy solver v\d",))
"""
LOG = "Toy solver v1\nranks: 8\nelapsed: 12.5 s\nToy done\nToy solver v1\nranks: 8\nela"


@pytest.fixture(autouse=True)
def registered(tmp_path, monkeypatch):
    (tmp_path / "toy_parser.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(parsers.MODULES, "toy", "toy_parser")


def test_import_recognises_its_output(tmp_path):
    (tmp_path / "job.out").write_text(LOG)
    importing.import_files([tmp_path / "job.out"], tmp_path / "campaign")
    whole, cut = sorted(Campaign(tmp_path / "campaign").runs, key=lambda run: run["status"])
    assert (whole["workload"], whole["status"], whole["measurements"][0]["value"]) == ("toy", "ok", 12.5)
    assert cut["status"] == "truncated"


def test_a_workload_can_name_it(tmp_path):
    (tmp_path / "toy.yml").write_text("name: toy\ncommand: toy\nparser: toy\n")
    assert workload.load(tmp_path / "toy.yml").parser == "toy"
    assert [run.ranks for run in parsers.parse("toy", LOG)] == [8, 8]
