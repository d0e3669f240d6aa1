"""`try`, `show` and `list campaigns`; and finding the site and a campaign from an inventory's directory."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from bench.synthetic import measurement, write_runs
from local_cluster import STAND_INS, Job

from shakedown import expected, nearby
from shakedown.browse import listing, values
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError
from shakedown.core.run.failures import telling_line
from shakedown.spec import workload
from shakedown.tryout import saved
from shakedown.tryout.nearest import nearest_lines

OUTPUT = "Reading wing.msh\nstep 1 residual 0.5\nstep 2 residual 0.01\nSolve time: 12.5 s\nLift 0.43\n"


def test_try_streams_the_output_in_an_allocation_and_shows_the_line_that_matched(tmp_path):
    Job(tmp_path, "echo begun; until [ -e go ]; do sleep 0.05; done; echo took $0")
    env = {"PATH": f"{STAND_INS}:{Path(sys.executable).parent}:{os.defpath}"}
    env |= {"SLURM_JOB_ID": "9", "SLURM_JOB_NODELIST": "a,b", "PYTHONPATH": os.environ.get("PYTHONPATH", "")}
    command = [sys.executable, "-m", "shakedown", "try", "w.yml", "param.x=5", "nodes=1"]
    with subprocess.Popen(command, cwd=tmp_path, env=env, stdout=subprocess.PIPE, text=True) as trying:
        opening = trying.stdout.readline()
        assert "begun\n" in trying.stdout  # It is read only that far, and the run has not ended.
        (tmp_path / "go").touch()
        rest = trying.stdout.read()
    assert opening == "Running step (param.x=5, nodes=1) on 1 node, in job 9.\n"
    assert (
        trying.returncode == 0
        and re.search(r"  time: 5 s\n    line \d+: took 5\n", rest)
        and "Proofs:" in rest
    )
    assert os.listdir(tmp_path / "tries") == ["step.out"]


def tried(tmp_path, text, levels=(), encoding="utf-8", **keys):
    (tmp_path / "w.yml").write_text(json.dumps({"name": "w", "command": "w", **keys}))
    (tmp_path / "out").write_bytes(text.encode(encoding))
    described = workload.load(tmp_path / "w.yml").as_dict()
    return "\n".join(saved.page(described, *saved.read(described, dict(levels), tmp_path / "out")))


def metric(pattern):
    return {"time": {"unit": "s", "better": "lower", "pattern": pattern}}


def test_saved_output_gives_each_match_or_the_nearest_line_however_it_was_saved(tmp_path):
    right = tried(tmp_path, OUTPUT, metrics=metric(r"time: (\S+) s$"))
    assert "  time: 12.5 s\n    line 4: Solve time: 12.5 s\n" in right and right.endswith("\nok")
    assert right == tried(
        tmp_path, OUTPUT.replace("\n", "\r\n"), (), "utf-16", metrics=metric(r"time: (\S+) s$")
    )
    wrong = tried(tmp_path, OUTPUT, metrics=metric(r"Solve took (\S+) s"))
    assert "The nearest lines:\n    line 4: Solve time: 12.5 s\n\nfailed: its output lacks time" in wrong
    assert "its ( ) caught '12.5 s', which is no number" in tried(
        tmp_path, OUTPUT, metrics=metric(r"time: (.*)")
    )


def test_a_check_on_saved_output_asks_for_what_only_a_run_would_know(tmp_path):
    keys = {
        "metrics": metric(r"time: (\S+)"),
        "check": {"pattern": r"Lift (\S+)", "value": "{ranks}", "tolerance": 0.6},
    }
    with pytest.raises(InputError, match="add ranks=VALUE"):
        tried(tmp_path, OUTPUT, **keys)
    assert "check passed: 0.43 against 1, within 0.6\n    line 5" in tried(
        tmp_path, OUTPUT, {"ranks": "1"}, **keys
    )


@pytest.mark.parametrize(
    ("program", "pattern", "wanted"),
    [
        ("lammps", r"Loop time: (\S+)", "Loop time of"),
        ("stream", r"^TRIAD\s+(\S+)", "Triad:"),
        ("hpccg", r"Final Residual = (\S+)", "Final residual"),
    ],
)
def test_the_nearest_lines_of_other_peoples_output_hold_the_one_that_was_meant(
    samples, program, pattern, wanted
):
    texts = (path.read_text(errors="replace") for path in sorted((samples / "outputs" / program).iterdir()))
    outputs = [text.splitlines() for text in texts if wanted in text]
    assert outputs
    for lines in outputs:
        assert any(wanted in lines[index] for index in nearest_lines(pattern, lines))


@pytest.mark.parametrize(
    ("output", "line"),
    [
        (
            "max error = 1.2e-9\nERROR: Unrecognized pair style\nMPI_ABORT was invoked\n",
            "ERROR: Unrecognized pair style",
        ),
        (
            "step 1\nsrun: error: n2: task 1: Segmentation fault\nsrun: error: n1: task 0: Terminated\n",
            "srun: error: n2",
        ),
        ("Traceback (most recent call last):\n  File 'x'\nKeyError: 'a'\n", "KeyError: 'a'"),
        (
            "STOP 2: too few bands\n----\nsrun: error: n1: task 0: Exited with exit code 2\n",
            "STOP 2: too few bands",
        ),
        (
            "slurmstepd-n1: error: *** STEP 1.1 ON n1 CANCELLED AT 12:32 ***\nsrun: error: n1: task 0: Killed\n",
            "srun",
        ),
        ("starting\n/usr/bin/env: 'x': No such file or directory\nERROR: later\n", "/usr/bin/env"),
        ("", ""),
    ],
)
def test_the_line_that_tells_why(output, line):
    assert telling_line(output).startswith(line) and bool(telling_line(output)) == bool(line)


def test_show_gives_medians_of_the_valid_runs_in_one_unit_also_when_nothing_varies(tmp_path):
    timed = [
        (2, "s", {}),
        (4000, "ms", {}),
        (9, "s", {}),
        (99, "s", {"status": "invalid"}),
        (50, "s", {"profiled": True}),
    ]
    runs = [
        {"measurements": [measurement("time", value, unit, "lower")], **more} for value, unit, more in timed
    ]
    campaign = Campaign(write_runs(tmp_path / "c", runs))
    *_, heading, row = values.by_configuration(
        campaign, values.chosen(campaign, "APP"), expected.load(None, campaign)
    )
    assert heading.split() == ["metric", "median", "range", "runs"]
    assert " ".join(row.split()) == "time (s), lower is better 4 2 to 9 3 of 4"


def test_show_sets_the_sites_expected_value_beside_the_median(inventory, cli):
    write_runs(inventory / "campaigns/mine", [{"measurements": [measurement("time", 4, "s", "lower")]}])
    (inventory / "expected.yml").write_text(
        "expected: [{workload: app, metric: time, value: 2000 ms, source: offer}]"
    )
    *_, row, source = cli("show", "mine").stdout.splitlines()
    assert (" ".join(row.split()[-5:]), source) == ("4 1 2 200%, worse", "  expected by: offer")


def test_campaigns_are_listed_with_their_state_and_the_quick_way_agrees_with_the_full(tmp_path, monkeypatch):
    job, home = Job(tmp_path, "echo took 1", ["1"], repeats=2, question="Is it\nfast?"), tmp_path / "all"
    for name in ("new", "half", "whole"):
        shutil.copytree(job.path, home / "group" / name if name == "new" else home / name)
        job.run(task=int(name == "half"))
    (write_runs(home / "broken", []) / "campaign.json").write_text("{")
    write_runs(home / "brought", [{"status": "failed"}])

    def states():
        return {row.split()[2]: " ".join(row.split()[3:]) for row in list(listing.lines(home))[1:]}

    assert (quick := states()) == {
        "group/new": "not begun 2 to go Is it fast?",
        "half": "unfinished 1 ok, 1 to go Is it fast?",
        "whole": "done 2 ok Is it fast?",
        "broken": "unreadable `shakedown status` says why",
        "brought": "imported 1 failed",
    }
    assert listing._is_plainly_done(Campaign(home / "whole"))
    monkeypatch.setattr(listing, "_is_plainly_done", lambda _: False)
    assert states() == quick


@pytest.fixture
def inventory(tmp_path, monkeypatch):
    shared, directory = tmp_path / "a {b}", tmp_path / "bench/apps"
    directory.mkdir(parents=True)
    (tmp_path / "bench/group_vars").mkdir()
    (tmp_path / "bench/group_vars/all.yml").write_text(f'shakedown_dir: !unsafe "{shared}"\nkey: !vault x\n')
    for age, name in enumerate(("net-2", "smt-1", "net-1")):
        os.utime(
            write_runs(shared / "campaigns" / name, [], name=name[:3]) / "campaign.json", (9 - age, 9 - age)
        )
    (shared / "site.json").touch()
    monkeypatch.chdir(directory)
    return shared


def test_below_an_inventory_a_campaign_is_found_by_its_name_or_as_the_latest(inventory):
    assert nearby.site_file() == inventory / "site.json"
    found = {name: nearby.campaign(name) for name in ("latest", "NET", "net-1", "smt")}
    assert [(each.path.name, each.among) for each in found.values()] == [
        ("net-2", 3),
        ("net-2", 2),
        ("net-1", 1),
        ("smt-1", 1),
    ]
    with pytest.raises(InputError, match="did you mean 'smt'"):
        nearby.campaign("smtt")
    os.mkdir("latest")
    assert nearby.campaign("latest").path == Path("latest")


def test_somebody_elses_directory_above_gives_no_site_file(inventory, monkeypatch):
    monkeypatch.setattr(os, "getuid", lambda: inventory.stat().st_uid + 1)
    with pytest.raises(InputError, match="give --site"):
        nearby.require_site_file()
