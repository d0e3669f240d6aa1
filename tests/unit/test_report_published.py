"""The five studies' published figures."""

import csv
import subprocess
import sys

import pytest
from report_reader import Report
from synthetic import timed, write_runs

from shakedown.core.formatting import MINUS
from shakedown.paths import ROOT
from shakedown.report.sections.published import DIRECTORY, Publication
from shakedown.spec import catalog, yamlfile
from shakedown.spec.study import Study

STUDIES = ["balance", "lattice-interconnect", "os", "smt", "sweep-interconnect"]


def tables(study):
    return yamlfile.read(DIRECTORY / f"{study}.yml").validate(Publication).tables


def report(directory, study, name):
    sections = yamlfile.read(catalog.find_study(study)).validate(Study).sections
    runs = timed([10, 10.1], {"interconnect": "ib"}) + timed([20, 20.1], {"interconnect": "tcp"})
    return Report(write_runs(directory / "c", runs, name=name, sections=sections))


@pytest.mark.parametrize("study", STUDIES)
def test_each_table_is_in_a_section_of_its_study_credited_and_set_apart(tmp_path, study):
    made = report(tmp_path, study, study)
    assert tables(study)
    for table in tables(study):
        text, title = made.text(table.section), f"Published: {table.title}"
        assert text.index("from another machine") < text.index("not what to expect") < text.index(title)
        assert made.rows(title)[1:] == table.rows
        assert all(row["published by"] in text for row in made.csv(title))


def test_another_study_with_the_same_sections_has_none(tmp_path):
    assert "Published" not in report(tmp_path, "os", "mine").html


def test_the_ratios_and_improvements_follow_from_the_figures_beside_them():
    hpcc, codes, _ = tables("os")
    for _, old, new, ratio in hpcc.rows:
        assert float(ratio) == pytest.approx(float(new) / float(old), abs=0.01)
    for _, old, new, gain in codes.rows:
        percent = float(gain.replace(MINUS, "-").removesuffix("%"))
        assert percent == pytest.approx(100 * (float(old) / float(new) - 1), abs=0.05)


def test_the_figures_are_those_of_the_studies_own_tables(samples):
    def rows(name):
        return list(csv.DictReader((samples / "published" / name).read_text().splitlines()))

    ours = {
        (*row[:2], n): v
        for row in tables("balance")[1].rows
        for n, v in zip((64, 256, 1024), row[2:], strict=True)
    }
    assert ours == {(r["workload"], r["system"], int(r["ranks"])): r["value"] for r in rows("messaging.csv")}
    both = [row for table in tables("os")[:2] for row in table.rows]
    ours = {
        (row[0].split()[0], os): value
        for row in both
        for os, value in zip(("CNL", "CNW"), row[1:3], strict=True)
    }
    assert ours == {
        (r["metric" if r["workload"] == "HPCC" else "workload"], r["os"]): r["value"] for r in rows("os.csv")
    }


@pytest.mark.extended
def test_an_installed_wheel_finds_them(tmp_path):
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", tmp_path, ROOT]
    subprocess.run(install, check=True)
    code = "from shakedown.report.sections.published import DIRECTORY as d; print(*sorted(d.iterdir()))"
    found = subprocess.check_output(
        [sys.executable, "-c", code], env={"PYTHONPATH": str(tmp_path)}, text=True
    )
    inside = tmp_path / "ansible_collections/hpc/shakedown/docs/published"
    assert found.split() == [f"{inside}/{study}.yml" for study in STUDIES]
