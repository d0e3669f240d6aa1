"""What `plan` tells before anything is submitted."""

import errno
import json
import math
import random
import re
import shutil
from pathlib import Path

import pytest
from bench.synthetic import measurement, write_runs
from local_cluster import Job, deployed_site
from sites import site

from shakedown.analysis import compare
from shakedown.core import records, slurm
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError
from shakedown.plan import checks, costs, resolution, summary
from shakedown.plan.design import design, design_of
from shakedown.plan.write import write
from shakedown.spec.yamlfile import Document

STUDY = {"name": "s", "workloads": ["cg", "pingpong"], "factors": {"nodes": ["2", "4"]}, "repeats": 6}


def planned(where=None, **changes):
    return design_of(Document("s.yml", STUDY | changes), where or site(), {})


def test_the_request_is_what_the_job_scripts_ask_for_and_the_costs_add_up(tmp_path):
    made = planned()
    header, directory = write(made, tmp_path / "c")
    asked = 0
    for script in (path.read_text() for path in directory.glob("*.sbatch")):
        last, nodes, minutes = (
            int(re.search(rf"--{o}(\d+)", script)[1]) for o in ("array=0-", "nodes=", "time=")
        )
        asked += (last + 1) * nodes * minutes / 60
    said = list(summary.summarise(header, made))
    assert float(re.search(r"\((\S+) requested\)", said[0])[1]) == pytest.approx(asked, rel=0.005)
    assert asked > header["node_hours"] == pytest.approx(sum(header["costs"].values()), abs=0.001)
    assert sum(array["node_hours"] for array in header["arrays"]) == pytest.approx(
        header["node_hours"], abs=0.001
    )


@pytest.mark.parametrize(
    ("nodes", "throttle", "nodelist", "wait"),
    [(100, 2, "", "3 h"), (100, 9, "", "60 min"), (8, 9, "", "6 h"), (100, 1, "n[1-4]", "12 h")],
)
def test_the_time_that_it_takes_follows_the_throttle_and_the_nodes(nodes, throttle, nodelist, wait):
    array = {"file": "a", "blocks": 6, "nodes": 4, "minutes": 200, "throttle": throttle, "node_hours": 24}
    header = {"arrays": [array] * 2, "node_hours": 48, "costs": {}, "nodelist": nodelist}
    *_, row, last = costs.lines(header, {"nodes": nodes, "limited_by": {}, "options": {"time": "5:00:00"}})
    assert last.startswith(f"time: about {wait},") and row.split()[-4:] == ["300", "min", "24", "120"]


def test_each_form_of_sbatchs_time():
    forms = {"90": 90, "90:30": 91, "2:05:00": 125, "1-2": 1560, "1-2:03": 1563, "1-0:0:1": 1441, "": None}
    assert {text: slurm.parse_time_option(text) for text in forms} == forms


def blocks(chance, count, gain):
    """Of three levels, with 3% of noise and blocks that differ by far more."""
    for block in range(count):
        base = chance.lognormvariate(0, 0.2)
        for level in "abc":
            seconds = base * chance.lognormvariate(0, 0.03) / (1 + gain * (level == "b"))
            measured = [measurement("time", seconds, "s", "lower")]
            yield {
                "workload": "cg",
                "block": f"b{block}",
                "factors": {"env.X": level},
                "measurements": measured,
            }


def test_the_difference_that_it_promises_is_found_and_half_of_it_mostly_is_not(tmp_path):
    chance, made = random.Random(0), planned(workloads="cg", factors={"env.X": list("abc")})
    earlier = Campaign(write_runs(tmp_path / "earlier", blocks(chance, 60, 0))).runs
    (line,) = resolution.lines(made, [("earlier", run) for run in earlier])
    promised = float(re.search(r"of (\S+)% in cg's time", line)[1]) / 100

    def found(gain):
        runs = (blocks(chance, STUDY["repeats"], gain) for _ in range(40))
        campaigns = (write_runs(tmp_path / f"{gain}-{n}", own) for n, own in enumerate(runs))
        return sum(compare(each, "env.X", "a")[0].verdict == "better" for each in campaigns) / 40

    assert found(promised) >= 0.75 and found(math.sqrt(1 + promised) - 1) < 0.6
    assert list(resolution.lines(made, [("earlier", run) for run in earlier[:3]])) == []


@pytest.mark.parametrize(
    ("changes", "warning"),
    [
        ({}, ""),
        ({"command": "/no/such/solver"}, "its program /no/such/solver is not found here"),
        ({"command": "/etc/passwd"}, "may not be run"),
        ({"command": "./solver"}, "give its full path, or add it to `inputs`"),
        ({"command": "./solver", "inputs": {"solver": {"path": "/bin/true"}}}, ""),
        ({"inputs": {"mesh": {"path": "/no/such/mesh"}}}, "its input mesh can't be read at /no/such/mesh"),
        ({"modules": "no-such-module/1"}, "can't load the modules no-such-module/1"),
    ],
)
def test_a_program_an_input_or_a_module_that_is_not_here_is_warned_of(tmp_path, changes, warning):
    metrics = {"time": {"unit": "s", "better": "lower", "pattern": "(.)"}}
    own = {"name": "w", "command": "true", "runs_in": "host", "metrics": metrics} | changes
    (tmp_path / "w.yml").write_text(json.dumps(own))
    said = list(checks.doubts(planned(deployed_site(tmp_path), workloads=str(tmp_path / "w.yml"))))
    assert [warning in text for text in said] == [True] * bool(warning), said
    assert list(checks.doubts(planned(workloads=str(tmp_path / "w.yml")))) == []  # This is not that cluster.


def test_a_missing_input_fails_its_run_and_is_named_with_its_path(tmp_path):
    job = Job(tmp_path, "echo took 1", ["1"], changes={"inputs": {"mesh": {"path": "/no/such/mesh"}}})
    assert job.run() == 1
    assert "its input mesh can't be copied from /no/such/mesh" in job.campaign.runs[0]["reason"]
    assert design(tmp_path / "s.yml", site(), {}).sources == {"step": tmp_path / "w.yml"}


def test_an_interrupted_plan_leaves_its_directory_empty_for_the_next(tmp_path, monkeypatch):
    (out := tmp_path / "out").mkdir()
    moves = iter([shutil.move] * 3)

    def move(*arguments):
        if not (real := next(moves, None)):
            raise KeyboardInterrupt
        real(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(shutil, "move", move)
        write(planned(), out)
    assert list(tmp_path.rglob("*")) == [out] and write(planned(), out)[1] == out


def test_a_full_disk_is_named_with_its_path(tmp_path, monkeypatch):
    for store in (records.save, records.append):
        with pytest.raises(OSError, match="No space left on device: '/dev/full'"):
            store(Path("/dev/full"), b"data")

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(InputError, match=r"/out: can't be written \(No space left on device\); make room"):
        write(planned(), tmp_path / "out")
